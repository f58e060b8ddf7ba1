"""Training patients to a background that holds nobody's row."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.predictor import Coding, Input, Model, Values
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.record import Floats

MOST_GROUPS = 12
FEWEST_IN_GROUP = 5

Rows = NDArray[np.intp]


def summarise(models: Iterable[Model], inputs: Iterable[Input], values: Values, patients: Rows) -> Background | None:
    """Rows of one patient share a number in `patients`, and the first stands for all. None if they are too few."""
    rows = np.unique(patients, return_index=True)[1]
    if len(rows) < FEWEST_IN_GROUP:
        return None
    codings = {coding.input: coding for model in models for coding in model.codings}
    filled = {name: np.where(c.imputed(values[name]), c.fill, values[name])[rows] for name, c in codings.items()}
    design = design_matrix(list(codings.values()), filled, len(rows))
    design = design[:, np.ptp(design, axis=0) > 0]
    z = (design - design.mean(axis=0)) / design.std(axis=0)
    groups = _divide(z, np.arange(len(rows)), min(MOST_GROUPS, len(rows) // FEWEST_IN_GROUP))
    # A yes or no stays one, though it be given as a number.
    categories = {item.name for item in inputs if item.levels}
    categories |= {name for name, column in filled.items() if len(np.unique(column)) <= 2}
    return Background(
        values={
            name: _levels(column, groups) if name in categories else _means(column, groups, codings[name])
            for name, column in filled.items()
        },
        weights=np.array([len(group) for group in groups]) / len(rows),
    )


def _divide(z: Floats, rows: Rows, count: int) -> list[Rows]:
    """Groups of near-equal size, by cutting across the direction of greatest spread. k-means would isolate outliers."""
    if count == 1:
        return [rows]
    if z.shape[1]:
        centred = z[rows] - z[rows].mean(axis=0)
        direction = np.linalg.svd(centred, full_matrices=False)[2][0].round(9)
        # The sign and the last bits depend on the machine, and must decide nothing.
        direction *= np.sign(direction[np.abs(direction).argmax()])
        rows = rows[np.argsort((centred @ direction).round(9), kind="stable")]
    first = count // 2
    cut = len(rows) * first // count
    return [*_divide(z, rows[:cut], first), *_divide(z, rows[cut:], count - first)]


def _means(column: Floats, groups: list[Rows], coding: Coding) -> Floats:
    """On the scale that the model takes, so that one huge marker does not carry its group away."""
    means = np.array([coding.columns(column[group]).mean() for group in groups])
    return means if coding.log_offset is None else np.maximum(np.exp(means) - coding.log_offset, 0)


def _levels(column: Floats, groups: list[Rows]) -> Floats:
    """Each level goes to its share of the groups, those where it is commonest. Modes would lose every minority."""
    levels = np.unique(column)
    shares = np.array([(column[group, None] == levels).mean(axis=0) for group in groups])
    owed = shares.sum(axis=0)
    places = np.zeros(len(levels), dtype=int)
    for _ in groups:
        places[(owed - places).argmax()] += 1
    chosen = np.full(len(groups), np.nan)
    for cell in np.argsort(-shares, axis=None, kind="stable"):
        group, level = divmod(cell, len(levels))
        if places[level] and np.isnan(chosen[group]):
            chosen[group] = levels[level]
            places[level] -= 1
    return chosen
