"""What every kind of outcome must do, so that the study is written once for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.predictor import Linear

if TYPE_CHECKING:  # Predicting needs none of the statistics, whose libraries are slow to load.
    from radiomics_pipeline.outcomes.endpoint import Endpoint
    from radiomics_pipeline.predictor import OutcomeLabels
    from radiomics_pipeline.predictor.links import Link
    from radiomics_pipeline.predictor.record import Floats
    from radiomics_pipeline.stats.estimate import Estimate
    from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
    from radiomics_pipeline.stats.metrics.roc import AucComparison
    from radiomics_pipeline.stats.regression.lasso import LassoCV, LassoPath
    from radiomics_pipeline.stats.regression.logistic import OddsRatios
    from radiomics_pipeline.stats.regression.shrinkage import Shrunk
    from radiomics_pipeline.stats.survival.concordance import Concordance
    from radiomics_pipeline.tables.join.joined import Joined

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Screened(NamedTuple):
    """A test of each column alone: its name, and a statistic and two-sided p for each column."""

    test: str
    statistic: Floats
    p: Floats


class Regression(Protocol):
    """A fit of an outcome on some columns."""

    @property
    def x(self) -> Floats:
        """The columns that were fitted."""

    @property
    def part(self) -> Linear:
        """The fit as a saved model holds it."""

    @property
    def log_likelihood(self) -> float:
        """The log-likelihood of the rows that were fitted."""

    @property
    def firth(self) -> bool:
        """Whether the data were separated, so that Firth's correction was needed."""

    @property
    def shrunk(self) -> bool:
        """Whether the fit had a ridge penalty."""

    def covariance(self, groups: Rows) -> Floats | None:
        """Return the covariance of the intercept and weights, as `Outcome.covariance` does."""

    def ratios(self) -> OddsRatios:
        """Return the effect of one unit of each column as a ratio, with 95% limits and p."""


class Outcome(ABC):
    """The outcomes of some patients, one row each.

    Throughout, `x` is [rows, columns] without gaps. A `prediction` is what the kind's link gives: the risks of a binary
    outcome, and otherwise [rows, the score and each endpoint's risk].
    `groups` numbers the patient of each row, and is None where each patient has one row.
    Until the rows that are not `known` have been left out, only reading and `take` are defined.
    """

    labels: OutcomeLabels
    # How many times the recipe's penalty the dense score's ridge takes.
    ridge_multiple: ClassVar[float] = 1.0

    # Reading from the tables.

    @classmethod
    @abstractmethod
    def read(cls, joined: Joined, column: str, *, positive: Sequence[str] = (), negative: Sequence[str] = ()) -> Self:
        """Read every row of the tables. `positive` and `negative` name the cells that mean an event, and none."""

    @abstractmethod
    def reserved_columns(self) -> dict[str, str]:
        """Return the tables' columns that may never be predictors, each with a sentence on how it was read."""

    @abstractmethod
    def known(self) -> Mask:
        """Return which rows have an outcome."""

    @abstractmethod
    def as_columns(self) -> dict[str, NDArray[np.generic]]:
        """Return the outcomes as a table of predictions lists them, by the column's name."""

    # Dividing the patients.

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Rows | Mask) -> Self:
        """Return the outcomes of these rows, in this order. A row may be taken more than once."""

    @abstractmethod
    def strata(self) -> Rows:
        """Return each row's stratum, by which tables divide the patients. Stratum 0 has had no event."""

    def fold_strata(self) -> Rows:
        """Return the strata that splits and folds keep in proportion. The smallest limits the number of folds."""
        return self.strata()

    @property
    @abstractmethod
    def strata_names(self) -> tuple[str, ...]:
        """What a table calls each stratum."""

    def events(self) -> Mask:
        """Return which rows count as events, where a table counts them."""
        return self.strata() > 0

    def informative_count(self) -> int:
        """Return the count that limits what these rows can show of a model.

        It is that of the rows outside the commonest class or level, and of survival that of the events.
        """
        counts = np.bincount(self.strata(), minlength=2)
        return int(counts[1] if self.labels.follow_up else counts.sum() - counts.max())

    # Endpoints.

    @property
    def endpoints(self) -> tuple[str, ...]:
        """The names of the yes-or-no questions that a model gives a risk for. The first is the main one."""
        return self.labels.endpoints

    @abstractmethod
    def at(self, endpoint: str) -> Endpoint:
        """Return each row's answer to one of the `endpoints`, with its weight."""

    def risk_at(self, endpoint: str, prediction: Floats) -> Floats:
        """Return each row's predicted risk of one of the `endpoints`. A single column serves for them all."""
        return prediction if prediction.ndim == 1 else prediction[:, 1 + self.endpoints.index(endpoint)]

    def main_risk(self, prediction: Floats) -> Floats:
        """Return each row's predicted risk of the main endpoint, to which a cut-off applies."""
        return self.risk_at(self.endpoints[0], prediction)

    def ranking(self, prediction: Floats) -> Floats:
        """Return one number for each row, by which the model orders the patients."""
        return prediction if prediction.ndim == 1 else prediction[:, 0]

    def as_binary(self) -> Floats:
        """Return 1 or 0 for each row, for a method that exists for binary outcomes alone. Others are refused."""
        if self.labels.kind != "binary":
            raise ValueError(f"This method takes a binary outcome, but {self.labels.name} is {self.labels.kind}.")
        return self.at(self.endpoints[0]).unweighted()

    # Learning.

    @abstractmethod
    def effective_size(self) -> float:
        """Return the count that limits how many coefficients these rows can bear, such as that of the events."""

    @abstractmethod
    def residuals(self) -> Floats:
        """Return each row's residual under the model without predictors. They sum to 0."""

    @abstractmethod
    def score_derivatives(self, score: Floats) -> tuple[Floats, Floats]:
        """Return the log-likelihood's slope along each row's score, and a positive curvature, which boosting follows.

        Any baseline is at its best for this score.
        """

    @abstractmethod
    def screen(self, x: Floats, *, by_ranks: bool = False) -> Screened:
        """Test each column alone. A statistic is positive where high values go with the event."""

    @abstractmethod
    def lasso_path(self, x: Floats, lambdas: Floats) -> LassoPath:
        """Fit the LASSO at each of the falling `lambdas`."""

    @abstractmethod
    def cross_validate_lasso(self, x: Floats, folds: Rows, screen: Callable[[Mask], Rows]) -> LassoCV:
        """Choose lambda over these folds. `screen` gives the columns that the rows of a mask choose on their own."""

    @abstractmethod
    def regress(self, x: Floats, ridge: Floats | None = None) -> Regression:
        """Fit the kind's own regression. `x` may have no columns, but no aliased ones.

        `ridge` holds a positive penalty for each column: the precision of a normal prior on its coefficient.
        """

    def likelihood_ceilings(self, x: Floats, score: Floats, additions: Sequence[Floats]) -> Floats:
        """Return, for each addition of columns to `x`, a log-likelihood that `regress` cannot exceed.

        `score` is that of the regression on `x` alone. A ceiling may be infinite, and is if a column would be aliased.
        """
        return np.full(len(additions), np.inf)

    @abstractmethod
    def regress_shrunk(self, z: Floats, scores: Floats, folds: Rows | None) -> Shrunk:
        """Fit cross-fitted `scores` and shrunk, standardised columns `z`. With `folds`, recalibrate the fit on them."""

    @abstractmethod
    def covariance(
        self, x: Floats, score: Floats, groups: Rows, prior_variances: Floats | None = None
    ) -> Floats | None:
        """Return the covariance of the intercept and weights that give `x` this `score`, if it discloses no row."""

    def proportionality_tests(self, x: Floats, terms: Sequence[slice]) -> list[tuple[float, int, float]]:
        """Test whether each term, a slice of the columns, has one effect at all levels or times, as `regress` assumes.

        Return the chi-square, degrees of freedom and p of each, then of all together. A binary outcome has none.
        """
        return []

    @abstractmethod
    def link(self, score: Floats) -> Link:
        """Return the link that turns a model's score into risks, given the score of each of these rows."""

    @abstractmethod
    def recalibration(self, score: Floats) -> tuple[float, float]:
        """Return the intercept and slope that fit a score to these rows. The slope is never negative."""

    @abstractmethod
    def null_prediction(self, count: int) -> Floats:
        """Return what a model without predictors, fitted on these rows, predicts for `count` patients."""

    @abstractmethod
    def recentred(self, prediction: Floats, learned_from: Self) -> Floats:
        """Move the prediction of a fold's model from the baseline that it `learned_from` to that of all these rows."""

    # Judging predictions.

    @abstractmethod
    def loss(self, prediction: Floats) -> Floats:
        """Return each row's loss under a proper scoring rule, by which the final model is chosen."""

    @abstractmethod
    def concordance(self, prediction: Floats, *, groups: Rows | None = None) -> Estimate:
        """Return the share of pairs that are ranked rightly: the AUC, or its like. Chance gives 0.5."""

    def pairs(self, prediction: Floats) -> Concordance:
        """Count the pairs of rows that are ranked rightly, wrongly and alike. Those of one stratum are not compared."""
        from radiomics_pipeline.stats.survival.concordance import harrell

        return harrell(-self.strata(), np.ones(len(self)), self.ranking(prediction))

    @abstractmethod
    def concordance_within(
        self, prediction: Floats, strata: Rows, *, groups: Rows | None = None
    ) -> tuple[Estimate, Estimate]:
        """Return the concordance over pairs from one stratum, such as a site, and what the other pairs add to it."""

    @abstractmethod
    def compare_concordance(self, first: Floats, second: Floats, *, groups: Rows | None = None) -> AucComparison:
        """Return the concordance of the first prediction less that of the second, with a paired test."""

    @abstractmethod
    def lead_over_chance(self, prediction: Floats, *, groups: Rows | None = None) -> tuple[float, float]:
        """Return the concordance less 0.5, and a standard error to test that by."""

    @abstractmethod
    def metrics(
        self, prediction: Floats, bootstrap: Bootstrap, *, groups: Rows | None, cutoff: float | None, is_risk: bool
    ) -> dict[str, Estimate]:
        """Return every figure of merit by name. Those of calibration are undefined unless the prediction `is_risk`."""


def centred_part(x: Floats, weights: Floats) -> Linear:
    """Return the weights with the intercept that gives these rows a mean score of 0, for a link that holds the rest."""
    return Linear(intercept=-float(x.mean(axis=0) @ weights), weights=weights)
