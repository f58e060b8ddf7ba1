"""Everything that a run found, ready to be shown."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from radiomics_pipeline.explain import Explanation, Interactions
from radiomics_pipeline.predictor import FINAL, Input, OutcomeLabels, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.stats.metrics.concordance import FEWEST_FOR_INTERVAL
from radiomics_pipeline.study.model_roles import ComparedModel, ModelRole, models_with
from radiomics_pipeline.study.notebook import auc_grid, notebook_html
from radiomics_pipeline.study.result_tables import check_tables

if TYPE_CHECKING:  # A validation needs neither the learners nor scikit-learn, which are slow to load.
    import shap

    from radiomics_pipeline.study.estimators.base import ModelEstimator
    from radiomics_pipeline.study.estimators.fitted import FittedStudy

CV = "cv"
EXTERNAL = "external"  # the patients of a validation
HELD_OUT = "held-out"  # those of a validation, if the study itself had held them out
# Cross-validated figures that include a choice made on the same folds: the final model, or a cut-off.
CV_SELECTED = "cv-selected"
# Training patients under the models that were fitted on them. These figures are optimistic, and choose nothing.
APPARENT = "apparent"
# Training patients, each scored by the recipe as fitted on the other sites.
SITE_LEFT_OUT = "site-left-out"
# With fewer events or non-events, an AUC's interval cannot be trusted, so a test set bears no verdict.
FEWEST_FOR_A_VERDICT = FEWEST_FOR_INTERVAL
# With `final`, the questions that comparisons answer.
ADDED_VALUE, ENSEMBLES = "added value", "ensembles"


@dataclass(frozen=True)
class Analysis:
    """What one optional part of a study adds to the results."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __or__(self, other: Analysis) -> Analysis:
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
    """The LASSO's path over its penalties, with the positions of the usual two choices and of the one used."""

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
    each_learner: tuple[str, ...] = ()  # the learners, if the recipe asks to explain them all
    without_derived: Explanation | None = None  # of the final model, fitted again without the derived columns


@dataclass(frozen=True)
class Variables:
    """What the fit on the whole training set did with the clinical variables."""

    candidates: tuple[str, ...]  # those that a model could take
    derived: tuple[str, ...]
    mostly_missing: tuple[str, ...]  # and so no candidates
    with_gaps: tuple[str, ...]
    logarithms: tuple[str, ...]
    stages: tuple[str, ...]  # that a regression kept in order
    too_many: bool  # for the nomogram to take them all


@dataclass(frozen=True)
class Validated:
    """Who the patients of a validation turned out to be."""

    checked: bool  # against the record of the study's patients
    trained: int  # these trained the model, and are left out
    held_out: int  # the study tested the model on these
    by_count: bool  # some of either were known only as one of several equal rows
    coarse: bool  # the rows are too coarse for a few of the study's patients to show
    outside: int  # of the others, those far outside the range that the model knows
    within: int
    with_outside: bool  # the main figures include them
    too_few_within: bool  # for figures of their own


@dataclass(frozen=True)
class Results:
    """What a training run or a validation found. `RESULT_TABLES` declares each of the `tables` and its columns."""

    predictor: Predictor  # `final` names the chosen model
    recipe: Recipe | None  # a validation trains nothing
    compared: dict[str, ComparedModel]  # by name, simplest first; metrics and predictions also hold `final`
    test_sets: tuple[str, ...]  # may be empty
    tables: dict[str, pd.DataFrame]
    curves: dict[tuple[str, str], Curves]  # by set (`cv`, `apparent` or a test set) and model
    lasso: LassoTrace | None
    notes: tuple[str, ...]  # whole sentences
    problems: dict[str, str]  # by ID, why its scan gave no features
    # By set, model and endpoint, unless the outcome is binary. A horizon that a set cannot judge is absent.
    endpoint_curves: dict[tuple[str, str, str], Curves] = field(default_factory=dict)
    folds: int = 0  # of the cross-validation; few events allow fewer than the recipe asks for
    repeats: int = 1  # of the cross-validation
    folds_source: str | None = None  # where the user's own folds come from, to follow "the folds were"
    split_at_random: bool = False  # and not by a column
    explanations: Explanations | None = None
    recalibrated: Predictor | None = None
    validated: Validated | None = None  # set by a validation
    second_reader_problems: dict[str, str] = field(default_factory=dict)  # by ID, why its Mask2 gave no features
    synthetic_patients: bool = False  # those of a validation
    cautions: tuple[str, ...] = ()  # whole sentences on what may make the figures wrong, the gravest first
    predicting: frozenset[str] = frozenset()  # of the final model and the nomogram, those shown to beat chance
    firth_corrected: bool = False  # the nomogram was fitted with Firth's correction
    nomogram_shrunk: bool = False  # or with a ridge penalty, under near-separation
    variables: Variables | None = None  # set by a training run
    icc_filtered: bool = False  # features were first filtered by their agreement between readings
    follow_up: OutcomeLabels | None = None  # the time and the status that --follow-up names
    fitted: FittedStudy | None = field(default=None, compare=False)  # every model of a training run

    def __post_init__(self) -> None:
        check_tables(self.tables)

    def __repr__(self) -> str:
        """What a terminal shows. The fields in full run to hundreds of pages."""
        outcome = self.predictor.outcome
        aucs = self.metrics[self.metrics["metric"] == outcome.concordance_metric].pivot_table(
            "value", "model", "set", sort=False
        )
        return (
            f"Results for {outcome.name}; the final model is {self.predictor.final}. {outcome.concordance_name}:\n"
            f"{aucs.round(3).to_string(na_rep='')}\nSee .metrics, .predictions, .tables, .notes and .predictor."
        )

    def _repr_html_(self) -> str:
        predictor, synthetic = self.predictor, ", on synthetic data" if self.synthetic else ""
        aucs = auc_grid(self.metrics[self.metrics["model"] != FINAL], "model")
        sizes = self.tables["sets"][["set", "patients", "events"]].to_numpy()
        sentences = [
            f"The final model is {predictor.final}.",
            "Patients: " + "; ".join(f"{name} {count:,} ({events:,} with the event)" for name, count, events in sizes),
            *(f"Caution: {caution}" for caution in self.cautions),
            "See .metrics, .predictions, .tables, .notes, .predictor and .estimator(NAME).",
        ]
        title = f"{predictor.outcome.concordance_name} (95% interval) for {predictor.outcome.name}{synthetic}"
        return notebook_html(title, aucs, sentences)

    def estimator(self, name: str = FINAL) -> ModelEstimator:
        """Return one of the compared models, as fitted on the training set, as a scikit-learn estimator."""
        from radiomics_pipeline.study.estimators import classifier, ordered, survival

        predictor = self.fitted.predictor if self.fitted else self.predictor
        if name not in (FINAL, *predictor.models):
            raise InputError(f'There is no model "{name}". Choose one of {", ".join([FINAL, *predictor.models])}.')
        estimators: dict[str, type[ModelEstimator]] = {
            "binary": classifier.ModelClassifier,
            "ordered": ordered.OrderedClassifier,
            "survival": survival.SurvivalEstimator,
        }
        return estimators[predictor.outcome.kind](predictor, name)

    def explanation(self, name: str = FINAL, *, within: str | None = None) -> shap.Explanation:
        """Return a compared model's Shapley values of the score (log-odds, or log hazard), for shap's own plots.

        `within` is a test set or "train". By default it is the first test set.
        """
        from radiomics_pipeline.study.estimators.explanation import shap_explanation

        return shap_explanation(self.fitted, self.predictor, name, within)

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the compared models, simplest first."""
        return tuple(self.compared)

    def models_with(self, *roles: ModelRole) -> list[str]:
        """Return the names of the compared models that play these roles, in the order of the roles."""
        return models_with(self.compared, *roles)

    @property
    def synthetic(self) -> bool:
        """Whether the model was trained on synthetic patients, or is judged on them."""
        return self.predictor.synthetic or self.synthetic_patients

    @property
    def trained_by(self) -> Recipe:
        """The recipe, for code that only a training run reaches."""
        assert self.recipe is not None
        return self.recipe

    @property
    def metrics(self) -> pd.DataFrame:
        """The table of every model's metrics in every set, with 95% intervals."""
        return self.tables["metrics"]

    @property
    def predictions(self) -> pd.DataFrame:
        """The table of each patient's risk under each model."""
        return self.tables["predictions"]
