import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from radiomics_pipeline.commands.train import train


@pytest.fixture(scope="session")
def table():
    """A synthetic cohort whose names would do harm as markup, mathematics or paths."""
    rng, n = np.random.default_rng(0), 240
    signal, marker = rng.normal(size=(2, n))
    features = {f"original_glcm_Feature{k}": 1e4 + signal * (k < 3) + rng.normal(size=n) for k in range(12)}
    return pd.DataFrame({
        "ID": [f"SYNTHETIC-{k}" for k in range(n)],
        "$y^$ <b>": (rng.random(n) < expit(2 * signal + marker)).astype(int),
        "<script>alert(1)</script>": np.exp(2 + 1.5 * marker),
        "肿瘤部位": rng.choice(["胃窦", "$5 to $_", "<i>body</i>"], n),
        "original_shape_VoxelVolume": np.exp(9 + rng.normal(size=n)),
        "centre": np.repeat(["train", "../<u>$x_$</u>"], [160, 80]),
        **features,
    })  # fmt: skip


@pytest.fixture(scope="session")
def results(table):
    return train(table, outcome="$y^$ <b>", split="centre", jobs=1)
