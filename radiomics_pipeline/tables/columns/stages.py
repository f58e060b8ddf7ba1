"""Which columns are stages or grades, along which risk can only rise or only fall."""

import re

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.tables.cells.categories import level_key
from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.vocabulary import mentions

_BAND_OR_TYPE = re.compile(r"^[<≤>≥]|^type|型$")
# The pathological stage comes first, since it is the one by which papers group their cases.
_OVERALL_STAGE = (
    *("pTNM", "pTNM stage", "pStage", "pathological stage", "pathologic stage", "pTNM分期", "病理分期"),
    *("TNM", "TNM stage", "AJCC stage", "UICC stage", "tumour stage", "tumor stage", "TNM分期", "分期"),
)


def is_stage(item: Input) -> bool:
    """Tell whether an input is a stage or a grade. Types and bands have an order too, but risk need not follow it.

    >>> [is_stage(Input(name=name, kind="ordered", levels=("I", "II", "III"))) for name in ("cTNM", "Borrmann")]
    [True, False]
    """
    if item.kind != "ordered" or len(item.levels) < 3 or mentions(item.name, "named type"):
        return False
    if mentions(item.name, "stage", "grade"):
        return True
    return not mentions(item.name, "type or band") and not any(_BAND_OR_TYPE.search(level_key(x)) for x in item.levels)


def find_grouping(table: ColumnLookup, name: str) -> str | None:
    """Return the column by which a recipe groups patients. `stage` also finds the overall stage's other headers."""
    names = (name, *_OVERALL_STAGE) if name == "stage" else (name,)
    return next(filter(None, map(table.find, names)), None)
