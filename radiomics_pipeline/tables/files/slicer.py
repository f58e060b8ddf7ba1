"""The table that 3D Slicer's Radiomics module saves: a row for each feature, and a column for each segment."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.cells.table import ID, Table
from radiomics_pipeline.tables.headers.names import header_key

_NAME_PARTS = ("imagetype", "featureclass", "featurename")
# Slicer heads a column with the name of the segmentation or label map, and then that of the segment.
_SEGMENT = re.compile(r"(.+?)(?:\.\w+)*(?:[-_ ](?i:label|mask|seg|segmentation))*(?:_segment_.+|_label_\d+)")
_NOBODY = re.compile(
    r"(?i)(?:(?:segment(?:ation)?|seg|label(?:map)?(?:volume)?|mask|roi|voi|gtv|tumou?r|lesion|value)[-_ ]?)+"
    r"(?:[-_ ]\d+)?"
)
_REMEDY = "Keep one column for each patient, and head it with the patient's ID."


def has_features_in_rows(columns: Sequence[str]) -> bool:
    """Tell whether these are the columns of Slicer's table."""
    return set(_NAME_PARTS) <= {_part(column) for column in columns[:5]}


def with_cases_in_rows(table: Table) -> Table:
    """Return one row for each case, under PyRadiomics' names."""
    parts = {_part(column): column for column in table.columns}
    rows = zip(*(table.text(parts[part]) for part in _NAME_PARTS), strict=True)
    features = ["_".join(filter(None, row)) for row in rows]
    segments = [column for column in table.columns if _part(column) not in _NAME_PARTS]
    if sorted(map(_part, segments)) == ["label", "value"]:  # early versions list the segments one under another
        cells = list(zip(table.text(parts["label"]), range(len(table)), table.text(parts["value"]), strict=True))
    else:
        cells = [(segment, row, cell) for segment in segments for row, cell in enumerate(table.text(segment))]
    values: dict[str, dict[str, str]] = {}
    for segment, row, cell in cells:
        own = values.setdefault(segment, {})
        if features[row] in own or features[row] in ("", ID):
            raise InputError(
                f'{table.where(row)}: the feature "{features[row]}" has no name of its own, so it is not known whose '
                f"value this is. {_REMEDY}"
            )
        own[features[row]] = cell
    if not values:
        raise InputError(f"{table.name} lists 3D Slicer's features without their values. {_REMEDY}")
    columns = {name: [own.get(name) or None for own in values.values()] for name in dict.fromkeys(features)}
    arrays = {
        name: pa.array(own, pa.string()) for name, own in {ID: _cases(table.name, list(values)), **columns}.items()
    }
    return replace(table, cells=arrays, row_numbers=np.arange(1, len(values) + 1), groups={}, descriptions={})


def _part(column: str) -> str:
    return header_key(column).removeprefix("input")


def _cases(name: str, segments: list[str]) -> list[str]:
    cases: dict[str, str] = {}
    for segment in segments:
        case = match[1] if (match := _SEGMENT.fullmatch(segment)) else segment
        if _NOBODY.fullmatch(case):
            raise InputError(f'{name} is a table from 3D Slicer, and "{segment}" does not say whose it is. {_REMEDY}')
        if cases.setdefault(case, segment) != segment:
            raise InputError(
                f'{name} is a table from 3D Slicer, in which "{cases[case]}" and "{segment}" may be two patients or '
                f"two regions of one. {_REMEDY}"
            )
    return list(cases)
