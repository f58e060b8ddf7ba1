"""Whether each input of the nomogram has one effect at all times, or at all thresholds, as its regression assumes."""

from math import nan

import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM
from radiomics_pipeline.stats.metrics.significance import holm

# The last row's variable. Its test is of all inputs together.
ALL_INPUTS = "(all inputs)"


def proportionality_tables(fit: Fit, training: Sample) -> dict[str, pd.DataFrame]:
    """Return the table `proportional-hazards` or `proportional-odds`, if the nomogram assumes either of any input."""
    nomogram, outcome = fit.regressions[NOMOGRAM], training.outcome
    if not nomogram.width or not (tests := outcome.proportionality_tests(nomogram.fit.x, nomogram.terms.spans)):
        return {}
    table = pd.DataFrame(tests, columns=["chi_square", "df", "p"])
    table.insert(0, "variable", [*nomogram.model.input_names, ALL_INPUTS])
    name = "proportional-hazards" if outcome.labels.kind == "survival" else "proportional-odds"
    return {name: table.assign(p_holm=[*holm(table["p"].to_numpy()[:-1]), nan])}
