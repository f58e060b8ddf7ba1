"""A skewed marker in another unit has shifted, and another sample of the same patients has not."""

from types import SimpleNamespace

import numpy as np
import pytest

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.study.apply.shift import shift_table

MARKERS = {
    "skewed": lambda rng, n: rng.lognormal(2, 1.6, n),
    "often zero": lambda rng, n: rng.lognormal(2, 1.2, n) * (rng.random(n) < 0.6),
    "normal": lambda rng, n: rng.normal(60, 10, n).round(),
}


def shift(then, now, *, older):
    item = Input(name="marker").ranging_over(then).summarising(then)
    if older:
        item = item.model_copy(update={"summary": item.summary.model_copy(update={"quartiles": None})})
    predictor = SimpleNamespace(inputs=[item], models={}, rad_scores=(), patients=len(then))
    return shift_table(predictor, {"marker": now}, {"marker": now}).iloc[0]


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("kind", MARKERS)
def test_a_change_of_unit_is_marked_and_chance_is_not(kind, older):
    rng, draw = np.random.default_rng(0), MARKERS[kind]
    changed = [shift(draw(rng, 200), draw(rng, 100) / 40, older=older) for _ in range(20)]
    assert all(row["marked"] for row in changed)
    assert np.median([row["ratio"] for row in changed]) == pytest.approx(1 / 40, rel=0.3)
    assert sum(shift(draw(rng, 200), draw(rng, 50), older=older)["marked"] for _ in range(100)) <= 2
