"""How sure a proportional odds model's risks and its calibration slope are."""

import numpy as np
from scipy.special import expit

from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.stats.metrics.calibration import LEAST_SPAN
from radiomics_pipeline.stats.metrics.variance import error_of_sum
from radiomics_pipeline.stats.ordinal.cumulative import CumulativeLogits
from radiomics_pipeline.stats.ordinal.proportional_odds import fit_proportional_odds, fit_thresholds, renumbered
from radiomics_pipeline.stats.regression.covariance import shareable_covariance


def first_threshold_covariance(
    x: np.ndarray, score: np.ndarray, level: np.ndarray, groups: np.ndarray, prior_variances: np.ndarray | None = None
) -> np.ndarray | None:
    """Return the covariance of the first threshold and the coefficients of `x`, at the fit that gives this `score`.

    It gives the interval of the risk of any level above the lowest, and of no other risk. It is None if it would
    disclose patients' rows, or if no row or every row has the lowest level.
    """
    if not level.min() == 0 < level.max():
        return None
    level = renumbered(level)
    count = level.max()
    thresholds = fit_thresholds(score, level, count + 1)
    edges = np.r_[np.inf, thresholds, -np.inf]
    own, following = expit(score + edges[level]), expit(score + edges[level + 1])
    spread = np.sqrt(own * (1 - own) + following * (1 - following))[:, None]

    def derivatives(design: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        model = CumulativeLogits.of(level, design[:, 1:], offset=score, weights=kept.astype(float))
        gradients, information = model.derivatives(np.r_[thresholds, np.zeros(x.shape[1])])
        order = np.r_[0, count : len(information), 1:count]
        return gradients[kept][:, order], information[np.ix_(order, order)]

    return shareable_covariance(x, spread, derivatives, groups, prior_variances)


def calibration_slope(level: np.ndarray, score: np.ndarray, *, groups: np.ndarray | None = None) -> Estimate:
    """Return the score's coefficient under proportional odds: 1 is ideal, and less means too extreme.

    It has no finite value if the score separates the levels.
    """
    if np.ptp(level) == 0 or np.ptp(score) < LEAST_SPAN:
        return UNDEFINED
    fit = fit_proportional_odds(score[:, None], level)
    if fit.penalties is not None:
        return UNDEFINED
    if groups is None:
        return Estimate.normal(fit.coefficients[0], fit.errors[0])
    model = CumulativeLogits.of(renumbered(level), score[:, None])
    gradients, _ = model.derivatives(np.r_[fit.thresholds, fit.coefficients])
    return Estimate.normal(fit.coefficients[0], error_of_sum(gradients @ fit.covariance[-1], groups))
