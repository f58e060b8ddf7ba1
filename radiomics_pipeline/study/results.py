"""Everything that a run found, ready to be shown."""

from dataclasses import dataclass, field

import pandas as pd

from radiomics_pipeline.explain import Explanation, Interactions
from radiomics_pipeline.predictor import Input, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe

CV = "cv"
EXTERNAL = "external"  # the patients of a validation
# Cross-validated figures that include a choice made on the same folds: the final model, or a cut-off.
CV_SELECTED = "cv-selected"
# Training patients, each scored by the recipe as fitted on the other sites.
SITE_LEFT_OUT = "site-left-out"
# Its score is a share of votes, which ranks patients but is no risk.
HARD_VOTE = "hard-vote"
# With fewer events or non-events, a test set bears no verdict.
FEWEST_FOR_A_VERDICT = 5
# With `final`, the questions that comparisons answer.
ADDED_VALUE, ENSEMBLES = "added value", "ensembles"


@dataclass(frozen=True)
class Analysis:
    """What one optional part of a study adds to the results."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __or__(self, other: "Analysis") -> "Analysis":
        return Analysis(self.tables | other.tables, self.notes + other.notes)


@dataclass(frozen=True)
class Curves:
    """One model on one set of patients. The hard vote has no calibration or decision curve."""

    roc: pd.DataFrame  # false_positive_rate, sensitivity
    precision_recall: pd.DataFrame  # recall, precision: from the highest risk down
    calibration: pd.DataFrame | None  # risk, observed, lower, upper: one row for each group of patients
    decision: pd.DataFrame | None  # threshold, net_benefit, treat_all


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
class Explanations:
    """Every model is explained on the same patients."""

    patients: str  # their set: a test set, or `train`
    available: int  # how many the set holds; a large one is sampled
    inputs: dict[str, Input]
    models: dict[str, Explanation]
    side_by_side: tuple[str, ...]  # the models to compare, if there are two
    learners: Explanation | None  # within the stack
    interactions: dict[str, Interactions]  # by model; a linear one has none


@dataclass(frozen=True)
class Results:
    """`tables` holds, by file name:

    metrics      model, set, metric, value, lower, upper. auc, average_precision, brier, log_loss, calibration_slope
                 and calibration_intercept. At the cut-off, and so under `cv-selected` rather than `cv`: accuracy,
                 balanced_accuracy, sensitivity (recall), specificity, ppv (precision), npv, f1, macro_precision,
                 macro_recall, macro_f1, fpr and fnr. NaN where undefined. Over repeats, the mean.
    predictions  ID, set, model, outcome, risk. Over repeats, the first, as in the next two.
    confusion    model, set, cutoff, tn, fp, fn, tp, chi_square, p
    hosmer-lemeshow      model, set, chi_square, df, p
    net-benefit  model (or treat-all), set, threshold, value, lower, upper
    comparisons  set, question, model, against, auc_difference, lower, upper, p, p_holm (within a set and question)
    reclassification     set, model (final or nomogram), against, metric (nri or idi), value, lower, upper
    selection-frequency  input, folds, share, selected (on the whole training set)
    sets         set (train, then the test sets), patients, events; rows, non_events if a patient has several rows
    flow         step, patients: from the rows read to the patients analysed
    left-out     ID, reason
    columns      column, read_as, unit, missing, at_limit, role, reason: every column but the features and the ID
    scanners     fact (maker, model, kvp, kernel, slice_thickness), value, set, patients: only if any scan states one
    icc          feature, icc, lower, upper, patients: in training, only with a second reading or perturbations
    skipped      column, reason: the recipe's extras, subgroups and comparators that the tables lack (only if any)
    baseline-by-outcome, baseline-by-set    variable, summary, a column for each group, missing, test, p, smd
    odds-ratios  term, odds_ratio, lower, upper, p: of the nomogram model
    nomogram-points      input, value, points; then the total points of round risks
    funnel       step, features (only with radiomic features)
    rad-score    feature, weight, mean, sd, score (only with a rad-score)
    correlations feature, a column for each: Pearson's r in training, of the rad-score's heaviest (if two or more)
    sample-size  criterion, needed, patients (in training), parameters, r_squared (Cox-Snell): Riley's criteria
    shap-importance      model, input, mean_abs_shap (log-odds), share, cumulative_share, method (exact or sampled)
    shap-values  ID, set, model, input, shap, base: both only if a model has inputs

    With learners, where the recipe has the step:

    learner-funnel  step, inputs
    top-k        inputs, auc, lower, upper, log_loss, chosen
    importances  model, input, importance, relative
    tuned        model, setting, value
    shap-stack   learner, mean_abs_shap, share, cumulative_share
    interactions model, input, with, mean_abs_interaction (log-odds), friedman_h

    Where the recipe's design or evaluation asks for them:

    predictions-by-repeat  ID, repeat, fold, model, outcome, risk
    mean-roc     model, false_positive_rate, sensitivity, lower, upper: the folds' mean, and one SD either side
    splits       seed, the columns of metrics, final (the model chosen on that split)
    splits-summary       model, set, metric, mean, sd, splits (those on which it is defined)
    splits-confusion     seed, the columns of confusion
    variants     variant, the columns of metrics, final
    subgroups    set, subgroup, patients, events, model (final), metric, value, lower, upper
    comparators  set, comparator, patients, events, auc_difference (final minus it), lower, upper, p, p_holm
    permutations permutation, final, auc (cross-validated)
    permutation-test     auc, permutations, as_good, p, null_mean, null_95th, within_sites
    optimism     model, draws, apparent, in_draw, in_training, optimism, value (the corrected AUC), lower, upper
    sites        set (also site-left-out), site, patients, events, prevalence, model, metric, value, lower, upper
    within-sites set, sites, patients, events, model, value (AUC), lower, upper, from_sites and its two limits
    predictions-site-left-out    ID, site, final (as the other sites chose), model, outcome, risk
    comparator-metrics   set, comparator, patients, events, model (final or comparator), metric, value, lower, upper

    In a validation:

    shift        input, role (input, score or feature), level, training_mean, training_sd, mean, sd, shift, marked,
                 training_missing, missing, outside_range. A level's mean is its share.
    net-benefit-at-cutoff      model, cutoff, against (treat-none or treat-all), value, lower, upper: the gain
    recalibration              model, intercept, slope, cutoff, new_cutoff
    recalibration-metrics      the columns of metrics, for the update in cross-validation
    recalibration-predictions  ID, fold, model, outcome, risk
    """

    predictor: Predictor  # `final` names the chosen model
    recipe: Recipe | None  # a validation trains nothing
    models: tuple[str, ...]  # those compared, simplest first; metrics and predictions also hold `final`
    test_sets: tuple[str, ...]  # may be empty
    tables: dict[str, pd.DataFrame]
    curves: dict[tuple[str, str], Curves]  # by set (`cv` or a test set) and model
    lasso: LassoTrace | None
    notes: tuple[str, ...]  # whole sentences
    problems: dict[str, str]  # by ID, why its scan gave no features
    folds: int = 0  # of the cross-validation; few events allow fewer than the recipe asks for
    split_at_random: bool = False  # and not by a column
    explanations: Explanations | None = None
    recalibrated: Predictor | None = None
    second_reader_problems: dict[str, str] = field(default_factory=dict)  # by ID, why its Mask2 gave no features
    synthetic_patients: bool = False  # those of a validation
    cautions: tuple[str, ...] = ()  # whole sentences on what may make the figures wrong, the gravest first
    predicting: frozenset[str] = frozenset()  # of the final model and the nomogram, those shown to beat chance

    def __repr__(self) -> str:
        """What a notebook shows. The fields in full run to hundreds of pages."""
        aucs = self.metrics.query("metric == 'auc'").pivot_table("value", "model", "set", sort=False)
        return (
            f"Results for {self.predictor.outcome.name}; the final model is {self.predictor.final}. AUC:\n"
            f"{aucs.round(3).to_string(na_rep='')}\nSee .metrics, .predictions, .tables, .notes and .predictor."
        )

    @property
    def synthetic(self) -> bool:
        return self.predictor.synthetic or self.synthetic_patients

    @property
    def trained_by(self) -> Recipe:
        """The recipe, for code that only a training run reaches."""
        assert self.recipe is not None
        return self.recipe

    @property
    def metrics(self) -> pd.DataFrame:
        return self.tables["metrics"]

    @property
    def predictions(self) -> pd.DataFrame:
        return self.tables["predictions"]
