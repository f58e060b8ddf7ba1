"""Many features to one score: screening, then the LASSO."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from radiomics_pipeline.learn.folds import FEWEST_TO_FOLD, rarer_outcome_count, stratified_folds
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows, Screened
from radiomics_pipeline.predictor import RadScore
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.compiler import announcing
from radiomics_pipeline.stats.regression.lasso import LassoCV
from radiomics_pipeline.stats.screening.screens import Screens

# A spread this small beside the values themselves is rounding error, which standardising would blow up.
_CONSTANT_TOLERANCE = 1e-10


class RadScoreTransformer(TransformerMixin, BaseEstimator):
    """Turns features into one column: the LASSO's log-odds, centred on the training patients.

    `fit_transform` is not `fit(...).transform(...)`: it scores each patient with a rad-score that was fitted without
    them, so that the next step of a pipeline meets scores as good as those of new patients, and no better.
    """

    def __init__(
        self,
        *,
        most_missing: float = 0.3,
        screen: Literal["t-test", "mann-whitney"] = "t-test",
        screen_p: float | None = 0.05,
        correlation: Literal["pearson", "spearman"] = "pearson",
        correlation_limit: float | None = 0.9,
        rule: Literal["min", "1se"] = "min",
        least_gain: float = 2.0,
        lasso_folds: int = 10,
        cross_fit_folds: int = 5,
        random_state: int = 0,
    ) -> None:
        self.most_missing = most_missing
        self.screen = screen
        self.screen_p = screen_p
        self.correlation = correlation
        self.correlation_limit = correlation_limit
        self.rule = rule
        self.least_gain = least_gain
        self.lasso_folds = lasso_folds
        self.cross_fit_folds = cross_fit_folds
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike | Outcome, groups: ArrayLike | None = None) -> Self:
        """Screen the features and fit the LASSO.

        `X` is [rows, features], with NaN for gaps. `y` holds two classes, of which the later is the event, or is an
        `Outcome`. Rows with the same value in `groups` are one patient's, and stay in one fold.
        """
        x, outcome, patients = self._validated(X, y, groups)
        x, fills, usable = self._usable(x)
        self.funnel_ = {"Extracted": self.n_features_in_, "Varying and mostly present": len(usable)}
        self.lasso_: LassoCV | None = None
        self.deviations_ = x.std(axis=0)
        coefficients = np.zeros(len(usable))
        if len(usable) and rarer_outcome_count(outcome.fold_strata(), patients) >= FEWEST_TO_FOLD:
            screens = self._screens(x, outcome)
            self.funnel_ |= {step: len(kept) for step, kept in screens.steps(np.ones(len(x), dtype=bool)).items()}
            folds = stratified_folds(outcome.fold_strata(), patients, self.lasso_folds, self.random_state)
            self.lasso_ = outcome.cross_validate_lasso(x, folds, screens.survivors)
            self.lambda_index_ = self._lambda_index(self.lasso_, len(x))
            coefficients = self.lasso_.path.coefficients[self.lambda_index_]
        chosen = np.flatnonzero(coefficients)
        self.funnel_["LASSO"] = len(chosen)
        self.support_ = usable[chosen]
        self.score_ = RadScore(
            features=tuple(f"x{column}" for column in self.support_),
            fills=fills[chosen],
            means=x[:, chosen].mean(axis=0),
            deviations=self.deviations_[chosen],
            weights=(coefficients * self.deviations_)[chosen],
        )
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the fitted score of each row, as [rows, 1]."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        return self.score_.score(x[:, self.support_])[:, None]

    def fit_transform(self, X: ArrayLike, y: ArrayLike | Outcome, groups: ArrayLike | None = None) -> Floats:
        """Fit, and return as [rows, 1] each row's score from a fit that did not see that patient."""
        self.fit(X, y, groups)
        x, outcome, patients = self._validated(X, y, groups)
        scores = np.zeros((len(x), 1))
        self.fold_fits_: list[tuple[Mask, Self]] = []  # each fold's rows, and the fit that did not see them
        if len(self.support_):
            folds = stratified_folds(outcome.fold_strata(), patients, self.cross_fit_folds, self.random_state)
            for held in (folds == fold for fold in np.unique(folds)):
                fitted = clone(self).fit(x[~held], outcome.take(~held), patients[~held])
                scores[held] = fitted.transform(x[held])
                self.fold_fits_.append((held, fitted))
        return scores

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the name of the one output column."""
        check_is_fitted(self)
        return np.array([self.score_.name], dtype=object)

    def named_score(self, names: Sequence[str]) -> RadScore:
        """Return the fitted score as plain data, given the names of the columns."""
        return self.score_.model_copy(update={"features": tuple(names[column] for column in self.support_)})

    def screened(self, x: Floats, outcome: Outcome) -> tuple[Rows, Floats]:
        """Return the columns that the LASSO would be offered, and their values with medians in the gaps."""
        x, _, usable = self._usable(x)
        kept = self._screens(x, outcome).survivors(np.ones(len(x), dtype=bool)) if len(usable) else usable
        return usable[kept], x[:, kept]

    def _usable(self, x: Floats) -> tuple[Floats, Floats, Rows]:
        """Return the filled values, the medians and the positions of the columns that vary and are mostly present."""
        usable = np.flatnonzero(np.isnan(x).mean(axis=0) <= self.most_missing)
        x, fills = _with_medians(x[:, usable])
        varying = np.ptp(x, axis=0) > _CONSTANT_TOLERANCE * np.abs(x).max(axis=0)
        return x[:, varying], fills[varying], usable[varying]

    def _validated(
        self, X: ArrayLike, y: ArrayLike | Outcome, groups: ArrayLike | None
    ) -> tuple[Floats, Outcome, Rows]:
        if isinstance(y, Outcome):
            x, outcome = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan"), y
        else:
            x, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
            classes, events = np.unique(labels, return_inverse=True)
            if len(classes) > 2:
                raise ValueError(f"Only binary classification is supported, and y has {len(classes)} classes.")
            outcome = Binary(events.astype(float))
        patients = np.arange(len(x)) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        return x, outcome, patients

    def _lambda_index(self, lasso: LassoCV, patients: int) -> int:
        """On noise, lambda.min beats the empty model by a hair in nearly half of all cohorts."""
        if (lasso.cvm[0] - lasso.cvm[lasso.index_min]) * patients < self.least_gain:
            return 0
        return lasso.index_min if self.rule == "min" else lasso.index_1se

    def _screens(self, x: Floats, outcome: Outcome) -> Screens:
        def test(values: Floats, rows: Mask) -> Screened:
            return outcome.take(rows).screen(values, by_ranks=self.screen != "t-test")

        return Screens(x, test, self.screen_p, self.correlation == "spearman", self.correlation_limit)


def compile_lasso(outcome: Outcome) -> None:
    """Fit a path of one column, which leaves this kind's solver on disk before the workers would each compile it."""
    residuals = outcome.residuals()
    if residuals.any():
        with announcing("the LASSO"):
            # The column enters where lambda falls below its own standard deviation.
            outcome.lasso_path(residuals[:, None], np.array([residuals.std() / 2]))


def _with_medians(x: Floats) -> tuple[Floats, Floats]:
    medians = np.median(x, axis=0)
    gaps = np.isnan(medians)
    if not gaps.any():
        return x, medians
    medians[gaps] = np.nanmedian(x[:, gaps], axis=0)
    return np.where(np.isnan(x), medians, x), medians
