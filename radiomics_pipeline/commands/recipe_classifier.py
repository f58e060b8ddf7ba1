"""A whole recipe as a scikit-learn classifier."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from radiomics_pipeline.batch.gathering import JoinedTables
from radiomics_pipeline.batch.manifest import is_manifest
from radiomics_pipeline.commands.arguments import column_options, read_study_tables
from radiomics_pipeline.commands.options.training import TrainOptions
from radiomics_pipeline.commands.study_inputs import recipe_for
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.scores.harmonising import check_sites
from radiomics_pipeline.predictor import FINAL, Predictor
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.learners import LearnerSettings
from radiomics_pipeline.recipe.schema import SIMPLE_MODELS
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.study.analyses.leaks import refuse_leaks
from radiomics_pipeline.study.cohort import Cohort, build_cohort
from radiomics_pipeline.study.crossvalidation import out_of_fold
from radiomics_pipeline.study.estimators.base import as_cells, with_table_tags
from radiomics_pipeline.study.estimators.classifier import ModelClassifier
from radiomics_pipeline.study.estimators.fitted import whole_predictor
from radiomics_pipeline.study.evaluate.choice import final_model
from radiomics_pipeline.study.splits import split_cohort
from radiomics_pipeline.tables.cells.categories import YES, level_key
from radiomics_pipeline.tables.join.matching import join

Names = str | Sequence[str] | None
_PASSED_TO_TRAIN = ("predictors", "radiomics", "ignore", "missing", "patient", "site", "id")
_OTHER_KINDS = (
    "For ordered levels use `train(..., ordered=True)`, and for survival `train(..., time=COLUMN)`; "
    "`results.estimator()` then gives the fitted model, and `compare` cross-validates recipes."
)


class RecipeClassifier(ClassifierMixin, BaseEstimator):
    """A whole recipe, from raw columns to a risk. It gives the risks of `train(split="none")`, and writes no file.

    `recipe` is a name, a file, a dict or a Recipe. `model` is one of its models, by default the final one. `positive`
    is the class that counts as the event, by default a yes, or else the later of the two in sorted order. The other
    parameters are `train`'s. `predict` calls the event from a risk of 0.5, or from a `cutoff` that the recipe states.

    After `fit`, `model_` names the model that predicts, and `estimator_` is that model.

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> patients = pd.DataFrame({"Size": rng.integers(10, 70, 80), "Sex": rng.choice(["F", "M"], 80)})
    >>> spread = rng.binomial(1, patients["Size"] / 80)
    >>> RecipeClassifier().fit(patients, spread).predict_proba(patients).shape
    (80, 2)
    """

    def __init__(
        self,
        recipe: Any = "default",
        *,
        model: str = FINAL,
        positive: Any = None,
        predictors: Names = None,
        radiomics: Names = None,
        ignore: Names = None,
        missing: Names = None,
        patient: str | None = None,
        site: str | None = None,
        id: str | None = None,
        seed: int | None = None,
        thorough: bool = False,
        keep_rows: bool = False,
    ) -> None:
        self.recipe, self.model, self.positive = recipe, model, positive
        self.predictors, self.radiomics, self.ignore, self.missing = predictors, radiomics, ignore, missing
        self.patient, self.site, self.id = patient, site, id
        self.seed, self.thorough, self.keep_rows = seed, thorough, keep_rows

    def __sklearn_tags__(self) -> Any:
        return with_table_tags(super().__sklearn_tags__())

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        """Fit the recipe. `y` holds two classes, in the order of the rows. An array's columns are x0, x1 and so on."""
        recipe = recipe_for(self.recipe, thorough=self.thorough, seed=self.seed, keep_rows=self.keep_rows, saved=False)
        if isinstance(X, pd.DataFrame):
            frame, self.feature_names_in_ = X, np.array(X.columns.map(str), dtype=object)
        else:
            frame = pd.DataFrame(as_cells(X)).infer_objects().add_prefix("x")
            if hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
        _refuse_survival(y)
        labels = column_or_1d(y)
        if len(labels) != len(frame):
            raise InputError(f"X has {len(frame)} rows and y has {len(labels)}. Give one outcome for each row.")
        classes = self._classes(labels)
        cohort = self._cohort(frame, labels, _outcome_name(frame, y), classes, recipe)
        # A job runs on one thread, as it does in a study, so the numbers are the same.
        (predictor,) = Run(1).map(partial(_fit, cohort, recipe), [self.model], description="Fitting")
        self.estimator_, self.model_ = ModelClassifier(predictor, FINAL, classes), predictor.final
        self.classes_, self.n_features_in_, self._columns = np.unique(labels), frame.shape[1], list(frame.columns)
        return self

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> Floats:
        """Return the probability of each of `classes_`, of shape [rows, 2]. No row is withheld."""
        frame = self._frame(X)
        return self.estimator_.predict_proba(frame)

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Return each row's class."""
        frame = self._frame(X)
        return self.estimator_.predict(frame).astype(self.classes_.dtype)

    def _frame(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        check_is_fitted(self, "estimator_")
        if isinstance(X, pd.DataFrame):
            return X
        cells = as_cells(X)
        if cells.shape[1] != len(self._columns):
            raise InputError(f"X has {cells.shape[1]} columns, and had {len(self._columns)} in `fit`. Give the same.")
        return pd.DataFrame(cells, columns=self._columns)

    def _classes(self, labels: np.ndarray) -> tuple[Any, Any]:
        """Return the class without the event, and that with it."""
        if pd.isna(labels).any():
            raise InputError("y has gaps. Leave out the rows whose outcome is unknown.")
        if len(classes := np.unique(labels).tolist()) != 2:
            finding = f"y must hold two classes, and holds {len(classes)}. Code it as the event and no event."
            raise InputError(f"{finding} {_OTHER_KINDS}" if len(classes) > 2 else finding)
        first, second = classes
        if self.positive is None:
            return (second, first) if isinstance(first, str) and level_key(first) in YES else (first, second)
        if self.positive not in classes:
            raise InputError(f"y holds {first!r} and {second!r}, but not {self.positive!r}. Correct `positive`.")
        return (second, first) if self.positive == first else (first, second)

    def _cohort(
        self, frame: pd.DataFrame, labels: np.ndarray, outcome: str, classes: tuple[Any, Any], recipe: Recipe
    ) -> Cohort:
        index = frame.index.name
        # An index may name the patients, but is never a predictor.
        may_be_id = isinstance(index, str) and index not in (outcome, *frame.columns) and frame.index.is_unique
        given = {name: getattr(self, name) for name in _PASSED_TO_TRAIN}
        given |= {"outcome": outcome, "negative": str(classes[0]), "positive": str(classes[1])}
        for with_index in [True, False] if may_be_id else [False]:
            table = frame.copy().reset_index(drop=not with_index)
            table[outcome] = [str(label) for label in labels.tolist()]
            options = TrainOptions.checked(given | {"tables": table})
            (read,) = read_study_tables(options, recipe)
            if read.id_column(self.id) == index:
                break
        if is_manifest(read):
            raise InputError("X lists scans. Measure them once with `extract`, and give the features.")
        joined = join([read], self.id, repeats=recipe.tables.repeated == "average")
        return build_cohort(JoinedTables(joined, {}, None), column_options(options), recipe)


def _refuse_survival(y: ArrayLike) -> None:
    """Survival comes as two columns or, in scikit-survival, as an array with two fields."""
    cells = np.asarray(y)
    if cells.dtype.names or (cells.ndim == 2 and cells.shape[1] > 1):
        raise InputError(f"y has several columns, and RecipeClassifier takes one of two classes. {_OTHER_KINDS}")


def _outcome_name(frame: pd.DataFrame, y: ArrayLike) -> str:
    """The name tells which columns restate the outcome. A column of that name in X is so never a predictor."""
    if isinstance(name := getattr(y, "name", None), str) and name.strip():
        return name
    name = "outcome"
    while name in frame.columns:
        name += "_y"
    return name


def _fit(cohort: Cohort, recipe: Recipe, model: str) -> Predictor:
    """Fit once, and cross-validate only if the final model is yet to be chosen."""
    train = split_cohort(cohort, recipe, hold_out=False).train
    training = cohort.sample.take(train)
    refuse_leaks(training, keep=cohort.known_beforehand)
    check_sites(training, recipe)
    name = recipe.final if model == FINAL else model
    if name in (*SIMPLE_MODELS, "blend"):
        blend = recipe.blend if name == "blend" else None
        recipe = recipe.model_copy(update={"learners": LearnerSettings(), "blend": blend})
    fit = fit_recipe(training, recipe)
    if name is None:
        repeats = out_of_fold(training, recipe, list(fit.models))
        name = final_model(training.outcome, training.groups, repeats, fit.unsavable)
    if name not in fit.models:
        raise InputError(f"On this table the recipe gives {', '.join(fit.models)}, but no {name}. Name one as `model`.")
    cutoff = recipe.evaluation.cutoff
    fit.models = {name: fit.models[name]}
    return whole_predictor(fit, cohort, train, name, {name: 0.5 if isinstance(cutoff, str) else cutoff})
