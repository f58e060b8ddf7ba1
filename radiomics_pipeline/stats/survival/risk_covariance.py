"""The covariance that gives a Cox model's risk an interval, in a form that can leave the hospital."""

import numpy as np

from radiomics_pipeline.stats.columns import standardise
from radiomics_pipeline.stats.regression.covariance import MOST_LEFT_OUT, VAGUE_VARIANCE, hidden_among_others
from radiomics_pipeline.stats.survival.cox import patient_sums
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood


def risk_covariance(
    x: np.ndarray,
    score: np.ndarray,
    likelihood: PartialLikelihood,
    horizon: float,
    groups: np.ndarray,
    prior_variances: np.ndarray | None = None,
) -> np.ndarray | None:
    """Return the covariance of the log baseline hazard at the horizon, then of the coefficients of `x`.

    It gives a patient's log cumulative hazard the error that R's survfit does, at this horizon alone. The result is
    None if no event precedes the horizon, or if it would disclose patients' rows.
    """
    z, means, deviations = standardise(x)
    deviations[np.isinf(deviations)] = 1  # A constant column is left with its prior.
    patients = np.unique(groups, return_inverse=True)[1]
    if not (likelihood.event_times <= horizon).any():
        return None
    weighted = np.column_stack([np.ones(len(z)), z]) * np.sqrt(likelihood.at(score).expected)[:, None]
    kept = hidden_among_others(weighted, patients)
    variances = np.full(x.shape[1], np.inf) if prior_variances is None else prior_variances * deviations**2
    if not kept.all():
        variances = np.minimum(variances, VAGUE_VARIANCE)
        z, score, patients, likelihood = z[kept], score[kept], patients[kept], likelihood.take(kept)
    if 1 - kept.mean() > MOST_LEFT_OUT or not (likelihood.event_times <= horizon).any():
        return None
    sets, prior = likelihood.at(score), np.diag(1 / variances)
    precisions, directions = np.linalg.eigh(sets.information(z) + prior)
    if (precisions <= np.finfo(float).eps * precisions.max(initial=0)).any():
        return None
    # The baseline's own error is independent of the coefficients'.
    steps = sets.baseline_shares(horizon)
    own_error = np.linalg.norm(steps)
    root = np.zeros((1 + z.shape[1], 1 + z.shape[1]))
    root[0, 0], root[1:, 1:] = own_error, directions / np.sqrt(precisions)

    if len(np.unique(patients)) < len(patients):
        pulls = sets.baseline_residuals(steps)
        gradients = patient_sums(np.hstack([pulls / own_error**2, sets.score_residuals(z)]), patients)
        spread = gradients.T @ gradients * len(gradients) / (len(gradients) - 1) + np.pad(prior, (1, 0))
        # The sandwich is noisy where few patients bear on a coefficient, so it may widen, but never narrow.
        inflation, directions = np.linalg.eigh(root.T @ spread @ root)
        root = root @ directions * np.sqrt(np.maximum(inflation, 1))
    root[0] -= steps @ sets.means(z) @ root[1:]
    root[1:] /= deviations[:, None]
    root[0] -= means @ root[1:]
    return root @ root.T
