import json

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def from_r(data):
    """Reads one of the R reference files, by name."""

    def read(name):
        path = data / "r-reference" / name
        if path.suffix == ".json":
            return json.loads(path.read_text(encoding="utf-8"))
        return pd.read_csv(path)

    return read
