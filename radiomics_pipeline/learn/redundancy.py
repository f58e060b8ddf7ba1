"""Finding inputs that say the same thing twice."""

from collections.abc import Collection, Sequence

import numpy as np

from radiomics_pipeline.predictor import Coding, Values
from radiomics_pipeline.predictor.record import Floats

# A column restates a stage if the stage removes this share of the errors made in guessing it (Goodman and Kruskal's
# lambda). It is under 1, as two columns typed by hand differ in a few cells.
_RESTATED = 0.95
# Fewer patients than this for each level can agree by chance.
_FEWEST_PER_LEVEL = 4
# The finer column stays if it is filled for this share of the patients who have the other.
_FILLED = 0.9
_OPPOSED_CORRELATION = -0.8


def restated_stages(codings: Sequence[Coding], stages: Collection[str], values: Values) -> dict[str, str]:
    """Return the inputs to leave out because another states the same stage, each with the one that stays."""
    names, left_out = [coding.input for coding in codings], dict[str, str]()
    for fine in (name for name in names if name in stages):
        for other in names:
            if other == fine or {fine, other} & left_out.keys() or not _restates(values[other], values[fine]):
                continue
            filled = np.mean(~np.isnan(values[fine][~np.isnan(values[other])])) >= _FILLED
            if filled:
                left_out[other] = fine
            elif other in stages:
                left_out[fine] = other
    return left_out


def _restates(other: Floats, stage: Floats) -> bool:
    """Whether `other` is the stage itself, or the stage with neighbouring levels joined."""
    both = ~np.isnan(other) & ~np.isnan(stage)
    levels, rows = np.unique(stage[both], return_inverse=True)
    kinds, columns = np.unique(other[both], return_inverse=True)
    if not 2 <= len(kinds) <= len(levels) <= both.sum() / _FEWEST_PER_LEVEL:
        return False
    counts = np.zeros((len(levels), len(kinds)))
    np.add.at(counts, (rows, columns), 1)
    errors, blind_errors = both.sum() - counts.max(axis=1).sum(), both.sum() - counts.sum(axis=0).max()
    changes = np.count_nonzero(np.diff(counts.argmax(axis=1)))
    return bool(errors <= (1 - _RESTATED) * blind_errors and changes == len(kinds) - 1)


def opposed_pairs(effects: Floats) -> list[tuple[int, int]]:
    """Return the pairs of inputs that largely undo each other. `effects` is each one's score, as [rows, inputs]."""
    centred = effects - effects.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    opposed = centred.T @ centred < _OPPOSED_CORRELATION * np.outer(lengths, lengths)
    return [(first, second) for first, second in np.argwhere(np.triu(opposed)).tolist()]
