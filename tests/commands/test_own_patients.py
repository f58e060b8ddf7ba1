"""`validate` knows the study's own patients by their values, and takes nobody else for them."""

import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from cohorts import metric, risks, signal_cohort
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import InputError, predict, train, validate
from radiomics_pipeline.commands.outputs.record_file import RECORD_FILE, find_record, write_record_file
from radiomics_pipeline.predictor import load, save
from radiomics_pipeline.predictor.known import Bounds
from radiomics_pipeline.report.answer import headline, opening

QUICK = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}


def fit(table, **options):
    return train(table, outcome="LN", recipe=QUICK | {"evaluation": {"bootstraps": 100}}, jobs=1, **options)


def run(model, table, **options):
    return validate(model, table, outcome="LN", jobs=1, **options)


def renumbered(*tables):
    table = pd.concat(tables).sample(frac=1, random_state=0).iloc[:, ::-1]
    return table.assign(ID=[f"N{number}" for number in range(len(table))])


@pytest.fixture(scope="module")
def study():
    table = signal_cohort(features=6)
    results = fit(table)
    tested = table["ID"].isin(risks(results, "final", "test").index)
    return SimpleNamespace(results=results, model=results.predictor, own=table[~tested], tested=table[tested])


@pytest.fixture
def others():
    return signal_cohort(1, 150, features=6)


def test_the_training_patients_alone_are_refused(study):
    with pytest.raises(InputError, match=f"{len(study.own)} have the values of patients who trained"):
        run(study.model, renumbered(study.own))


@pytest.mark.parametrize(
    "disguise",
    [lambda t: t.assign(Ward=1), lambda t: t.round(2), lambda t: t.assign(Age=t["Age"] + 1)],
    ids=["added", "rounded", "corrected"],
)
def test_a_few_own_patients_are_left_out_and_counted(study, others, disguise):
    results = run(study.model, disguise(renumbered(study.own[:7], study.tested[:3], others)), extrapolate=True)
    flow = results.tables["flow"].set_index("step")["patients"].to_dict()
    assert flow == {"In the tables": 160, "Trained the model": 7, "Held out in the study": 3, "Analysed": 150}
    assert results.test_sets == ("external",)


def test_other_patients_with_the_same_ids_are_external(study, others):
    assert set(others["ID"]) & set(study.own["ID"])
    results = run(study.model, others, extrapolate=True)
    assert len(risks(results, "final", "external")) == len(others)
    auc = results.tables["transport"].set_index("metric").loc["auc"]
    assert auc["stored"] == pytest.approx(metric(study.results, "final", "auc", "test"))
    assert auc["change"] == pytest.approx(roc_auc_score(others["LN"], risks(results, "final", "external")) - auc.stored)


def test_held_out_patients_are_named_so(study):
    results = run(study.model, renumbered(study.own, study.tested), extrapolate=True)
    assert metric(results, "final", "auc", "held-out") == pytest.approx(metric(study.results, "final", "auc", "test"))
    assert headline(results).startswith("This is not an external validation")


def test_the_record_is_found_beside_its_own_model_only(study, others, tmp_path):
    path, table = tmp_path / "model.zip", renumbered(study.own[:30], others)
    save(study.model, path)
    assert "could not be checked" in opening(run(path, table))[0][0]
    write_record_file(find_record(study.model, None), tmp_path / RECORD_FILE)
    assert run(path, table).validated.trained == 30
    assert study.own["ID"].iloc[0].encode() not in (tmp_path / RECORD_FILE).read_bytes()
    save(study.model.model_copy(update={"events": 1}), path)
    assert find_record(load(path), path) is None
    (tmp_path / RECORD_FILE).write_bytes(b"PK damaged")
    assert find_record(study.model, path) is None


def test_a_model_that_fails_here_is_said_to(study, others):
    shuffled = others.assign(LN=np.random.default_rng(0).permutation(others["LN"]))
    assert headline(run(study.model, shuffled)).startswith("The model did not travel")
    older = run(study.model.model_copy(update={"performance": None}), others)
    assert headline(older).startswith("The model ranks patients better than chance here (AUC")
    assert opening(older)[1].header == ["Measure", "Here"]


@pytest.mark.slow
@pytest.mark.parametrize("count", [10, 150])
def test_figures_are_given_with_and_without_patients_outside_the_range(study, others, count):
    known = study.model.known.model_copy(update={"bounds": {"Age": Bounds(high=100)}})
    model = study.model.model_copy(update={"known": known})
    others.loc[: count - 1, "Age"] = 101 + np.arange(count) % 9
    withheld = predict(model, others, jobs=1)["risk"].isna()
    assert withheld[:count].all()
    results, everyone = run(model, others), run(model, others, extrapolate=True)
    assert results.validated.outside == withheld.sum()
    assert len(risks(results, "final", "external")) == (150 if withheld.all() else 150 - withheld.sum())
    found = results.tables["range-metrics"].query("metric == 'auc'").set_index("selection")["value"]
    assert found["all"] == pytest.approx(roc_auc_score(others["LN"], risks(everyone, "final", "external")))


def coarse(seed, columns, patients=300):
    rng = np.random.default_rng(seed)
    if columns == "age, sex, stage":
        table = pd.DataFrame({"Age": rng.normal(62, 10, patients).round(), "Sex": rng.choice(["F", "M"], patients)})
    else:
        table = pd.DataFrame({f"Sign{k}": rng.choice(["no", "yes"], patients, p=[0.7, 0.3]) for k in range(7)})
    stage = rng.integers(1, 5, patients)
    return table.assign(ID=range(patients), cT=[f"T{s}" for s in stage], LN=rng.binomial(1, stage / 5))


@pytest.mark.slow
@pytest.mark.parametrize("columns", ["age, sex, stage", "categories"])
def test_coarse_tables_are_judged_against_chance(columns):
    model = fit(coarse(0, columns), split="none").predictor
    assert [run(model, coarse(seed, columns)).validated.trained for seed in range(1, 6)] == [0] * 5
    with pytest.raises(InputError, match="trained the model"):
        run(model, renumbered(coarse(0, columns)))
    mixed, alone = (run(model, t) for t in (renumbered(coarse(0, columns), coarse(1, columns)), coarse(1, columns)))
    assert mixed.validated.trained == 300
    assert metric(mixed, "final", "auc", "external") == pytest.approx(metric(alone, "final", "auc", "external"))


@pytest.mark.slow
def test_the_files_of_a_study_and_of_its_recalibration(others, tmp_path):
    table = signal_cohort(features=6)
    fit(table, split="none", output=tmp_path / "study")
    assert all(n.endswith((".json", ".npy")) for n in zipfile.ZipFile(tmp_path / "study/model.zip").namelist())
    shutil.move(tmp_path / "study", tmp_path / "moved")
    results = run(tmp_path / "moved/model.zip", renumbered(table, others), recalibrate=True, output=tmp_path / "v")
    assert "calibration_slope" not in results.recalibrated.performance[results.predictor.final].metrics
    assert (tmp_path / "v/nomogram-recalibrated.pdf").read_bytes().startswith(b"%PDF")
    assert "How the model travelled" in (tmp_path / "v/report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="trained the model"):
        run(tmp_path / "v/model-recalibrated.zip", table)


@pytest.mark.slow
def test_scans_that_two_hospitals_outlined_differently(data):
    def table(name):
        read = pd.read_csv(data / f"tables/lung-six-centres/{name}.csv.gz").dropna(subset=["id", "surv2yr"])
        return read.filter(regex="^id$|surv2yr|ImageHash|^original_(shape|first)").rename(columns={"surv2yr": "LN"})

    own, sharing, other = map(table, ["Moffitt", "M-SPORE", "Radboud"])
    model = fit(own, split="none").predictor
    # The image's hash shows 23 of them, and the values show one more.
    assert run(model, sharing).validated.trained == 24
    assert run(model, other).validated.trained == 0


def test_the_final_model_is_judged_without_the_nomograms_inputs(study, others):
    nomogram = study.model.models["nomogram"]
    (age,) = (coding for coding in nomogram.codings if coding.input == "Age")
    part = nomogram.part.model_copy(update={"weights": np.array([0.02]), "intercept": -1.0})
    final = nomogram.model_copy(update={"codings": (age,), "part": part, "covariance": None})
    changes = {"models": {"nomogram": nomogram, "logistic": final}, "final": "logistic", "performance": None}
    results = run(study.model.model_copy(update=changes), others[["ID", "LN", "Age"]], extrapolate=True)
    assert metric(results, "final", "auc", "external") == pytest.approx(roc_auc_score(others["LN"], others["Age"]))
