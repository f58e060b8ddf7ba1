"""An outcome that a patient has or has not, such as nodal spread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from radiomics_pipeline.outcomes.binary_column import read_binary_column
from radiomics_pipeline.outcomes.endpoint import Endpoint
from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows, Screened
from radiomics_pipeline.predictor import Linear, OutcomeLabels
from radiomics_pipeline.predictor.links import LogisticLink
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics import calibration, classification, roc
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.metrics.concordance import auc_within, gain_from_strata
from radiomics_pipeline.stats.regression.ceiling import likelihood_ceilings
from radiomics_pipeline.stats.regression.covariance import coefficient_covariance
from radiomics_pipeline.stats.regression.logistic import (
    LogisticFit,
    OddsRatios,
    aliased_columns,
    fit_logistic,
    odds_ratios,
)
from radiomics_pipeline.stats.regression.shrinkable import LogisticLikelihood
from radiomics_pipeline.stats.screening.univariate import mann_whitney, t_test
from radiomics_pipeline.tables.join.joined import Joined

if TYPE_CHECKING:  # Their libraries are slow to load, so the methods that fit import them.
    from radiomics_pipeline.stats.regression.lasso import LassoCV, LassoPath
    from radiomics_pipeline.stats.regression.shrinkage import Shrunk

RISK_METRICS = {
    "brier": calibration.brier_score,
    "log_loss": calibration.log_loss,
    "calibration_slope": calibration.calibration_slope,
    "calibration_intercept": calibration.calibration_in_the_large,
}


@dataclass(frozen=True)
class Binary(Outcome):
    """`y` is 1 for the event, 0 for its absence and NaN where it is unknown. A prediction is the event's risk."""

    y: Floats
    labels: OutcomeLabels = field(default_factory=lambda: OutcomeLabels(name="y", positive="1", negative="0"))

    @classmethod
    def read(cls, joined: Joined, column: str, *, positive: Sequence[str] = (), negative: Sequence[str] = ()) -> Self:
        """Read one column. Spellings of yes and no need no `positive`."""
        labels, y = read_binary_column(joined, column, positive=positive, negative=negative)
        return cls(y, labels)

    def reserved_columns(self) -> dict[str, str]:
        """Return the one column."""
        return {self.labels.name: f'The event is "{self.labels.positive}", and its absence "{self.labels.negative}".'}

    def known(self) -> Mask:
        """Return which cells were filled."""
        return ~np.isnan(self.y)

    def as_columns(self) -> dict[str, NDArray[np.generic]]:
        """Return `outcome`, as 1 or 0."""
        return {"outcome": self.y.astype(int)}

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Rows | Mask) -> Self:
        """Return the outcomes of these rows."""
        return replace(self, y=self.y[rows])

    def strata(self) -> Rows:
        """Return 1 for the event, and 0 for its absence."""
        return self.y.astype(np.intp)

    @property
    def strata_names(self) -> tuple[str, ...]:
        """The column's name with each of its two values, as in "LN = yes"."""
        return tuple(f"{self.labels.name} = {value}" for value in (self.labels.negative, self.labels.positive))

    def at(self, endpoint: str) -> Endpoint:
        """Return the outcome itself, with every row weighing 1."""
        return Endpoint(self.y, np.ones(len(self)))

    def effective_size(self) -> float:
        """Return the number of events, or of non-events if they are fewer."""
        return float(min(self.y.sum(), len(self) - self.y.sum()))

    def residuals(self) -> Floats:
        """Return the outcome less the prevalence."""
        return self.y - self.y.mean()

    def score_derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """Return the outcome less the risk, and the outcome's variance."""
        return self.y - expit(score), expit(score) * expit(-score)

    def screen(self, x: Floats, *, by_ranks: bool = False) -> Screened:
        """Apply Welch's t-test or, by ranks, Mann and Whitney's test."""
        if by_ranks:
            return Screened("Mann-Whitney", *mann_whitney(x, self.y))
        return Screened("t-test", *t_test(x, self.y))

    def lasso_path(self, x: Floats, lambdas: Floats) -> LassoPath:
        """Fit the binomial LASSO."""
        from radiomics_pipeline.stats.regression.lasso import lasso_path

        return lasso_path(x, self.y, lambdas)

    def cross_validate_lasso(self, x: Floats, folds: Rows, screen: Callable[[Mask], Rows]) -> LassoCV:
        """Choose lambda by held-out binomial deviance. The path ends once that is clearly past its minimum."""
        from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso

        return cross_validate_lasso(x, self.y, folds, screen=screen, stop_early=True)

    def regress(self, x: Floats, ridge: Floats | None = None) -> LogisticRegression:
        """Fit a logistic regression. Without `ridge`, it takes Firth's correction if the classes are separated."""
        if ridge is not None:
            from radiomics_pipeline.stats.regression.shrinkage import fit_ridge

            return LogisticRegression(fit_ridge(x, self.y, ridge), x, self.y, ridge)
        return LogisticRegression(fit_logistic(x, self.y), x, self.y)

    def likelihood_ceilings(self, x: Floats, score: Floats, additions: Sequence[Floats]) -> Floats:
        """Return the ceilings that one Newton step gives."""
        return likelihood_ceilings(x, self.y, score, additions)

    def regress_shrunk(self, z: Floats, scores: Floats, folds: Rows | None) -> Shrunk:
        """Fit a logistic regression whose coefficients shrink as far as the data ask."""
        from radiomics_pipeline.stats.regression.shrinkage import regress_shrunk

        return regress_shrunk(z, scores, LogisticLikelihood(self.y), folds)

    def covariance(
        self, x: Floats, score: Floats, groups: Rows, prior_variances: Floats | None = None
    ) -> Floats | None:
        """Return Wald's covariance or, given the weights' prior variances, the posterior's."""
        return coefficient_covariance(x, score, self.y, groups, prior_variances)

    def link(self, score: Floats) -> LogisticLink:
        """Return the logistic link, which has nothing to learn: the score holds the intercept."""
        return LogisticLink()

    def recalibration(self, score: Floats) -> tuple[float, float]:
        """Regress on log-odds. Those that run the wrong way are never turned round, but give way to the prevalence."""
        if np.ptp(score) >= calibration.LEAST_SPAN and not aliased_columns(score[:, None]).any():
            fit = fit_logistic(score[:, None], self.y)
            if fit.coefficients[0] > 0:
                return fit.intercept, float(fit.coefficients[0])
        return float(np.log(self.y.mean() / (1 - self.y.mean()))), 0.0

    def null_prediction(self, count: int) -> Floats:
        """Return the prevalence for everyone."""
        return np.full(count, self.y.mean())

    def recentred(self, prediction: Floats, learned_from: Self) -> Floats:
        """Shift the log-odds by the difference between the two prevalences."""
        shift = logit(self.y.mean()) - logit(learned_from.y.mean())
        return expit(logit(prediction) + shift)

    def loss(self, prediction: Floats) -> Floats:
        """Return the log loss."""
        return -np.log(np.maximum(np.where(self.y == 1, prediction, 1 - prediction), calibration.LEAST_RISK))

    def concordance(self, prediction: Floats, *, groups: Rows | None = None) -> Estimate:
        """Return the AUC, with DeLong's interval."""
        return roc.auc(self.y, prediction, groups=groups)

    def concordance_within(
        self, prediction: Floats, strata: Rows, *, groups: Rows | None = None
    ) -> tuple[Estimate, Estimate]:
        """Return the AUC within strata, and what pooling them adds."""
        return auc_within(self.y, prediction, strata, groups=groups), gain_from_strata(
            self.y, prediction, strata, groups=groups
        )

    def compare_concordance(self, first: Floats, second: Floats, *, groups: Rows | None = None) -> roc.AucComparison:
        """Apply DeLong's test."""
        return roc.delong_test(self.y, first, second, groups=groups)

    def lead_over_chance(self, prediction: Floats, *, groups: Rows | None = None) -> tuple[float, float]:
        """Return the AUC less 0.5, with the larger of DeLong's and Mann and Whitney's errors."""
        return roc.lead_over_chance(self.y, prediction, groups=groups)

    def metrics(
        self, prediction: Floats, bootstrap: Bootstrap, *, groups: Rows | None, cutoff: float | None, is_risk: bool
    ) -> dict[str, Estimate]:
        """Return the AUC, the average precision, the `RISK_METRICS` and, given a cut-off, the figures at it."""
        found = {
            "auc": self.concordance(prediction, groups=groups),
            "average_precision": classification.average_precision(self.y, prediction, bootstrap),
        }
        for name, metric in RISK_METRICS.items():
            found[name] = metric(self.y, prediction, groups=groups) if is_risk else UNDEFINED
        if cutoff is not None:
            found |= classification.cutoff_metrics(
                self.y, prediction >= cutoff, bootstrap, clustered=groups is not None
            )
        return found


@dataclass(frozen=True)
class LogisticRegression:
    """A logistic fit with its data, from which the odds ratios' limits are found only when they are asked for."""

    fit: LogisticFit
    x: Floats
    y: Floats
    ridge: Floats | None = None

    @property
    def shrunk(self) -> bool:
        """Whether the fit had a ridge penalty."""
        return self.ridge is not None

    @property
    def part(self) -> Linear:
        """The intercept and coefficients, in log-odds."""
        return Linear(intercept=self.fit.intercept, weights=self.fit.coefficients)

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood, without Firth's penalty."""
        return self.fit.log_likelihood

    @property
    def firth(self) -> bool:
        """Whether Firth's correction was needed."""
        return self.fit.firth

    def covariance(self, groups: Rows) -> Floats | None:
        """Return Wald's covariance or, under a ridge penalty, the posterior's."""
        priors = None if self.ridge is None else 1 / self.ridge
        return coefficient_covariance(self.x, self.part.score(self.x), self.y, groups, priors)

    def ratios(self) -> OddsRatios:
        """Return the odds ratios."""
        return self._ratios

    @cached_property
    def _ratios(self) -> OddsRatios:
        """Several tables show them, and the profile limits of a Firth fit take seconds."""
        return odds_ratios(self.fit, self.x, self.y)
