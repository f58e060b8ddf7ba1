"""Each candidate variable's odds or hazard ratio on its own, beside the one that it has in the nomogram."""

import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.regression import FittedRegression, fit_inputs
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.predictor import NOMOGRAM, Input
from radiomics_pipeline.study.analyses.description import ratio_names, ratio_table


def side_by_side_tables(fit: Fit, training: Sample) -> dict[str, pd.DataFrame]:
    """Return the table `odds-ratios-side-by-side` or `hazard-ratios-side-by-side`, if there is any candidate.

    A stage whose levels the nomogram pooled has other terms there than alone, and so rows for both.
    """
    table_name, ratio = ratio_names(training.outcome.labels)
    values, scores = fit.values(training), {score.name for score in fit.rad_scores}
    inputs = {item.name: item for item in training.inputs} | {name: Input(name=name, radiomic=True) for name in scores}
    # A score's own values would flatter it, so its regression on the cross-fitted ones is taken from the fit.
    alone: dict[str, FittedRegression] = {
        names[0]: fitted
        for fitted in fit.regressions.values()
        if len(names := fitted.model.input_names) == 1 and names[0] in scores
    }
    alone |= {coding.input: fit_inputs([coding], values, training.outcome) for coding in fit.candidates}
    # Proportional odds take a ridge penalty where the other regressions take Firth's.
    ordered = training.outcome.labels.kind == "ordered"
    penalised = "univariable_ridge" if ordered else "univariable_firth"
    frames = [
        ratio_table(fitted, inputs, ratio).assign(**{penalised: fitted.fit.shrunk if ordered else fitted.fit.firth})
        for fitted in alone.values()
        if fitted.width
    ]
    if not frames:
        return {}
    univariable = _prefixed(pd.concat(frames, ignore_index=True), "univariable", ratio)
    multivariable = _prefixed(ratio_table(fit.regressions[NOMOGRAM], inputs, ratio), "multivariable", ratio)
    keys = ["variable", "term"]
    rows = pd.concat([univariable[keys], multivariable[keys]]).drop_duplicates()
    rows = rows.iloc[pd.factorize(rows["variable"])[0].argsort(kind="stable")]
    table = rows.merge(univariable, how="left", on=keys).merge(multivariable, how="left", on=keys)
    return {f"{table_name}-side-by-side": table.assign(**{penalised: table[penalised].eq(True)})}


def _prefixed(table: pd.DataFrame, prefix: str, ratio: str) -> pd.DataFrame:
    return table.rename(columns={figure: f"{prefix}_{figure}" for figure in (ratio, "lower", "upper", "p")})
