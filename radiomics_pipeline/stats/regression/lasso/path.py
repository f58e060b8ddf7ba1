"""The LASSO path and its cross-validation, with glmnet's objective and choices of lambda.

The objective is the mean negative log-likelihood plus lambda times the L1 norm of the standardised coefficients.
Throughout, `y` is a `Family`, or the 0s and 1s of a binomial one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from radiomics_pipeline.stats.columns import finite, standardise
from radiomics_pipeline.stats.regression.lasso.binomial import Binomial
from radiomics_pipeline.stats.regression.lasso.family import Family, Model
from radiomics_pipeline.stats.regression.lasso.solver import admit_missed, start_ahead

type Screen = Callable[[np.ndarray], np.ndarray]

# The gradient that may remain. A fold only ranks the lambdas, so it needs fewer digits than the path that is kept.
PATH_TOLERANCE = 1e-8
FOLD_TOLERANCE = 1e-7
# With `stop_early`, the path ends after this many lambdas in a row over one standard error above the minimum.
PATIENCE = 10


@dataclass(frozen=True)
class LassoPath:
    """`coefficients` is (lambdas, columns), on the scale of the input.

    `intercepts` has one value for each lambda or, if `y` was a `Family`, a row of as many as that has.
    """

    lambdas: np.ndarray
    intercepts: np.ndarray
    coefficients: np.ndarray


@dataclass(frozen=True)
class LassoCV:
    """The path on all rows, with the held-out deviance (`cvm`) and its standard error (`cvsd`) at each lambda."""

    path: LassoPath
    cvm: np.ndarray
    cvsd: np.ndarray
    index_min: int
    index_1se: int


def lambda_grid(x: np.ndarray, y: np.ndarray | Family, *, count: int = 100, ratio: float = 0.01) -> np.ndarray:
    """Falling lambdas, even in the logarithm, from the least one that keeps the model empty to `ratio` times that."""
    return grid_for_residuals(x, _family(y).empty_model()[1], count=count, ratio=ratio)


def grid_for_residuals(x: np.ndarray, residuals: np.ndarray, *, count: int = 100, ratio: float = 0.01) -> np.ndarray:
    """Return the `lambda_grid` of an outcome whose empty model leaves these residuals."""
    largest = _emptying_lambda(standardise(finite(x))[0], residuals)
    # Where no column bears on the outcome, every lambda gives the empty model.
    return (largest if largest > PATH_TOLERANCE else 1.0) * np.geomspace(1, ratio, count)


def lasso_path(x: np.ndarray, y: np.ndarray | Family, lambdas: np.ndarray) -> LassoPath:
    """The model at each of the falling `lambdas`. Of columns that duplicate each other, only the first is used."""
    lambdas = _checked(lambdas)
    intercepts, coefficients = zip(*_models(finite(x), _family(y), lambdas, PATH_TOLERANCE), strict=True)
    return LassoPath(
        lambdas, np.array(intercepts) if isinstance(y, Family) else np.concatenate(intercepts), np.array(coefficients)
    )


def cross_validate_lasso(
    x: np.ndarray,
    y: np.ndarray | Family,
    folds: np.ndarray,
    *,
    lambdas: np.ndarray | None = None,
    screen: Screen | None = None,
    stop_early: bool = False,
) -> LassoCV:
    """Choose lambda by held-out deviance. `folds` holds a fold number for each row.

    `screen(rows)` gives the indices of the columns to use, given a mask of the rows that a path is fitted on.
    `stop_early` ends the path, and so every array of the result, once the deviance is clearly past its minimum.
    """
    x, family = finite(x), _family(y)
    lambdas = lambda_grid(x, y) if lambdas is None else _checked(lambdas)
    held_out = [np.asarray(folds) == fold for fold in np.unique(folds)]
    if len(held_out) < 2:
        raise ValueError("Cross-validation needs at least two folds.")
    columns = _screened(x, np.ones(len(x), dtype=bool), screen)
    fold_lambdas = lambdas.copy()
    residuals = family.empty_model()[1]
    if screen is not None and _emptying_lambda(standardise(x[:, columns])[0], residuals) <= lambdas[0] + PATH_TOLERANCE:
        # A fold's own best columns would enter even here, and the empty model would never be a candidate.
        fold_lambdas[0] = np.inf
    deviances = [_held_out_deviances(x, y, rows, fold_lambdas, screen) for rows in held_out]
    if not stop_early:
        # A fold that runs alone keeps its columns in the processor's cache.
        deviances = [iter(list(fold)) for fold in deviances]
    cvm, cvsd = _deviance_curve(deviances, np.sum(held_out, axis=1), stop_early=stop_early)

    path = lasso_path(x[:, columns], y, lambdas[: len(cvm)])
    coefficients = np.zeros((len(cvm), x.shape[1]))
    coefficients[:, columns] = path.coefficients
    best = int(np.argmin(cvm))
    simplest = int(np.argmax(cvm <= cvm[best] + cvsd[best]))
    return LassoCV(LassoPath(path.lambdas, path.intercepts, coefficients), cvm, cvsd, best, simplest)


def _family(y: np.ndarray | Family) -> Family:
    return y if isinstance(y, Family) else Binomial(y)


def _checked(lambdas: np.ndarray) -> np.ndarray:
    lambdas = finite(lambdas)
    if not len(lambdas) or lambdas[-1] <= 0 or (np.diff(lambdas) > 0).any():
        raise ValueError("The lambdas must be positive, and in falling order.")
    return lambdas


def _emptying_lambda(z: np.ndarray, residuals: np.ndarray) -> float:
    return float(np.abs(residuals @ z).max(initial=0) / len(z))


def _screened(x: np.ndarray, rows: np.ndarray, screen: Screen | None) -> np.ndarray:
    return np.arange(x.shape[1]) if screen is None else np.unique(np.asarray(screen(rows), dtype=int))


def _deviance_curve(
    deviances: list[Iterator[float]], sizes: np.ndarray, *, stop_early: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The folds advance together, one lambda at a time, so that stopping saves the costly end of every path."""
    shares = sizes / sizes.sum()
    cvm, cvsd = [], []
    for by_fold in map(np.array, zip(*deviances, strict=True)):
        cvm.append(shares @ by_fold)
        cvsd.append(np.sqrt(shares @ (by_fold - cvm[-1]) ** 2 / (len(sizes) - 1)))
        best = np.argmin(cvm)
        if stop_early and min(cvm[-PATIENCE:]) > cvm[best] + cvsd[best]:
            break
    return np.array(cvm), np.array(cvsd)


def _held_out_deviances(
    x: np.ndarray, y: np.ndarray | Family, held_out: np.ndarray, lambdas: np.ndarray, screen: Screen | None
) -> Iterator[float]:
    columns = x.T[_screened(x, ~held_out, screen)]
    deviance = _family(y).held_out_deviance(columns.T, held_out)
    training = columns.compress(~held_out, axis=1).T
    return starmap(deviance, _models(training, _family(y[~held_out]), lambdas, FOLD_TOLERANCE))


def _distinct_columns(z: np.ndarray) -> np.ndarray:
    """The standardised columns that are neither zero nor, up to sign, an earlier one.

    Twins would share one coefficient in arbitrary parts, and count as two features.
    """
    signature = np.abs(np.random.default_rng(0).normal(size=len(z)) @ z)
    order = np.argsort(signature, kind="stable")
    keep = z.any(axis=0)
    run = np.cumsum(np.diff(signature[order], prepend=-1) > 1e-9)
    for number in np.flatnonzero(np.bincount(run) > 1):
        first, *others = np.sort(order[run == number])
        keep[others] &= np.abs(z[:, first] @ z[:, others]) < len(z) * (1 - 1e-12)
    return np.flatnonzero(keep)


def _models(x: np.ndarray, family: Family, lambdas: np.ndarray, tolerance: float) -> Iterator[Model]:
    """The intercepts and coefficients at each lambda in turn, on the input's scale."""
    z, mean, scale = standardise(x)
    used = _distinct_columns(z)
    z, scale = np.ascontiguousarray(z.T if len(used) == len(mean) else z.T[used]), scale[used]
    del x  # Every fold's generator is alive at once.
    for intercepts, beta in _standardised_models(z, family, lambdas, tolerance):
        coefficients = np.zeros(len(mean))
        coefficients[used] = beta / scale
        yield intercepts - mean @ coefficients, coefficients


def _standardised_models(z: np.ndarray, family: Family, lambdas: np.ndarray, tolerance: float) -> Iterator[Model]:
    """`z` is (columns, rows). Each model's coefficients are overwritten by the next one's."""
    intercepts, error = family.empty_model()
    n, beta = len(error), np.zeros(len(z))
    pull = np.abs(z @ error) / n
    previous = float(pull.max(initial=0))
    earlier_intercepts, earlier_beta, working = intercepts, beta.copy(), np.zeros(len(z), dtype=bool)
    for current in lambdas.tolist():
        if current < previous - tolerance:
            # The strong rule: a column's pull seldom grows faster than lambda falls.
            start_ahead(pull, 2 * current - previous, beta, earlier_beta, working)
            earlier_intercepts, intercepts = intercepts, 2 * intercepts - earlier_intercepts
            missed = True
            while missed:
                (columns,) = working.nonzero()
                part = beta[columns]
                family.minimise(z, columns, part, intercepts, error, n * current, n * tolerance)
                beta[columns] = part
                missed = admit_missed(z, error, current + tolerance, pull, working)
            previous = current
        yield intercepts, beta
