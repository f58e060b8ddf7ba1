"""How closely the training patients fix a linear model's score."""

import numpy as np

from radiomics_pipeline.predictor.record import Floats

# A 95% interval reaches this many standard errors to each side.
INTERVAL_ERRORS = 1.959963984540054
_ROUNDING = 1e-8


def score_errors(covariance: Floats, design: Floats) -> Floats:
    """Return the standard error of each row's score. `covariance` is that of the intercept, then the weights."""
    rows = np.column_stack([np.ones(len(design)), design])
    return np.sqrt(np.maximum(np.sum((rows @ covariance) * rows, axis=1), 0))


def is_covariance(matrix: Floats, size: int) -> bool:
    """Whether it is a symmetric matrix of this size that gives no score a negative variance."""
    if matrix.shape != (size, size) or (np.diag(matrix) < 0).any():
        return False
    # Columns come in any units, so rounding is judged on the correlations.
    deviations = np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1))
    scaled = matrix / np.outer(deviations, deviations)
    return bool(np.abs(scaled - scaled.T).max() <= _ROUNDING and np.linalg.eigvalsh(scaled)[0] >= -_ROUNDING)
