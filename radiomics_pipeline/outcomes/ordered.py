"""An outcome of ordered levels, such as N0 to N3."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from radiomics_pipeline.outcomes.endpoint import Endpoint
from radiomics_pipeline.outcomes.ordered_column import read_ordered_column
from radiomics_pipeline.outcomes.ordered_metrics import ordered_metrics
from radiomics_pipeline.outcomes.ordered_regression import OrdinalRegression
from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows, Screened
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.links import ThresholdLink
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics import calibration, roc
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.stats.ordinal import proportional_odds, proportionality, scoring, uncertainty
from radiomics_pipeline.stats.ordinal.shrinkable import OrdinalLikelihood
from radiomics_pipeline.stats.regression.logistic import aliased_columns
from radiomics_pipeline.stats.regression.shrinkage import Shrunk, regress_shrunk
from radiomics_pipeline.stats.screening.univariate import ranks
from radiomics_pipeline.stats.survival import concordance
from radiomics_pipeline.tables.join.joined import Joined

if TYPE_CHECKING:  # Its library is slow to load, so the methods that fit import it.
    from radiomics_pipeline.stats.regression.lasso import LassoCV, LassoPath

# A level with fewer training patients is rare: folds do without it, and its threshold is rough.
FEWEST_IN_A_LEVEL = 10


@dataclass(frozen=True)
class Ordered(Outcome):
    """`level` is each row's place among `labels.levels`, from 0, and NaN where it is unknown.

    A prediction holds the score, then the risk of each level or a higher one, for all levels but the lowest.
    """

    level: Floats
    labels: OutcomeLabels

    @classmethod
    def read(
        cls,
        joined: Joined,
        column: str,
        *,
        positive: Sequence[str] = (),
        negative: Sequence[str] = (),
        levels: Sequence[str] = (),
    ) -> Self:
        """Read one column. `levels`, from the lowest, are those of a recipe or a model."""
        if positive or negative:
            raise InputError(
                f"The ordered outcome {column} has no single event. Leave out --positive and --negative, or --ordered.",
                option="positive" if positive else "negative",
            )
        labels, level = read_ordered_column(joined, column, levels)
        return cls(level, labels)

    @property
    def levels(self) -> tuple[str, ...]:
        """The levels' names, from the lowest."""
        return self.labels.levels or ()

    def reserved_columns(self) -> dict[str, str]:
        """Return the one column."""
        return {self.labels.name: f"Its levels, from the lowest, are {', '.join(self.levels)}."}

    def known(self) -> Mask:
        """Return which cells hold a level."""
        return ~np.isnan(self.level)

    def as_columns(self) -> dict[str, NDArray[np.generic]]:
        """Return `outcome`, as the level's name."""
        return {"outcome": np.array(self.levels)[self.strata()]}

    def __len__(self) -> int:
        return len(self.level)

    def take(self, rows: Rows | Mask) -> Self:
        """Return the outcomes of these rows."""
        return replace(self, level=self.level[rows])

    def strata(self) -> Rows:
        """Return the levels' numbers."""
        return self.level.astype(np.intp)

    def fold_strata(self) -> Rows:
        """Return the levels with each rare one joined to a neighbour, so that it does not limit the folds."""
        return proportional_odds.joined_levels(self.level, FEWEST_IN_A_LEVEL)

    @property
    def strata_names(self) -> tuple[str, ...]:
        """The column's name with each level, as in "N stage = N2"."""
        return tuple(f"{self.labels.name} = {level}" for level in self.levels)

    def at(self, endpoint: str) -> Endpoint:
        """Return who has this level or a higher one, with every row weighing 1."""
        return Endpoint((self.level > self.endpoints.index(endpoint)).astype(float), np.ones(len(self)))

    def effective_size(self) -> float:
        """Return the events of a binary outcome that tells as much (Whitehead, 1993), or the rows off the mode."""
        counts = np.bincount(self.strata())
        efficiency = 1 - np.sum((counts / len(self)) ** 3)
        # An even binary outcome has an efficiency of 3/4, and an event in half of its rows.
        return float(min(len(self) * efficiency * 2 / 3, len(self) - counts.max()))

    def residuals(self) -> Floats:
        """Return the share of rows at a lower level, less the share at a higher one."""
        return proportional_odds.null_residuals(self.level)

    def score_derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """Return the chance of a lower level less that of a higher one, and the variances at the two thresholds."""
        reach = np.column_stack([np.ones(len(self)), self.link(score).prediction(score)[:, 1:], np.zeros(len(self))])
        own, higher = (reach[np.arange(len(self)), self.strata() + step] for step in (0, 1))
        return 1 - own - higher, own * (1 - own) + higher * (1 - higher)

    def screen(self, x: Floats, *, by_ranks: bool = False) -> Screened:
        """Test each column, or its ranks, for a trend over the levels."""
        if by_ranks:
            return Screened("Spearman", *scoring.trend_test(ranks(x), self.residuals()))
        return Screened("trend test", *scoring.trend_test(x, self.residuals()))

    def lasso_path(self, x: Floats, lambdas: Floats) -> LassoPath:
        """Fit the proportional odds LASSO."""
        from radiomics_pipeline.stats.regression.lasso import lasso_path
        from radiomics_pipeline.stats.regression.lasso.ordinal import ProportionalOdds

        return lasso_path(x, ProportionalOdds(self.level), lambdas)

    def cross_validate_lasso(self, x: Floats, folds: Rows, screen: Callable[[Mask], Rows]) -> LassoCV:
        """Choose lambda by held-out deviance. The path ends once that is clearly past its minimum."""
        from radiomics_pipeline.stats.regression.lasso import cross_validate_lasso
        from radiomics_pipeline.stats.regression.lasso.ordinal import ProportionalOdds

        return cross_validate_lasso(x, ProportionalOdds(self.level), folds, screen=screen, stop_early=True)

    def regress(self, x: Floats, ridge: Floats | None = None) -> OrdinalRegression:
        """Fit proportional odds. Without `ridge`, it takes a weak penalty if the levels are separated."""
        return OrdinalRegression(proportional_odds.fit_proportional_odds(x, self.level, ridge), x, self.level)

    def regress_shrunk(self, z: Floats, scores: Floats, folds: Rows | None) -> Shrunk:
        """Fit proportional odds, with coefficients that shrink as far as the data ask."""
        return regress_shrunk(z, scores, OrdinalLikelihood(self.level), folds)

    def covariance(
        self, x: Floats, score: Floats, groups: Rows, prior_variances: Floats | None = None
    ) -> Floats | None:
        """Return the covariance of the main endpoint's intercept and the weights."""
        return uncertainty.first_threshold_covariance(x, score, self.level, groups, prior_variances)

    def proportionality_tests(self, x: Floats, terms: Sequence[slice]) -> list[tuple[float, int, float]]:
        """Test each term against odds ratios of its own at each threshold, by the likelihood ratio."""
        return proportionality.proportional_odds_tests(x, self.level, [*terms, slice(None)])

    def link(self, score: Floats) -> ThresholdLink:
        """Return the thresholds that fit this score. A level that no row has keeps a small risk."""
        thresholds = proportional_odds.fit_thresholds(score, self.level, len(self.levels))
        return ThresholdLink(intercepts=tuple(thresholds.tolist()))

    def recalibration(self, score: Floats) -> tuple[float, float]:
        """Return the score's slope, or 0 if it runs the wrong way, with the intercept that centres it."""
        if np.ptp(score) < calibration.LEAST_SPAN or aliased_columns(score[:, None]).any():
            return 0.0, 0.0
        part = self.regress(score[:, None]).part
        return (part.intercept, float(part.weights[0])) if part.weights[0] > 0 else (0.0, 0.0)

    def null_prediction(self, count: int) -> Floats:
        """Return a score of 0, and the share of rows that reach each level."""
        return self.link(np.zeros(len(self))).prediction(np.zeros(count))

    def recentred(self, prediction: Floats, learned_from: Self) -> Floats:
        """Shift the first threshold, and stretch the gaps between the others, so that the risks keep their order."""
        here, there = (np.array(own.link(np.zeros(len(own))).intercepts) for own in (self, learned_from))
        log_odds = logit(prediction[:, 1:].clip(calibration.LEAST_RISK, 1 - calibration.LEAST_RISK))
        steps = np.column_stack(
            [log_odds[:, 0] + here[0] - there[0], np.diff(log_odds) * np.diff(here) / np.diff(there)]
        )
        return np.column_stack([prediction[:, 0], expit(steps.cumsum(axis=1))])

    def loss(self, prediction: Floats) -> Floats:
        """Return minus the logarithm of the probability of each row's own level."""
        return scoring.log_losses(self.level, prediction[:, 1:])

    def concordance(self, prediction: Floats, *, groups: Rows | None = None) -> Estimate:
        """Return the C-index, over the pairs of rows at different levels."""
        return self.pairs(prediction).estimate(groups)

    def concordance_within(
        self, prediction: Floats, strata: Rows, *, groups: Rows | None = None
    ) -> tuple[Estimate, Estimate]:
        """Return the C-index within strata, and what pooling them adds."""
        return concordance.within_strata(
            -self.level, np.ones(len(self)), self.ranking(prediction), strata, groups=groups
        )

    def compare_concordance(self, first: Floats, second: Floats, *, groups: Rows | None = None) -> roc.AucComparison:
        """Compare two C-indices by the infinitesimal jackknife."""
        return self.pairs(first).minus(self.pairs(second), groups)

    def lead_over_chance(self, prediction: Floats, *, groups: Rows | None = None) -> tuple[float, float]:
        """Return the C-index less 0.5, with the larger of the jackknife's error and that over all permutations."""
        return concordance.lead_over_chance(-self.level, np.ones(len(self)), self.ranking(prediction), groups=groups)

    def metrics(
        self, prediction: Floats, bootstrap: Bootstrap, *, groups: Rows | None, cutoff: float | None, is_risk: bool
    ) -> dict[str, Estimate]:
        """Return the figures over all levels, those of each threshold, and any at the main endpoint's cut-off."""
        return ordered_metrics(self, prediction, bootstrap, groups=groups, cutoff=cutoff, is_risk=is_risk)
