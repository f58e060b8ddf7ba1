"""Everything that a run found, ready to be shown."""

from dataclasses import dataclass

import pandas as pd

from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe

CV = "cv"
# Cross-validated figures that include a choice made on the same folds: the final model, or a cut-off.
CV_SELECTED = "cv-selected"


@dataclass(frozen=True)
class Curves:
    """One model on one set of patients."""

    roc: pd.DataFrame  # false_positive_rate, sensitivity
    calibration: pd.DataFrame  # risk, observed, lower, upper: one row for each group of patients
    decision: pd.DataFrame  # threshold, net_benefit, treat_all


@dataclass(frozen=True)
class LassoTrace:
    lambdas: Floats  # falling
    deviance: Floats  # cross-validated
    deviance_error: Floats
    coefficients: Floats  # [lambdas, features that ever enter], per standard deviation
    index_min: int
    index_1se: int
    index_used: int


@dataclass(frozen=True)
class Results:
    """`tables` holds, by file name:

    metrics      model, set, metric, value, lower, upper. auc, brier, log_loss, calibration_slope and
                 calibration_intercept; sensitivity and specificity at the cut-off. NaN where undefined.
    predictions  ID, set, model, outcome, risk
    comparisons  set, model, against, auc_difference, lower, upper, p
    sets         set (train, then the test sets), patients, events
    flow         step, patients: from the rows read to the patients analysed
    left-out     ID, reason
    columns      column, read_as, unit, missing, at_limit: every column but the features
    skipped      column, reason: the recipe's extras that could not be derived (only if there are any)
    baseline-by-outcome, baseline-by-set    variable, summary, a column for each group, missing, test, p, smd
    odds-ratios  term, odds_ratio, lower, upper, p: of the nomogram model
    funnel       step, features (only with radiomic features)
    rad-score    feature, weight, mean, sd (only with a rad-score)
    """

    predictor: Predictor  # `final` names the chosen model
    recipe: Recipe
    models: tuple[str, ...]  # those compared, simplest first; metrics and predictions also hold `final`
    test_sets: tuple[str, ...]  # may be empty
    tables: dict[str, pd.DataFrame]
    curves: dict[tuple[str, str], Curves]  # by set (`cv` or a test set) and model
    lasso: LassoTrace | None
    notes: tuple[str, ...]  # whole sentences
    problems: dict[str, str]  # by ID, why its scan gave no features

    @property
    def synthetic(self) -> bool:
        return self.predictor.synthetic

    @property
    def metrics(self) -> pd.DataFrame:
        return self.tables["metrics"]

    @property
    def predictions(self) -> pd.DataFrame:
        return self.tables["predictions"]
