"""New patients' values that a saved model cannot take as they stand: codes that it never met, and wild values."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.cohort.values.codes import Cells, cells_of, codes_new_to_model, codes_of_lone_patients
from radiomics_pipeline.cohort.values.spikes import Code
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.predictor import Input, Predictor, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class NewCode:
    """A code in one input, and the patients who have it."""

    name: str
    code: Code
    patients: Rows
    sure_alone: bool  # Whether it is clearly a code to a patient who comes alone, and not only in this batch.


def read_new_input(predictor: Predictor, item: Input, joined: Joined, column: str, edges: Collection[float]) -> Floats:
    """Read one value for each patient. The input's codes are missing, and a value declared true is never impossible."""
    values = joined.read(column, item, edges).values
    if item.radiomic:
        return values
    cells = cells_of(joined, column)
    if cells.real and (limits := predictor.limits and predictor.limits.of(item.name)):
        return np.where(np.isin(values, list(cells.real)), values.clip(limits["least"], limits["most"]), values)
    return values


def new_codes(item: Input, joined: Joined, column: str) -> list[NewCode]:
    """Return the codes in this column that the model never met."""
    if item.radiomic:
        return []
    cells = cells_of(joined, column)
    # Each number is also judged alone, where neither a heap nor another patient's >999 speaks for or against it.
    alone = {code.value: code for code in codes_of_lone_patients(item, cells)}
    together = {value: Code(value, False) for value in alone} | {c.value: c for c in codes_new_to_model(item, cells)}
    return [
        NewCode(item.name, code, _having(code, cells), code.sure and value in alone and alone[value].sure)
        for value, code in together.items()
    ]


def new_code_notes(predictor: Predictor, names: Iterable[str], table: Joined) -> Iterator[str]:
    """Yield a note on each clear code that the model never met, in its inputs of these names."""
    site = predictor.harmoniser.site if predictor.harmoniser else None
    for item in (predictor.by_name[name] for name in names if name != site):
        for found in new_codes(item, table, table.require(item.name, "")):
            if found.code.sure:
                having = f"{found.code.value:.10g} ({counted(len(found.patients), 'patient')})"
                yield f"In {found.name}, {having} is unlike any training value, and was read as unknown."


def impossible_values(predictor: Predictor, given: Values) -> Iterator[tuple[int, str]]:
    """Yield the row of each value that the model's limits call impossible, and the reason for giving no risk."""
    sources = {column.name: column.of for column in predictor.derived}
    for name, held in (predictor.limits.changed(given) if predictor.limits else {}).items():
        item = predictor.by_name[name]
        for row in np.flatnonzero(np.isnan(held) & ~np.isnan(given[name])).tolist():
            value = f"{given[name][row]:.10g}"
            finding = f"far outside the training range: {name} is {value}, against {item.low:g} to {item.high:g}."
            if name in sources:
                yield row, f"{finding} Check {listed(sources[name])}."
            else:
                yield row, f'{finding} Correct or empty the cell. If it is true, give --missing "{name}!={value}".'


def _having(code: Code, cells: Cells) -> Rows:
    return np.unique(cells.patients[cells.numbers == code.value])
