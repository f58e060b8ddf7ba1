import pytest


@pytest.fixture(params=["train", "external"])
def gastric(request, from_r):
    """One of the two gastric cohorts: its name, times, events, and all its columns as arrays."""
    rows = from_r("survival/in_survival_predictions.csv").merge(from_r("survival/in_gastric_survival.csv"))
    rows = rows[rows["set"] == request.param]
    columns = {name: rows[name].to_numpy() for name in rows}
    return request.param, rows["time"].to_numpy(float), rows["event"].to_numpy(float), columns
