"""SPSS and Stata files, read as their programs show them: labels for codes, and nothing for missing codes."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.categories import level_key, missing_levels
from radiomics_pipeline.tables.cells.table import Table, as_text
from radiomics_pipeline.tables.files.decoding import refuse_gibberish
from radiomics_pipeline.tables.files.layout import checked_table
from radiomics_pipeline.tables.files.limits import MAX_CELLS, check_cell_count

# Stata's formats from 118 on, and SPSS's record of its encoding.
_DECLARES_UTF8 = re.compile(rb"\A<stata_dta><header><release>1(?:1[89]|2)|\x14\0\0\0\x01\0\0\0\x05\0\0\0(?i:UTF-8)")
_MOST_CELLS_A_BYTE = 1100  # a cell takes a byte or more, and zlib packs about 1,030 bytes into one
# For each display format of dates: the moment from which it counts, and NumPy's name for its step.
_CALENDARS = {
    r"[AEJS]?DATE(?:TIME)?\d.*|(?:MOYR|QYR|WKYR|YMDHMS)\d.*": ("1582-10-14", "s"),
    r"%-?t?d.*": ("1960-01-01", "D"),
    r"%-?t[cC].*": ("1960-01-01", "ms"),
    r"%-?tw.*": ("1960-01-01", "606877s"),  # Stata's year has exactly 52 weeks
    r"%-?tm.*": ("1960-01", "M"),
    r"%-?tq.*": ("1960-01", "3M"),
    r"%-?th.*": ("1960-01", "6M"),
}
_NO_ANSWER = re.compile(
    r"(?i)unknown|missing|refus|declin|n[o'’]t (?:know|done|stated|asked|app|avail)|不详|未知|缺失|拒"
)
_USUAL_CODE = re.compile(r"9+[6-9]|8{2,}|7{2,}|-\d+")


def read_spss_or_stata(path: Path, encoding: str | None) -> Table:
    """Read the table in an SPSS or Stata file.

    `encoding` counts only for files from before Unicode, which often state none, or a wrong one.
    """
    content = path.read_bytes()
    is_unicode = bool(_DECLARES_UTF8.search(content))
    variables, about = _read(path, content, None if is_unicode else encoding)
    labels = {name: about.variable_value_labels.get(name, {}) for name in variables}
    cells = {name: _column(name, values, labels[name], about) for name, values in variables.items()}
    descriptions = {name: label for name, label in about.column_names_to_labels.items() if label}
    if not is_unicode and not encoding:
        typed = [cell for own in cells.values() if own.type == pa.string() for cell in own.unique().to_pylist() if cell]
        refuse_gibberish(path.name, "\n".join([*cells, *descriptions.values(), *typed]), _code_page(about))
    orders = {
        name: tuple(dict.fromkeys(as_text(label) for _, label in sorted(labels[name].items())))
        for name, own in cells.items()
        if about.variable_measure.get(name) == "ordinal" and labels[name] and own.type == pa.string()
    }
    rows = np.arange(1, len(next(iter(cells.values()), ())) + 1)
    return replace(checked_table(Table(path.name, cells, rows)), descriptions=descriptions, orders=orders)


def _code_page(about: Any) -> str:
    stated = (about.file_encoding or "").upper()
    return "gbk" if stated in ("CP936", "GBK", "GB2312", "GB18030") else "cp1252"


def _read(path: Path, content: bytes, encoding: str | None) -> tuple[dict[str, Any], Any]:
    """Each variable's values, without declared missing codes and Stata's .a to .z, and the file's dictionary."""
    is_stata = path.suffix.lower() == ".dta"
    read: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    options = {"encoding": encoding, "output_format": "dict", "disable_datetime_conversion": True}
    try:
        # The value labels come last, and the library does not miss them.
        if content.startswith(b"<stata_dta>") and b"</stata_dta>" not in content[-100:]:
            raise ValueError("its end is missing")
        _, about = read(io.BytesIO(content), metadataonly=True, **options)
        rows, columns = about.number_rows or 0, max(about.number_columns, 1)
        check_cell_count(path.name, rows, columns)
        if rows * columns > len(content) * (_MOST_CELLS_A_BYTE if content.startswith(b"$FL3") else 1):
            raise ValueError(f"it is too short for the {rows:,} rows that it states")
        # Some programs do not state the number of rows.
        variables, about = read(io.BytesIO(content), row_limit=0 if rows else MAX_CELLS // columns + 1, **options)
        check_cell_count(path.name, about.number_rows, columns)
        if rows and any(len(values) != rows for values in variables.values()):
            raise ValueError(f"it holds fewer than the {rows:,} rows that it states")
    except InputError, MemoryError:
        raise
    except Exception as error:  # damage raises errors of many kinds
        raise InputError(
            f"{path.name} cannot be read as {'a Stata' if is_stata else 'an SPSS'} file ({error}). Copy or save it "
            "again, without a password. If its text is not Unicode, name the encoding with --encoding."
        ) from None
    return variables, about


def _column(name: str, values: Any, labels: Mapping[Any, str], about: Any) -> pa.Array:
    stored_as = about.readstat_variable_types[name]
    if stored_as == "string":
        texts = [as_text(cell) if isinstance(cell, str) else "" for cell in values]
        return pa.array([as_text(labels.get(cell)) or cell or None for cell in texts], pa.string())
    numbers = np.array(values, dtype=float)
    if stored_as == "float":  # or the 1.2 that was typed would come out as 1.2000000477
        numbers = numbers.astype(np.float32).astype(str).astype(float)
    for display, (start, step) in _CALENDARS.items():
        if re.fullmatch(display, about.original_variable_types[name] or ""):
            return _dates(numbers, start, step)
    coded = {float(code): as_text(label) for code, label in labels.items() if not isinstance(code, str) and label}
    return _labelled(numbers, coded) if coded else pa.array(numbers, from_pandas=True)


def _dates(numbers: Floats, start: str, step: str) -> pa.Array:
    known = np.abs(numbers) < 1e15
    moments = np.datetime64(start) + np.where(known, numbers, 0).astype(np.int64).astype(f"timedelta64[{step}]")
    texts = [text.removesuffix("T00:00:00").replace("T", " ") for text in np.datetime_as_string(moments, unit="s")]
    return pa.array(texts, pa.string(), mask=~known)


def _labelled(numbers: Floats, labels: dict[float, str]) -> pa.Array:
    """Categories become their labels. A measurement with a label on a few of its values stays a measurement."""
    missing = missing_levels({level_key(label) for label in labels.values()})
    numbers = np.where(np.isin(numbers, [c for c in labels if level_key(labels[c]) in missing]), np.nan, numbers)
    labels = {code: label for code, label in labels.items() if level_key(label) not in missing}
    found = set(numbers[~np.isnan(numbers)].tolist())
    unlabelled = found - set(labels)
    answers = [code for code, label in labels.items() if not _NO_ANSWER.search(label) and not _is_usual_code(code)]
    # A stray code does not make categories a measurement, but values between two labelled ends do.
    between = any(min(answers, default=0) < value < max(answers, default=0) for value in unlabelled)
    if len(labels) > 1 and answers and (not unlabelled or (len(unlabelled) < len(answers) and not between)):
        return pa.array([None if np.isnan(n) else labels.get(n, as_text(n)) for n in numbers.tolist()], pa.string())
    low, high = min(unlabelled, default=0), max(unlabelled, default=0)
    codes = [
        code
        for code, label in labels.items()
        # A label that quotes its value, as "99 or older" does, marks a limit.
        if _NO_ANSWER.search(label)
        or (_is_usual_code(code) and (code > high + 1 or code < 0 <= low) and as_text(code) not in label)
    ]
    return pa.array(np.where(np.isin(numbers, codes), np.nan, numbers), from_pandas=True)


def _is_usual_code(code: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(as_text(code)))
