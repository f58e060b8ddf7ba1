"""The covariance of a fitted regression's coefficients, in a form that can leave the hospital."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from radiomics_pipeline.stats.columns import standardise

# A patient with more leverage than this is all but alone in some combination of the columns, as the only one with a
# level is. The information matrix times that combination would be the patient's row.
_MOST_LEVERAGE = 0.9
# With a larger share of such patients, the others no longer describe the fit.
MOST_LEFT_OUT = 0.2
# What only those patients knew is taken to be barely known: this variance in log-odds, for a change of one SD.
VAGUE_VARIANCE = 2.5**2
_RANK_TOLERANCE = 1e-10


def coefficient_covariance(
    x: np.ndarray, log_odds: np.ndarray, y: np.ndarray, groups: np.ndarray, prior_variances: np.ndarray | None = None
) -> np.ndarray | None:
    """Return the covariance of the intercept and the coefficients of `x`, at the fit that gives these `log_odds`.

    It is Wald's or, given each coefficient's prior variance, the posterior's. `groups` numbers the patient of each row.
    The result is None where there are so many columns that it would disclose patients' rows.
    """
    spread = np.sqrt(expit(log_odds) * expit(-log_odds))[:, None]

    def derivatives(design: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weighted = design * spread
        return (design * (y - expit(log_odds))[:, None])[kept], weighted[kept].T @ weighted[kept]

    return shareable_covariance(x, spread, derivatives, groups, prior_variances)


def shareable_covariance(
    x: np.ndarray,
    spread: np.ndarray,
    derivatives: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    groups: np.ndarray,
    prior_variances: np.ndarray | None,
) -> np.ndarray | None:
    """Return the same for any sum over rows. `spread` is [rows, 1]: the root of each row's information on its score.

    `derivatives` takes a design of ones and columns, and the rows to keep, to their gradients and their information.
    Any further parameters follow those of the design, and are integrated out.
    """
    z, means, deviations = standardise(x)
    deviations[np.isinf(deviations)] = 1  # A constant column is left with its prior.
    design = np.column_stack([np.ones(len(x)), z])
    patients = np.unique(groups, return_inverse=True)[1]
    kept = hidden_among_others(design * spread, patients)
    if 1 - kept.mean() > MOST_LEFT_OUT:
        return None
    variances = np.full(x.shape[1], np.inf) if prior_variances is None else prior_variances * deviations**2
    if not kept.all():
        variances = np.minimum(variances, VAGUE_VARIANCE)
    by_row, information = derivatives(design, kept)
    prior = np.diag(np.r_[0, 1 / variances, np.zeros(len(information) - design.shape[1])])
    # Its columns are combinations of the coefficients that are independent, and have a variance of 1.
    precisions, directions = np.linalg.eigh(information + prior)
    if precisions[0] <= np.finfo(float).eps * precisions[-1]:
        return None
    root = directions / np.sqrt(precisions)

    if patients.max() + 1 < len(patients):
        gradients = np.zeros((patients.max() + 1, len(information)))
        np.add.at(gradients, patients[kept], by_row)
        gradients *= np.sqrt(len(gradients) / (len(gradients) - 1))
        # The sandwich is noisy where few patients bear on a coefficient, so it may widen, but never narrow.
        inflation, directions = np.linalg.eigh(root.T @ (gradients.T @ gradients + prior) @ root)
        root = root @ directions * np.sqrt(np.maximum(inflation, 1))
    root = root[: design.shape[1]]
    root[1:] /= deviations[:, None]
    root[0] -= means @ root[1:]
    return root @ root.T


def hidden_among_others(weighted: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Mark the rows of the patients whom no combination of the columns singles out."""
    kept = np.ones(len(patients), dtype=bool)
    while kept.any():
        basis, lengths, _ = np.linalg.svd(weighted * kept[:, None], full_matrices=False)
        basis = basis[:, lengths > _RANK_TOLERANCE * lengths[0]]
        suspects = np.flatnonzero(np.bincount(patients, np.sum(basis**2, axis=1)) > _MOST_LEVERAGE)
        exposed = [one for one in suspects if np.linalg.norm(basis[patients == one], 2) ** 2 > _MOST_LEVERAGE]
        if not exposed:
            break
        kept &= ~np.isin(patients, exposed)
    return kept
