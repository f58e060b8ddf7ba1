import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS, feature_names, metric, risks, signal_cohort
from drawing import drawing_only

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.predictor import load


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    table = signal_cohort()
    table.loc[::17, "Age"] = np.nan
    table.to_csv(folder / "cohort.csv", index=False)
    with drawing_only("lasso-path"):
        results = train(folder / "cohort.csv", outcome="LN", recipe=FEW_FOLDS, output=folder / "out", jobs=1)
    return folder, table, results


def test_train_writes_its_files(run):
    out = run[0] / "out"
    for name in ["report.html", "nomogram.pdf", "recipe.yaml", "inputs-template.csv"]:
        assert (out / name).stat().st_size
    assert list(pd.read_csv(out / "tables/metrics.csv")) == ["model", "set", "metric", "value", "lower", "upper"]
    assert list(pd.read_csv(out / "tables/predictions.csv")) == ["ID", "set", "model", "outcome", "risk", "fold"]


def test_the_written_recipe_repeats_the_run(run):
    folder, table, results = run
    again = train(table, outcome="LN", recipe=folder / "out/recipe.yaml", jobs=1)
    assert again.predictor.fingerprint == results.predictor.fingerprint == load(folder / "out/model.zip").fingerprint


@pytest.mark.parametrize("model", ["final", "nomogram"])
def test_predict_gives_the_test_risks(run, model):
    folder, table, results = run
    predicted = predict(folder / "out/model.zip", table[table.columns[::-1]], model=model).set_index("ID")
    expected = risks(results, model)
    assert predicted["risk"][expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-12)
    assert (predicted["predicted"] == (predicted["risk"] >= results.predictor.model(model).cutoff)).all()


def test_the_printed_formula_gives_the_rad_score(run):
    folder, table, _ = run
    formula = pd.read_csv(folder / "out/tables/rad-score.csv").set_index("feature")
    expected = ((table[formula.index] - formula["mean"]) / formula["sd"]) @ formula["weight"]
    assert predict(folder / "out/model.zip", table)["rad_score"].to_numpy() == pytest.approx(expected.to_numpy())


def test_a_ready_rad_score_serves_and_is_never_imputed(run):
    folder, table, _ = run
    whole = predict(folder / "out/model.zip", table, model="nomogram")
    ready = table.filter(regex="^(?!original)").assign(rad_score=whole["rad_score"].mask(table.index == 1))
    result = predict(folder / "out/model.zip", ready)
    assert result["risk"].drop(1).to_numpy() == pytest.approx(whole["risk"].drop(1).to_numpy())
    assert result.loc[1, ["risk", "predicted"]].isna().all()
    assert result.loc[1, ["note", "model"]].tolist() == ["rad_score is missing", "nomogram"]
    assert "nomogram stands in" in result["note"][0]
    final = predict(folder / "out/model.zip", table)
    both = predict(folder / "out/model.zip", ready.assign(dense_score=final["dense_score"]))
    assert both["risk"].to_numpy() == pytest.approx(final["risk"].to_numpy())


def test_notes_tell_of_imputation_and_extrapolation(run):
    folder, table, _ = run
    patients = table.iloc[:3].copy()
    patients.loc[1, "Age"] = 110
    patients.loc[2, patients.filter(like="original").columns] = np.nan
    result = predict(folder / "out/model.zip", patients)
    assert "imputed: Age" in result["note"][0]
    assert "outside the training range: Age" in result["note"][1]
    assert result["risk"].isna().tolist() == [False, False, True]


def test_predict_refuses_what_it_cannot_use(run):
    folder, table, _ = run
    model = folder / "out/model.zip"
    scans = table.filter(regex="^(?!original)").assign(Image="a.nii.gz", Mask="b.nii.gz")
    for patients, options, message in [
        (table.drop(columns="cT"), {}, 'no column "cT"'),
        (table.drop(columns=feature_names(1)), {}, "Synthetic0"),
        (table.assign(cT="T9"), {}, 'row 1, column cT: .*"T9"'),
        (table, {"model": "forest"}, 'no model "forest"'),
        (scans, {}, "parameters are unknown"),
        (folder / "cohort.csv", {"output": folder / "cohort.csv"}, "would be overwritten"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(model, patients, **options)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.update(format_version=99), "format version 99.*Upgrade"),
        (lambda model: model["inputs"].pop(), "used but not defined"),
        (lambda model: model["models"]["nomogram"]["codings"].pop(), "do not fit its inputs"),
        (lambda model: model["rad_scores"][0].update(means="arrays/99.npy"), "arrays/99.npy is missing"),
    ],
)
def test_a_changed_model_file_is_refused(run, tmp_path, edit, message):
    with zipfile.ZipFile(run[0] / "out/model.zip") as old, zipfile.ZipFile(tmp_path / "model.zip", "w") as new:
        description = json.loads(old.read("model.json"))
        edit(description)
        for name in old.namelist():
            new.writestr(name, json.dumps(description) if name == "model.json" else old.read(name))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model.zip")


def test_a_damaged_model_file_is_refused(run, tmp_path):
    (tmp_path / "model.zip").write_bytes((run[0] / "out/model.zip").read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole model file"):
        load(tmp_path / "model.zip")


@pytest.mark.slow
def test_a_rerun_removes_its_stale_files_and_no_others(run, tmp_path):
    shutil.copytree(run[0] / "out", tmp_path, dirs_exist_ok=True)
    stale = [tmp_path / name for name in ("tables/rad-score.csv", "figures/lasso-path.png", "figures/lasso-path.pdf")]
    assert all(path.exists() for path in stale)
    (tmp_path / "tables/mine.csv").write_text("kept")
    with drawing_only("lasso-path"):
        train(run[1], outcome="LN", output=tmp_path, ignore="original_*", jobs=1)
    assert not any(path.exists() for path in stale)
    assert (tmp_path / "tables/mine.csv").read_text() == "kept"


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "radiomics_pipeline", *map(str, arguments)], capture_output=True, text=True
    )


@pytest.mark.slow
def test_exit_statuses(run, tmp_path):
    folder, table, _ = run
    model, output = folder / "out/model.zip", tmp_path / "risks.csv"
    assert command("predict", model, folder / "cohort.csv", "-o", output).returncode == 0
    released = ["ID", "rad_score", "risk", "predicted", "note", "model", "dense_score"]
    assert list(pd.read_csv(output)) == [*released, "risk_lower", "risk_upper", "withheld"]

    patients = table.copy()
    patients.loc[0, patients.filter(like="original").columns] = np.nan
    patients.to_csv(tmp_path / "patients.csv", index=False)
    partly = command("predict", model, tmp_path / "patients.csv", "-o", output)
    assert (partly.returncode, partly.stderr.strip()) == (1, "P000: dense_score is missing")

    refused = command("predict", model, tmp_path / "absent.csv", "-o", output)
    assert refused.returncode == 2
    assert "absent.csv" in refused.stderr and "Traceback" not in refused.stderr


@pytest.mark.slow
def test_real_scans_to_a_nomogram_and_back(data, tmp_path):
    tables = [data / "scans/lidc-nodules" / name for name in ("manifest.csv", "clinical.csv")]
    results = train(tables, outcome="malignant", output=tmp_path)
    assert results.tables["sets"]["patients"].sum() == 273
    assert metric(results, "final") > 0.85
    for model in ("final", "nomogram"):
        expected = risks(results, model)
        predicted = predict(tmp_path / "model.zip", tables, model=model).set_index("ID")["risk"]
        assert predicted[expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)


@pytest.mark.slow
def test_the_demo_runs_and_says_that_it_is_synthetic(tmp_path):
    finished = command("demo", "-o", tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert "synthetic" in finished.stdout
    assert "synthetic" in (tmp_path / "report.html").read_text(encoding="utf-8").lower()
    assert "rad_score" in load(tmp_path / "model.zip").model("nomogram").input_names


def test_features_alone_give_scores_that_give_the_same_risk(run, tmp_path):
    folder, table, results = run
    features, clinical = table.filter(regex="^(ID|original)"), table.filter(regex="^(?!original)")
    scores = predict(folder / "out/model.zip", features, tmp_path / "scores.csv")
    assert scores["risk"].isna().all()
    assert "Hand over dense_score" in scores["note"][0]
    again = predict(results.predictor, [tmp_path / "scores.csv", clinical])
    assert again["risk"].to_numpy() == pytest.approx(predict(results.predictor, table)["risk"].to_numpy(), nan_ok=True)
    assert again["risk"].notna().mean() > 0.9
    with pytest.raises(InputError, match='no column "Age"'):
        predict(results.predictor, table.drop(columns="Age"))
