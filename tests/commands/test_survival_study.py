"""A whole survival study from two dates, and the demo's. All patients are synthetic."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.batch import synthetic


@pytest.mark.slow
def test_a_workbooks_dates_give_months_and_reach_no_output(tmp_path):
    rng, count = np.random.default_rng(0), 80
    size = rng.integers(10, 70, count)
    days = rng.exponential(40_000 / size).round()
    surgery = pd.Timestamp("1991-01-01") + pd.to_timedelta(rng.integers(0, 700, count), "D")
    table = pd.DataFrame(
        {
            "ID": [f"S{row:02}" for row in range(count)],
            "Size": size,
            "Surgery": surgery,
            "Seen": surgery + pd.to_timedelta(np.minimum(days, 1500), "D"),
            "Status": np.where(days < 1500, "Dead", "Alive"),
        }
    )
    table.loc[0, "Seen"] = pd.NaT
    table.to_excel(tmp_path / "patients.xlsx", index=False)
    output = tmp_path / "study"
    results = train(tmp_path / "patients.xlsx", outcome="Status", time=["Seen", "Surgery"], output=output, jobs=1)

    assert results.tables["flow"].set_index("step")["patients"]["No follow-up time"] == 1
    times = results.predictions.groupby("ID")["time"].first()
    assert_allclose(times, np.minimum(days, 1500)[1:] / (365.25 / 12))
    with zipfile.ZipFile(output / "model.zip") as model:
        contents = [model.read(name) for name in model.namelist()]
    contents += [path.read_bytes() for path in output.rglob("*") if path.suffix in (".csv", ".html", ".yaml")]
    assert not any(re.search(rb"199\d-\d\d-\d\d", content) for content in contents)


def test_the_demos_survival_changes_nothing_else_in_its_cohort(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "_stomach", lambda *_, **__: (None, None))
    monkeypatch.setattr(synthetic, "save_synthetic", lambda *_: None)
    plain, survival = (
        pd.read_csv(synthetic.write_synthetic_cohort(tmp_path, survival=asked)[1]) for asked in (False, True)
    )
    pd.testing.assert_frame_equal(plain.drop(columns="LN"), survival.drop(columns=["OS (months)", "Status"]))
    assert 0.4 < (survival["Status"] == "Dead").mean() < 0.8


def two_fates():
    """The largest quarter of the tumours are fatal five times as soon."""
    rng = np.random.default_rng(0)
    size = rng.uniform(10, 90, 160)
    months = rng.uniform(1, 10, 160) * np.where(size >= 70, 1, 5) + 10 * (size < 70)
    return pd.DataFrame({"Size": size, "OS (months)": months, "Dead": 1, "Set": np.repeat(["train", "test"], 80)})


@pytest.mark.slow
def test_the_log_rank_cut_is_found_in_training_and_tested_only_in_other_patients():
    table, recipe = two_fates(), {"extends": "default", "evaluation": {"cutoff": "log-rank"}}
    results = train(table, outcome="Dead", time="OS (months)", split="Set", recipe=recipe, jobs=1)
    training = table.query("Set == 'train'")
    assert list(predict(results.predictor, training)["predicted"].astype(int)) == list(training["Size"] >= 70)
    assert list(results.tables["log-rank"].dropna()["set"]) == ["test"]


def test_the_log_rank_cut_needs_a_time():
    table = two_fates().assign(Dead=np.arange(160) % 2)
    with pytest.raises(InputError, match=r"log-rank.*--time"):
        train(table, outcome="Dead", recipe={"extends": "default", "evaluation": {"cutoff": "log-rank"}}, jobs=1)
