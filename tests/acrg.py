"""Models of survival and of N stage on the ACRG table, trained once for the tests of the clinic's pages."""

from functools import cache

import pandas as pd

from radiomics_pipeline import train

_KNOWN_BEFORE_SURGERY = ["age", "sex", "t_stage", "m_stage", "lauren", "location", "subtype"]
_OPTIONS = {
    "survival": {"outcome": "os_event", "time": "os_months", "horizon": [36, 12, 60]},
    "ordered": {"outcome": "n_stage_ajcc7", "ordered": True, "predictors": _KNOWN_BEFORE_SURGERY},
}
_QUICK = {"design": {"folds": 2}, "evaluation": {"bootstraps": 200}}


@cache
def acrg_model(data, kind):
    return train(data / "tables/survival/gastric-acrg.csv", recipe=_QUICK, jobs=1, **_OPTIONS[kind]).predictor


def acrg_cells(data):
    """Every patient as the cells stand. The predictors have no gaps, so the first 20 follow again with one each."""
    cells = pd.read_csv(data / "tables/survival/gastric-acrg.csv", dtype=str).drop(columns="id")
    gaps = cells.head(20).copy()
    for start, column in enumerate(["age", "t_stage", "lauren", "nodes_positive"]):
        gaps.loc[start::4, column] = None
    return pd.concat([cells, gaps], ignore_index=True).rename_axis("ID").reset_index()
