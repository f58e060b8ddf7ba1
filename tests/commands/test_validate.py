"""A saved model on a new cohort, against R, `predict` and plain arithmetic."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import metric, risks, signal_cohort
from scans.phantom import IMAGE, MASK
from scans.phantom import save as save_scan
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from radiomics_pipeline import InputError, predict, train, validate
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import OutcomeLabels, load, save
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, SoftVote

QUICK = "design: {folds: 2}\nrad_score: {cross_fit_folds: 2, lasso_folds: 3}\n"


def fit(folder, table, settings, **options):
    (folder / "recipe.yaml").write_text(QUICK + settings)
    return train(table, outcome="LN", recipe=folder / "recipe.yaml", split="none", jobs=1, **options).predictor


def clinical(seed, patients=200):
    return signal_cohort(seed, patients, features=3)[["ID", "LN", "Age", "Sex", "cT"]].copy()


def run(model, table, **options):
    return validate(model, table, outcome="LN", jobs=1, **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    table = signal_cohort(features=6)
    table.loc[::10, "Age"] = np.nan
    settings = "evaluation: {bootstraps: 100, subgroups: {early: {column: cT, values: [T1, T2]}}}"
    return fit(tmp_path_factory.mktemp("model"), table, "extends: default\n" + settings)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    learners = "{use: [logistic, random-forest], options: {random-forest: {n_estimators: 10}}, ensembles: [stacking]}"
    settings = f"learners: {learners}\nfinal: stacking\nevaluation: {{bootstraps: 100}}"
    return fit(tmp_path_factory.mktemp("stack"), clinical(0), settings)


@pytest.fixture
def new():
    return signal_cohort(1, 150, features=6)


def test_the_figures_and_the_update_are_those_of_r(data):
    expected = json.loads((data / "r-reference/calibration.json").read_text())["external"]
    table = pd.read_csv(data / "r-reference/in_gastric_lnm.csv")
    own, external = (table[table["set"] == name].drop(columns="set") for name in ("train", "external"))
    predictor = train(own, outcome="lnm", split="none", jobs=1).predictor
    results = validate(predictor, external, outcome="lnm", recalibrate=True, jobs=1)
    found = results.metrics.query("model == 'nomogram' and set == 'external'").set_index("metric")
    auc = [*expected["roc_full"]["ci95"], expected["roc_full"]["auc"]]
    assert list(found.loc["auc", ["lower", "upper", "value"]]) == pytest.approx(auc, abs=1e-8)
    assert list(found["value"][["brier", "calibration_slope", "calibration_intercept"]]) == pytest.approx(
        [expected["val_prob"]["Brier"], expected["val_prob"]["Slope"], expected["calibration_in_the_large"]], abs=1e-7
    )
    update = results.tables["recalibration"].set_index("model").loc["nomogram", ["intercept", "slope"]]
    assert list(update) == pytest.approx(expected["glm_intercept_slope"], abs=1e-7)


def test_risks_are_those_of_predict_and_every_patient_is_counted(model, new):
    new.loc[:2, "LN"] = np.nan
    new.loc[5, new.columns.str.startswith("original")] = np.nan
    tables = [new.drop(columns="Age"), new[["ID", "Age"]][:-4]]
    results = run(model, tables)
    assert results.tables["flow"]["patients"].tolist() == [150, 4, 1, 3, 142]
    for name in ("final", "nomogram"):
        found = risks(results, name, "external")
        assert found.equals(predict(model, tables, model=name, jobs=1).set_index("ID")["risk"][found.index])
        y = new.set_index("ID")["LN"][found.index]
        assert metric(results, name, "auc", "external") == pytest.approx(roc_auc_score(y, found))


def test_net_benefit_at_the_stored_cutoff(model, new):
    results, cutoff = run(model, new), model.model("final").cutoff
    worth = np.where(new["LN"], 1, -cutoff / (1 - cutoff))
    benefit = (worth * (risks(results, "final", "external").to_numpy() >= cutoff)).mean()
    rows = results.tables["net-benefit-at-cutoff"].query(f"model == '{model.final}'")
    assert list(rows["value"]) == pytest.approx([benefit, benefit - worth.mean()])
    assert (rows["lower"] < rows["value"]).all()


def test_subgroups_come_from_the_recipe_and_from_columns(model, new):
    results = run(model, [new[:70], new[70:]], subgroup=["source", "sex"])
    found = results.tables["subgroups"].query("metric == 'auc'").set_index("subgroup")["value"]
    members = {"early": new["cT"] <= "T2", "source = table 1": new.index < 70, "Sex = Male": new["Sex"] == "Male"}
    risk = risks(results, "final", "external").to_numpy()
    assert len(found) == 5
    for name, rows in members.items():
        assert found[name] == pytest.approx(roc_auc_score(new["LN"][rows], risk[rows]))
    with pytest.raises(InputError, match=r"Age has \d+ different values"):
        run(model, new, subgroup="Age")


def test_the_shift_is_measured_against_training(model, new):
    old = signal_cohort(features=6)
    ages, new["Age"] = old["Age"].drop(index=range(0, 200, 10)), new["Age"] + 20
    shift = run(model, new).tables["shift"].set_index(["input", "level"])
    age = shift.loc["Age", ""]
    assert age["shift"] == pytest.approx((new["Age"].mean() - ages.mean()) / ages.std())
    assert (age["training_missing"], age["missing"]) == (0.1, 0)
    assert age["outside_range"] == pytest.approx((new["Age"] > ages.max()).mean())
    assert list(shift.loc[("cT", "T2"), ["training_mean", "mean"]]) == [(t["cT"] == "T2").mean() for t in (old, new)]
    assert list(shift.index[shift["marked"]]) == [("Age", "")]
    assert "score" in set(shift["role"])


def coded(model, trained):
    return model.model_copy(update={"outcome": OutcomeLabels(name="LN", positive=trained[0], negative=trained[1])})


@pytest.mark.parametrize(
    ("trained", "here"),
    [
        (("2", "1"), ("2", "1")),
        (("1", "0"), ("Yes", "no")),
        (("0", "1"), ("0", "1")),
        (("spread", "none"), ("Spread", "clear")),
        (("N1, N2", "N0"), ("N2", "N0")),
    ],
)
def test_the_stored_event_serves(model, new, trained, here):
    results = run(coded(model, trained), new.assign(LN=np.where(new["LN"], *here)))
    assert results.predictions.query("model == 'final'")["outcome"].tolist() == new["LN"].tolist()


@pytest.mark.parametrize(
    ("trained", "here"),
    [
        (("1", "0"), ("2", "1")),
        (("2", "1"), ("1", "0")),
        (("0", "1"), ("yes", "no")),
        (("N1", "N0"), ("N2", "N1")),
        (("a", "b"), ("c", "b")),
    ],
)
def test_a_coding_that_could_be_reversed_is_refused(model, new, trained, here):
    table = new.assign(LN=np.where(new["LN"], *here))
    with pytest.raises(InputError, match="Say with --positive which value is that event here"):
        run(coded(model, trained), table)
    assert run(coded(model, trained), table, positive=here[0]).tables["sets"]["events"].item() == new["LN"].sum()


def test_one_outcome_or_few_events(model, new):
    with pytest.raises(InputError, match=r'holds "0" only\. Validation needs patients with the event and without'):
        run(model, new.assign(LN=0))
    few = pd.concat([new[new["LN"] == 0][:8], new[new["LN"] == 1][:1]])
    with pytest.raises(InputError, match="all have the same outcome"):
        run(model, [few.drop(columns="Age"), few[["ID", "Age"]][:-1]])
    with pytest.raises(InputError, match="the rarer outcome has 1"):
        run(model, few, recalibrate=True)
    assert run(model, few).tables["sets"]["events"].item() == 1


def test_repeated_rows_do_not_narrow_the_interval(model, new):
    twice = pd.concat([new, new]).rename(columns={"ID": "person"})
    once, both = (r.metrics.iloc[0] for r in (run(model, new), run(model, twice, patient="person")))
    assert both["lower"] == pytest.approx(once["lower"], abs=1e-3)


def kinds(stack):
    part = stack.model("final").part
    forest = part.members["random-forest"]
    assert isinstance(forest, Calibrated)
    for one in [
        part,
        forest,
        forest.part,
        SoftVote(members=part.members),
        HardVote(members=part.members, threshold=0.5),
    ]:
        final = stack.model("final").model_copy(update={"part": one})
        yield stack.model_copy(update={"models": stack.models | {stack.final: final}})


def test_every_kind_of_model_is_recalibrated(stack, tmp_path):
    table = clinical(2, 300)
    table.loc[::3, "LN"] = 0
    for predictor in kinds(stack):
        save(run(predictor, table, recalibrate=True).recalibrated, tmp_path / "new.zip")
        update = load(tmp_path / "new.zip")
        again = run(update, table, recalibrate=True)
        assert list(again.tables["recalibration"]["slope"]) == pytest.approx([1, 1], abs=1e-6)
        for name in ("final", "nomogram"):
            before, after = (predict(one, table, model=name, jobs=1) for one in (predictor, update))
            assert after["predicted"].equals(before["predicted"])
            refit = sm.Logit(table["LN"], sm.add_constant(logit(after["risk"]))).fit(disp=0)
            assert list(refit.params) == pytest.approx([0, 1], abs=1e-6)
        values = {"Age": np.array([50.0, 70]), "Sex": np.array([0.0, 1]), "cT": np.array([0.0, 3])}
        assert explain(update, "final", values, 2).risk == pytest.approx(update.model("final").risk(values, 2))


def test_the_update_is_cross_validated(model, new):
    results = run(model, new, recalibrate=True)
    rows = results.tables["recalibration-predictions"].query("model == 'nomogram'")
    x = sm.add_constant(logit(risks(results, "nomogram", "external").to_numpy()))
    held = (rows["fold"] == 3).to_numpy()
    assert list(rows["risk"][held]) == pytest.approx(
        expit(x[held] @ sm.Logit(new["LN"][~held], x[~held]).fit(disp=0).params)
    )
    found = results.tables["recalibration-metrics"].query("model == 'nomogram' and metric == 'brier'")["value"].item()
    assert found == pytest.approx(brier_score_loss(rows["outcome"], rows["risk"]))


def test_risks_that_run_backwards_are_not_turned_round(model, new):
    new["LN"] = 1 - new["LN"]
    update = run(model, new, recalibrate=True).recalibrated
    assert list(predict(update, new, jobs=1)["risk"]) == pytest.approx([new["LN"].mean()] * len(new))


def test_a_harmonised_model_at_a_new_site(tmp_path, new):
    table = signal_cohort(features=6).assign(centre=["A", "B"] * 100)
    predictor = fit(tmp_path, table, "combat: {new_sites: estimate}", site="centre")
    assert predictor.harmoniser
    new["centre"] = "C"
    found = risks(run(predictor, new, subgroup="centre"), "final", "external")
    assert list(found) == list(predict(predictor, new, jobs=1)["risk"])


def test_nothing_of_a_training_run_or_of_the_inputs_is_overwritten(model, new, tmp_path):
    save(model, tmp_path / "model.zip")
    (tmp_path / ".outputs").write_text("report.html\nmodel.zip")
    with pytest.raises(InputError, match="holds a training run"):
        run(tmp_path / "model.zip", new, output=tmp_path)
    with pytest.raises(InputError, match="is a file"):
        run(tmp_path / "model.zip", new, output=tmp_path / "model.zip")
    (tmp_path / ".outputs").write_text("model-recalibrated.zip")
    with pytest.raises(InputError, match="is an input"):
        run((tmp_path / "model.zip").rename(tmp_path / "model-recalibrated.zip"), new, output=tmp_path)
    assert load(tmp_path / "model-recalibrated.zip").fingerprint == model.fingerprint


@pytest.mark.slow
def test_scans_from_the_command_line(tmp_path):
    rng, rows = np.random.default_rng(0), []
    save_scan(MASK, tmp_path / "mask.nii")
    (tmp_path / "own.yaml").write_text("featureClass: {firstorder: [Mean, Variance]}")
    for number in range(90):
        image = IMAGE % 100 + rng.integers(0, 40, IMAGE.shape) + rng.integers(50) + number % 2 * 30
        save_scan(image.astype("u1"), tmp_path / f"{number}.nii")
        rows.append((f"P{number}", tmp_path / f"{number}.nii", tmp_path / "mask.nii", number % 2))
    scans = pd.DataFrame(rows, columns=["ID", "Image", "Mask", "LN"])
    save(fit(tmp_path, scans[:60], "", params=tmp_path / "own.yaml", any_units=True), tmp_path / "model.zip")
    scans[60:].to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "61.nii").unlink()
    call = ["validate", "model.zip", "new.csv", "--outcome", "LN", "-o", "out", "--recalibrate", "--jobs", "1"]
    done = subprocess.run([sys.executable, "-m", "radiomics_pipeline", *call], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"P61:" in done.stderr
    out = tmp_path / "out"
    assert pd.read_csv(out / "tables/flow.csv").to_numpy().tolist()[1:] == [["Scan failed", 1], ["Analysed", 29]]
    assert list(pd.read_csv(out / "tables/metrics.csv")) == ["model", "set", "metric", "value", "lower", "upper"]
    assert list(pd.read_csv(out / "tables/predictions.csv")) == ["ID", "set", "model", "outcome", "risk"]
    assert "Shift from training" in (out / "report.html").read_text(encoding="utf-8")
    assert "Recalibrated on 29 patients" in (out / "calculator-recalibrated.html").read_text(encoding="utf-8")
    predict(out / "model-recalibrated.zip", scans[62:64], sheets=tmp_path / "sheets", jobs=1)
    assert len(list((tmp_path / "sheets").glob("*.pdf"))) == 2
