"""The patients of a table who are far outside the range that a model knows."""

import numpy as np

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.cohort.values.codes import cells_of
from radiomics_pipeline.predictor import Input, Predictor, Values
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.known.outlines import ScanFacts
from radiomics_pipeline.study.known.reasons import outlines_behind, unlike_training
from radiomics_pipeline.tables.join.joined import Joined


def unlike_patients(
    predictor: Predictor, name: str, gathered: JoinedTables, given: Values, values: Values
) -> dict[str, str]:
    """Return the reasons by ID. Features that the model does not weigh are looked at too, where the table has them."""
    if predictor.known is None:
        return {}
    joined, columns = gathered.joined, dict(given)
    for outline in outlines_behind(predictor, name).values():
        for feature in outline.features:
            if feature not in columns and (column := joined.find(feature)):
                columns[feature] = _read_leniently(joined, column)
    for typed, bounds in predictor.known.bounds.items():
        if typed in given and not predictor.by_name[typed].radiomic:
            # What the user says is true, with --missing, is held to the model's limits and scored.
            cells = cells_of(joined, joined.require(typed, ""))
            vouched = cells.patients[np.isin(cells.numbers, list(cells.real))]
            columns[typed] = given[typed].copy()
            columns[typed][vouched] = np.clip(given[typed][vouched], bounds.low, bounds.high)
    found = unlike_training(predictor, name, columns, values, ScanFacts(gathered.outlines, joined.ids))
    return {joined.ids[row]: reason for row, reason in found.items()}


def _read_leniently(joined: Joined, column: str) -> Floats:
    """A bad cell of a feature that the model does not need stops nobody, and the other patients are still judged."""
    try:
        return joined.read(column, Input(name=column, radiomic=True)).values
    except InputError:
        cells, values = cells_of(joined, column), np.full(len(joined.ids), np.nan)
        values[cells.patients] = cells.numbers
        return values
