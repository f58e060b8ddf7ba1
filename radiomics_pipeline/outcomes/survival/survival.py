"""Survival as a kind of outcome. Its regression is Cox's, with Efron's rule for tied times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from radiomics_pipeline.outcomes.follow_up.reading import describe_columns, read_follow_up
from radiomics_pipeline.outcomes.outcome import Mask, Rows, Screened
from radiomics_pipeline.outcomes.survival.judging import SurvivalJudging
from radiomics_pipeline.outcomes.survival.regression import CoxRegression
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.links import SurvivalLink
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.metrics.calibration import LEAST_SPAN
from radiomics_pipeline.stats.regression.shrinkage import Shrunk, regress_shrunk
from radiomics_pipeline.stats.screening.univariate import ranks
from radiomics_pipeline.stats.survival.cox import fit_cox, score_tests
from radiomics_pipeline.stats.survival.proportional_hazards import proportional_hazards_tests
from radiomics_pipeline.stats.survival.risk_covariance import risk_covariance
from radiomics_pipeline.tables.join.joined import Joined

if TYPE_CHECKING:  # Its library is slow to load, so the methods that fit import it.
    from radiomics_pipeline.stats.regression.lasso import LassoCV, LassoPath

# Where no event precedes a horizon, the baseline counts this many, since a risk of 0 would be a certainty.
_UNSEEN_EVENTS = 0.5
# Survival can be studied without any censoring, so a few censored patients must not limit the number of folds.
_FEWEST_CENSORED = 10


@dataclass(frozen=True)
class Survival(SurvivalJudging):
    """`event` is 1 if the event ended the follow-up at `time`, and 0 if it was censored. Unknown ones are NaN."""

    time: Floats
    event: Floats
    labels: OutcomeLabels
    # Features explain less of a survival time than of a diagnosis, and a weaker ridge fits its noise.
    ridge_multiple: ClassVar[float] = 5.0

    # Reading from the tables.

    @classmethod
    def read(
        cls,
        joined: Joined,
        column: str,
        *,
        positive: Sequence[str] = (),
        negative: Sequence[str] = (),
        time: Sequence[str] = (),
    ) -> Self:
        """Read the status in `column`, and the `time`: a column of times, or two of dates. It has no horizons yet."""
        return cls(*read_follow_up(joined, column, time, positive=positive, negative=negative))

    def with_horizons(self, horizons: Sequence[float]) -> Self:
        """Return the same outcomes with these horizons, of which the first is the main one."""
        assert self.labels.follow_up
        follow_up = self.labels.follow_up.model_copy(update={"horizons": tuple(horizons)})
        return replace(self, labels=self.labels.model_copy(update={"follow_up": follow_up}))

    def reserved_columns(self) -> dict[str, str]:
        """Return the status, and the time or its two dates."""
        return describe_columns(self.labels)

    def known(self) -> Mask:
        """Return which rows have both a time and a status."""
        return ~(np.isnan(self.time) | np.isnan(self.event))

    def as_columns(self) -> dict[str, NDArray[np.generic]]:
        """Return `time`, and `outcome` as 1 for the event or 0 for censoring."""
        return {"time": self.time, "outcome": self.event.astype(int)}

    # Dividing the patients.

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: Rows | Mask) -> Self:
        """Return the outcomes of these rows."""
        return replace(self, time=self.time[rows], event=self.event[rows])

    def strata(self) -> Rows:
        """Return 1 for the event, and 0 for censoring."""
        return self.event.astype(np.intp)

    def fold_strata(self) -> Rows:
        """Return the `strata`. If hardly anyone is censored, the later half of the events join those who are."""
        strata = self.strata()
        if len(self) - strata.sum() < min(_FEWEST_CENSORED, strata.sum() / 2):
            strata[self.time > np.median(self.time)] = 0
        return strata

    @property
    def strata_names(self) -> tuple[str, ...]:
        """The status column's name with each of its two values, as in "Status = dead"."""
        return tuple(f"{self.labels.name} = {value}" for value in (self.labels.negative, self.labels.positive))

    # Learning.

    def effective_size(self) -> float:
        """Return the number of events."""
        return float(self.event.sum())

    def residuals(self) -> Floats:
        """Return the martingale residuals. Their variance estimates the information in a row, as a 0/1 outcome's."""
        return self.likelihood.at(np.zeros(len(self))).residuals

    def score_derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """Return the martingale residuals, and the expected events, which slightly exceed the exact curvature."""
        sets = self.likelihood.at(score)
        return sets.residuals, sets.expected

    def screen(self, x: Floats, *, by_ranks: bool = False) -> Screened:
        """Apply the score test of a Cox regression on each column, or on its ranks."""
        if by_ranks:
            return Screened("Cox score test on ranks", *score_tests(ranks(x), self.likelihood))
        return Screened("Cox score test", *score_tests(x, self.likelihood))

    def lasso_path(self, x: Floats, lambdas: Floats) -> LassoPath:
        """Fit the Cox LASSO."""
        from radiomics_pipeline.stats.regression.lasso import lasso_path
        from radiomics_pipeline.stats.regression.lasso.cox import Cox

        return lasso_path(x, Cox(self.time, self.event), lambdas)

    def cross_validate_lasso(self, x: Floats, folds: Rows, screen: Callable[[Mask], Rows]) -> LassoCV:
        """Choose lambda by the cross-validated partial likelihood. The path ends once that is past its best."""
        from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso
        from radiomics_pipeline.stats.regression.lasso.cox import Cox

        return cross_validate_lasso(x, Cox(self.time, self.event), folds, screen=screen, stop_early=True)

    def regress(self, x: Floats, ridge: Floats | None = None) -> CoxRegression:
        """Fit a Cox regression. Without `ridge`, it takes Firth's correction if the likelihood has no maximum."""
        return CoxRegression(fit_cox(x, self.time, self.event, ridge=ridge), x, self)

    def regress_shrunk(self, z: Floats, scores: Floats, folds: Rows | None) -> Shrunk:
        """Fit a Cox regression whose coefficients shrink as far as the data ask."""
        return regress_shrunk(z, scores, self.likelihood, folds)

    def covariance(
        self, x: Floats, score: Floats, groups: Rows, prior_variances: Floats | None = None
    ) -> Floats | None:
        """Return the covariance, in which the intercept bears the baseline's error at the main horizon alone."""
        return risk_covariance(x, score, self.likelihood, self.horizons[0], groups, prior_variances)

    def proportionality_tests(self, x: Floats, terms: Sequence[slice]) -> list[tuple[float, int, float]]:
        """Test each term's hazard ratio for a drift with time, by Grambsch and Therneau's score test."""
        return proportional_hazards_tests(x, self.time, self.event, self.regress(x).part.weights, terms)

    def link(self, score: Floats) -> SurvivalLink:
        """Return the baseline's cumulative hazard at each horizon, with the score as an offset."""
        log_hazards = self.likelihood.at(score).log_baseline(np.array(self.horizons))
        least = np.log(_UNSEEN_EVENTS) - logsumexp(score)
        return SurvivalLink(log_hazards=tuple(np.maximum(log_hazards, least).tolist()))

    def recalibration(self, score: Floats) -> tuple[float, float]:
        """Regress on the score, which is never turned round. The intercept centres it, and `link` does the rest."""
        if np.ptp(score) >= LEAST_SPAN and (part := self.regress(score[:, None]).part).weights[0] > 0:
            return part.intercept, float(part.weights[0])
        return 0.0, 0.0

    def null_prediction(self, count: int) -> Floats:
        """Return a score of 0 and the cohort's own risks for everyone."""
        return self.link(np.zeros(len(self))).prediction(np.zeros(count))

    def recentred(self, prediction: Floats, learned_from: Self) -> Floats:
        """Scale each horizon's cumulative hazard by the ratio of the two cohorts' own. The score stays."""
        whole, part = (np.array(rows.link(np.zeros(len(rows))).log_hazards) for rows in (self, learned_from))
        with np.errstate(divide="ignore"):
            risks = -np.expm1(np.log1p(-prediction[:, 1:]) * np.exp(whole - part))
        return np.column_stack([prediction[:, 0], risks])
