"""Results by site where nobody named the sites, but the tables show them."""

from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.outcome import Rows
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet
from radiomics_pipeline.study.evaluate.sites import by_site, with_final
from radiomics_pipeline.study.results import Analysis
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only
from radiomics_pipeline.tables.join.matching import SOURCE


def by_hospital_column(sample: Sample, sets: Sequence[tuple[PredictionSet, Rows]], final: str) -> Analysis:
    """Take the sites from a predictor that names hospitals, if there is one. The sets come with their rows."""
    for item in sample.predictors:
        if item.levels and mentions(item.name, "hospital") and says_only(item.name, "hospital", "nominal filler"):
            names = [*item.levels, "not stated"]
            sites = np.nan_to_num(sample.values[item.name], nan=len(item.levels)).astype(np.intp)
            note = f"The column {item.name} gives the results by site. It is also a predictor, unless --site names it."
            return _where_mixed([(scored, sites[rows]) for scored, rows in sets], names, final, note)
    return Analysis()


def by_source(sets: Sequence[PredictionSet], final: str) -> Analysis:
    """Take each of the stacked tables for a site."""
    if SOURCE not in sets[0].labels:
        return Analysis()
    names = sorted({source for scored in sets for source in scored.labels[SOURCE]})
    placed = [(scored, np.array([names.index(source) for source in scored.labels[SOURCE]])) for scored in sets]
    return _where_mixed(placed, names, final, "In the results by site, each of the stacked tables counts as one site.")


def _where_mixed(sets: Sequence[tuple[PredictionSet, Rows]], names: Sequence[str], final: str, note: str) -> Analysis:
    """Where each set is from one site, no figure can come from telling sites apart."""
    if all(len(np.unique(sites)) == 1 for _, sites in sets):
        return Analysis()
    return by_site([(with_final(scored, final), sites) for scored, sites in sets], names) | Analysis(notes=[note])
