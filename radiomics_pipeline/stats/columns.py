"""What every method needs to know of a table's columns. Tables are (rows, columns) throughout."""

import numpy as np

# A spread this small beside the values themselves is rounding error.
ROUNDING = 1e-13
# Rounding cannot make a standard deviation this large beside the mean.
_CLEAR_SPREAD = 1e-8


def finite(values: np.ndarray) -> np.ndarray:
    """The values as floats. A NaN let through would come out as a plausible wrong number."""
    values = np.asarray(values, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError("The values hold NaN or infinity. Impute or drop them first.")
    return values


def binary(y: np.ndarray) -> np.ndarray:
    """The outcome as 0.0 and 1.0."""
    y = np.asarray(y, dtype=float)
    if not ((y == 0) | (y == 1)).all():
        raise ValueError("The outcome holds values other than 0 and 1. Recode it first.")
    return y


def constant_columns(x: np.ndarray) -> np.ndarray:
    """For each column, whether its values differ by no more than rounding error."""
    least, most = x.min(axis=0), x.max(axis=0)
    return most - least <= ROUNDING * np.maximum(np.abs(least), np.abs(most))


def constant_given(x: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The `constant_columns`, without reading those whose standard deviation shows that they vary."""
    doubtful = ~(deviations > _CLEAR_SPREAD * np.abs(means))
    if doubtful.any():
        doubtful[doubtful] = constant_columns(x[:, doubtful])
    return doubtful


def standardise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns of mean 0 and variance 1 (dividing by n), their means and their scales. A constant column becomes 0."""
    mean = x.mean(axis=0)
    z = x - mean
    scale = np.sqrt(np.einsum("ij,ij->j", z, z) / len(x))
    scale[constant_given(x, mean, scale) | (scale == 0)] = np.inf
    z /= scale
    return z, mean, scale
