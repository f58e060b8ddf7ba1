"""Adding each feature's change between two regions to what was measured."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from radiomics_pipeline.features.sources.changes import ChangeColumn


def with_changes(
    features: pd.DataFrame, changes: Sequence[ChangeColumn], later: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The features, followed by their changes. `later` holds another reading to take the second region from.

    A change is a plain difference. A ratio would have no bound where a feature is near zero, and the wrong sign where
    it is negative, as many means and skewnesses are.
    """
    if not changes:
        return features
    before = features[[change.before for change in changes]].to_numpy()
    after = (features if later is None else later)[[change.after for change in changes]].to_numpy()
    with np.errstate(invalid="ignore"):
        differences = pd.DataFrame(after - before, features.index, [change.name for change in changes])
    return pd.concat([features, differences], axis=1)


def perturbed_with_changes(readings: list[pd.DataFrame], changes: Sequence[ChangeColumn]) -> list[pd.DataFrame]:
    """Each perturbation of the first region is paired with another one of the second.

    One perturbation grows or shrinks all regions alike. That would cancel in a change, and make it look more stable
    than it is between two outlines that were drawn apart. Growth goes outward and inward by turns, so steps of one and
    of two give as many pairs that agree as pairs that do not.
    """
    following = [readings[(at + 1 + at // 2 % 2) % len(readings)] for at in range(len(readings))]
    return [with_changes(reading, changes, later) for reading, later in zip(readings, following, strict=True)]
