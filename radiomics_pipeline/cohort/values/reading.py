"""The values of a study's inputs, as a model may learn from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from radiomics_pipeline.cohort.values.codes import Cells, cells_of, codes_in_training, remedy
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.tables.cells.categories import find_levels
from radiomics_pipeline.tables.cells.values import exact_number
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class InputValues:
    """One input, read."""

    input: Input  # with what reading found, such as its unit and its codes for unknown
    values: Floats  # one for each patient of the joined tables
    at_limit: int  # cells such as <0.5, which are read as the limit
    notes: tuple[str, ...] = ()  # whole sentences on values that were not taken as they stand


def read_values(joined: Joined, inputs: Sequence[Input], edges: Collection[float]) -> list[InputValues]:
    """Return each input's values, without its codes for unknown.

    `edges` are the limits of the recipe's bands and thresholds.

    A number that may be a code or a value is refused. The outcome plays no part, and nothing is fitted.
    """
    found, doubts = [], []
    for item in inputs:
        notes: tuple[str, ...] = ()
        if not item.radiomic:
            cells = cells_of(joined, item.name)
            codes = codes_in_training(item, cells)
            doubts += [(item.name, code.value, cells) for code in codes if not code.sure]
            sure = [code.value for code in codes if code.sure]
            real = cells.real | cells.ceilings.difference(cells.emptied) if not item.levels else cells.real
            notes = (_note(item.name, sure, cells),) if sure else ()
            item = _without_coded_levels(joined, item, sure) if sure and not cells.numeric else item
            item = _without_levels(item, sure).model_copy(
                update={"codes": tuple(sorted({*sure, *cells.emptied})), "real": tuple(sorted(real))}
            )
        numbers = joined.read(item.name, item, edges)
        item = item.model_copy(update={"unit": numbers.unit})
        found.append(InputValues(item, numbers.values, numbers.at_limit, notes))
    if doubts:
        raise InputError(" ".join(f"{joined.name}, {_doubt(*doubt)}" for doubt in doubts[:5]))
    return found


def _without_coded_levels(joined: Joined, item: Input, codes: Collection[float]) -> Input:
    """T1 to T4 are ordered once 9 is gone, and are categories even if 9 stands in most cells."""
    if item.kind == "ordered":
        return item
    levels, ordered = find_levels(cell for cell in joined.typed(item.name) if exact_number(cell) not in codes)
    return item.model_copy(update={"levels": levels, "kind": "ordered" if ordered else "categorical"})


def _without_levels(item: Input, codes: Collection[float]) -> Input:
    return item.model_copy(update={"levels": tuple(one for one in item.levels if exact_number(one) not in codes)})


def _times(value: float, cells: Cells) -> str:
    return f"{value:.10g} ({counted(np.count_nonzero(cells.numbers == value), 'cell')})"


def _note(name: str, codes: Sequence[float], cells: Cells) -> str:
    return (
        f"In {name}, {listed(_times(code, cells) for code in codes)} cannot be among the column's values, and was "
        f'read as unknown. If it is a true value, give --missing "{name}!={codes[-1]:.10g}".'
    )


def _doubt(name: str, value: float, cells: Cells) -> str:
    return f"column {name}: {_times(value, cells)} stands out from the other values. {remedy(name, value)}"
