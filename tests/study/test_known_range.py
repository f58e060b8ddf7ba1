"""A patient far outside what a model knows gets no risk, and the ordinary patient most like them gets one."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import extract, predict, train
from radiomics_pipeline.batch.synthetic import save_synthetic
from radiomics_pipeline.learn.limits import limits_of
from radiomics_pipeline.predictor import Input, load, save
from radiomics_pipeline.predictor.points import nomogram_of
from radiomics_pipeline.study.known.outlines import ScanFacts, _phases
from radiomics_pipeline.study.known.reasons import unlike_training

VOLUME, MEAN = "original_shape_VoxelVolume", "original_firstorder_Mean"
TEXTURES = [f"original_glcm_Texture{number}" for number in range(30)]
TYPED = {"Age": 60, "Albumin": 40, "CA19-9": 20, "Hb": 125}


def patients(count, seed):
    rng, events = np.random.default_rng(seed), np.arange(count) % 2
    columns = {
        "ID": [f"P{row}" for row in range(count)],
        "LN": events,
        "Age": rng.integers(40, 85, count),
        "Albumin": rng.normal(41 - 3 * events, 4).round(1),
        "CA19-9": rng.lognormal(3 + events, 1).round(1),
        "Hb": rng.normal(125, 15, count).round(),
        VOLUME: rng.uniform(1000, 10_000, count),
        MEAN: rng.normal(70, 12, count),
    }
    textures = {name: rng.normal(5, 1, count) for name in TEXTURES}
    textures[TEXTURES[0]] += 1.5 * events
    return pd.DataFrame(columns | textures)


@pytest.fixture(scope="module")
def study():
    table = patients(100, 0).assign(Set=["train"] * 70 + ["test"] * 30)
    table.loc[99, VOLUME] = 141_000
    return train(table, outcome="LN", split="Set", jobs=1)


def one(predictor, changes, **options):
    usual = {"ID": "new", **TYPED, VOLUME: 5000, MEAN: 70} | dict.fromkeys(TEXTURES, 5.0)
    return predict(predictor, pd.DataFrame([usual | changes]), **options).iloc[0]


@pytest.mark.parametrize(
    ("far", "near", "reason"),
    [
        ({VOLUME: 141_000}, {VOLUME: 20_000}, "the outline holds 141 mL, and the model's largest was 9."),
        ({VOLUME: 20}, {VOLUME: 500}, "holds 0.02 mL, and the model's smallest was 1."),
        ({MEAN: -100}, {MEAN: 20}, "mean intensity of -100"),
        ({MEAN: 400}, {MEAN: 140}, "mean intensity of 400"),
        (dict.fromkeys(TEXTURES[5:25], 12.0), dict.fromkeys(TEXTURES[5:8], 12.0), "20 are far from the model's range"),
        ({"Age": 12}, {"Age": 19}, "Age is 12"),
        ({"Albumin": 4.0}, {"Albumin": 22}, "Albumin is 4"),
        (dict.fromkeys(TYPED), {"Albumin": None, "Hb": None, "CA19-9": 12_000}, "needs at least 2 of its 5 values"),
    ],
)
def test_only_the_far_patient_is_withheld(study, far, near, reason):
    withheld = one(study.predictor, far)
    assert np.isnan(withheld["risk"])
    assert reason in withheld["note"]
    assert 0 < one(study.predictor, near)["risk"] < 1


def test_extrapolating_gives_the_risk_of_a_model_without_a_range_and_the_reason(study):
    risk = one(study.predictor.model_copy(update={"known": None}), {VOLUME: 141_000})["risk"]
    scored = one(study.predictor, {VOLUME: 141_000}, extrapolate=True)
    assert scored["risk"] == risk
    assert "141 mL" in scored["note"]


def test_a_value_that_the_user_vouches_for_is_scored(study):
    assert 0 < one(study.predictor, {"Age": 12}, missing=["Age!=12"])["risk"] < 1


def test_features_that_the_model_does_not_weigh_are_judged_but_not_demanded(study):
    predictor = study.predictor
    needed = [item.name for item in predictor.sources(predictor.model("nomogram").input_names)]
    assert VOLUME not in needed
    assert "141 mL" in one(predictor, {VOLUME: 141_000}, model="nomogram")["note"]
    assert predict(predictor, patients(5, 1)[["ID", *needed]], model="nomogram")["risk"].notna().all()


def test_a_bad_cell_in_such_a_feature_hides_no_other_patient(study):
    table = patients(3, 1).drop(columns="LN").assign(**{VOLUME: ["failed", "141000", "5000"]})
    assert predict(study.predictor, table, model="nomogram")["risk"].isna().tolist() == [False, True, False]


def test_like_patients_are_scored(study):
    assert predict(study.predictor, patients(500, 1).drop(columns="LN"))["risk"].isna().mean() <= 0.02


def test_the_study_counts_a_far_test_patient_and_says_so(study):
    assert study.predictor.performance[study.predictor.final].patients == 30
    assert any("no risk to 1 of 30 patients" in note and "141 mL" in note for note in study.notes)


def test_the_range_is_saved_and_leaves_the_fingerprint(study, tmp_path):
    save(study.predictor, tmp_path / "model.zip")
    opened = load(tmp_path / "model.zip")
    assert opened.known.model_dump_json() == study.predictor.known.model_dump_json()
    assert opened.fingerprint == opened.model_copy(update={"known": None}).fingerprint


def test_another_contrast_phase_is_withheld_and_an_unstated_one_is_not(study):
    known = study.predictor.known
    outlines = {"": known.outlines[""].model_copy(update={"phases": ("venous",)})}
    predictor = study.predictor.model_copy(update={"known": known.model_copy(update={"outlines": outlines})})
    facts = pd.DataFrame({"ID": list("abc"), "region": "", "phase": ["venous", "arterial", ""]})
    found = unlike_training(predictor, "final", {}, {}, ScanFacts(facts, list("abc")))
    assert list(found) == [1]
    assert "arterial phase, and the model's were venous" in found[1]


def test_a_small_cohort_does_not_call_a_rare_grade_or_a_raised_test_impossible():
    columns = np.column_stack([np.repeat([4, 5], [5, 45]), np.linspace(10, 30, 50)])
    limits = limits_of([Input(name="Texture"), Input(name="GGT")], columns)
    held = limits.changed({"Texture": np.array([1.0, -1]), "GGT": np.array([90.0, 900])})
    assert [np.isnan(values).tolist() for values in held.values()] == [[False, True], [False, True]]


def scan(folder, name, *, radius=7.0, density=70, thickness=1.5, single=False):
    spacing = np.array([thickness, 1.5, 1.5])
    offsets = (np.indices((21, 21, 21)).T - 10) * spacing
    inside = radius >= np.linalg.norm(offsets, axis=-1).T
    image = np.random.default_rng(int(1000 * radius)).normal(0, 20, inside.shape) + density * inside
    if single:
        inside[np.arange(21) != 10] = False
    paths = {column: folder / f"{name}-{column}.nii" for column in ("Image", "Mask")}
    save_synthetic(image.astype(np.int16), tuple(spacing), paths["Image"])
    save_synthetic(inside.astype(np.uint8), tuple(spacing), paths["Mask"])
    return {"ID": name, **{column: str(path) for column, path in paths.items()}}


@pytest.mark.slow
def test_scans_are_judged_by_a_model_that_was_trained_on_their_table(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        scan(tmp_path, f"P{row}", radius=rng.uniform(5, 8) + row % 2, density=rng.normal(60 + 15 * (row % 2), 8))
        | {"LN": row % 2}
        for row in range(50)
    ]
    extract(pd.DataFrame(rows), tmp_path / "features.csv", params="ct-107", jobs=1)
    predictor = train(tmp_path / "features.csv", outcome="LN", split="none", jobs=1).predictor
    faults = {"usual": {}, "fat": {"density": -100}, "single": {"single": True}, "thick": {"thickness": 6}}
    new = pd.DataFrame([scan(tmp_path, name, **fault) for name, fault in faults.items()])
    risks = predict(predictor, new, jobs=1).set_index("ID")
    assert list(risks.index[risks["risk"].notna()]) == ["usual"]
    assert "HU, as fat does" in risks["note"]["fat"]
    assert "lies on a single slice" in risks["note"]["single"]
    assert "slices of 6 mm, and the model's thickest were 1.5 mm" in risks["note"]["thick"]


@pytest.fixture(scope="module")
def staged():
    table = patients(100, 0)[["ID", "LN", "Age"]].assign(Set=["train"] * 70 + ["test"] * 30)
    table["cT"] = np.where(np.arange(100) % 4 == 1, "T3", np.where(np.arange(100) % 3, "T2", "T1"))
    table["Neutrophils (%)"] = np.linspace(45, 90, 100).round(1)
    table["Prothrombin activity (%)"] = np.random.default_rng(0).uniform(70, 99, 100).round(1)
    table.loc[99, "cT"] = "T4"
    return train(table, outcome="LN", split="Set", jobs=1).predictor


@pytest.mark.parametrize(
    ("far", "near", "reason"),
    [
        ({"cT": "T4"}, {"cT": "T3"}, "cT is T4, which none of the model's patients had"),
        ({"Neutrophils (%)": 104}, {"Neutrophils (%)": 98, "Prothrombin activity (%)": 104}, "(%) is 104"),
    ],
)
def test_a_stage_that_only_a_test_patient_had_and_a_share_over_100_get_no_risk(staged, far, near, reason):
    usual = {"Age": 60, "cT": "T2", "Neutrophils (%)": 60, "Prothrombin activity (%)": 90}
    risks = predict(staged, pd.DataFrame([usual | far, usual | near]))
    assert list(risks["withheld"]) == ["unlike-training", ""]
    assert reason in risks["note"][0]


@pytest.mark.parametrize(
    ("stated", "known"),
    [
        (["venous"] * 12 + [""] * 8, ("venous",)),
        (["venous"] * 19 + ["arterial"], ("venous",)),
        (["venous"] * 12 + ["arterial"] * 8, ("arterial", "venous")),
        (["venous"] * 4 + ["enhanced"] * 16, ("enhanced", "venous")),
        (["venous"] * 4 + [""] * 16, ()),
    ],
)
def test_a_model_knows_the_phases_that_most_of_its_scans_state(stated, known):
    assert _phases(stated) == known


def test_a_stage_that_gets_no_risk_has_no_points(staged):
    assert [value for name, value, _ in nomogram_of(staged, "final").table() if name == "cT"] == ["T1", "T2", "T3"]
