"""Further regions and sources: each has a score and a test of its added value, and empty habitats cost nobody."""

import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS, feature_names, risks
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import InputError, inspect, predict, train, validate
from radiomics_pipeline.commands.outputs.input_template import inputs_template
from radiomics_pipeline.predictor import save
from radiomics_pipeline.predictor.origins import guess_origins
from radiomics_pipeline.report.answer import findings

QUICK = FEW_FOLDS | {"design": {"folds": 3}, "evaluation": {"bootstraps": 100}}
NAMES = feature_names(4)


def cohort(seed=0, patients=240):
    """The tumour, age and habitat 1 tell the outcome. Habitat 2 is empty in most, and all are in a few."""
    rng = np.random.default_rng(seed)
    blocks = ("", "inner2mm_", "habitat1_", "habitat2_")
    table = pd.DataFrame({block + name: rng.normal(size=patients) for block in blocks for name in NAMES})
    table = table.assign(habitat1_share=rng.uniform(size=patients), habitat1_fragments=rng.integers(1, 5, patients))
    table = table.assign(ID=[f"P{seed}-{n}" for n in range(patients)], Age=rng.integers(35, 85, patients))
    score = 0.8 * table[NAMES[0]] + 2 * table[f"habitat1_{NAMES[1]}"] + 0.03 * (table["Age"] - 60)
    table.loc[rng.uniform(size=patients) < 0.7, table.columns.str.startswith("habitat2_")] = np.nan
    table.loc[:5, table.columns.str.startswith("habitat")] = np.nan
    return table.assign(LN=(score + rng.logistic(size=patients) > 0).astype(int)), score


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table, path = cohort()[0], tmp_path_factory.mktemp("added") / "model.zip"
    results = train(table, outcome="LN", recipe=QUICK | {"blend": {}}, final="blend", jobs=1)
    save(results.predictor, path)
    return table, results, path


@pytest.mark.slow
def test_the_report_says_which_score_adds_and_which_does_not(study):
    results = study[1]
    table = results.tables["added-value"].set_index(["set", "score"])
    assert list(table.index) == [(name, score) for name in ("cv", "test") for score in ("inner2mm", "habitats")]
    assert table.loc[("test", "habitats"), "lower"] > 0 and table.loc[("cv", "habitats"), "auc_difference"] > 0.1
    assert list(table["auc_with"] - table["auc_without"]) == pytest.approx(list(table["auc_difference"]))
    said = " ".join(sentence for sentences in findings(results).values() for sentence in sentences)
    assert "The score of the habitats adds to the whole tumour's features with the clinical variables" in said
    assert "The score of the inner 2 mm rim adds nothing clear" in said


@pytest.mark.slow
def test_the_two_sides_are_the_blends_of_studies_without_the_other_columns(study):
    table, results, _ = study
    row = results.tables["added-value"].set_index(["set", "score"]).loc["test", "habitats"]
    for column, ignored in [("auc_with", ["inner*"]), ("auc_without", ["inner*", "habitat*"])]:
        other = train(table, outcome="LN", recipe=QUICK | {"blend": {}}, ignore=ignored, jobs=1)
        risk = risks(other, "blend")
        assert row[column] == pytest.approx(roc_auc_score(table.set_index("ID")["LN"][risk.index], risk))
    assert "added-value" not in other.tables and not other.fitted.fit.additions.blends


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ordered", "survival"])
def test_other_outcomes_and_recipes_without_a_blend_are_tested_too(kind):
    (table, score), rng = cohort(), np.random.default_rng(1)
    if kind == "ordered":
        levels = np.digitize(score + rng.logistic(size=len(table)), [-1, 1])
        table, options = table.assign(LN=[f"N{level}" for level in levels]), {"ordered": True}
    else:
        death, contact = rng.exponential(50 * np.exp(-score)), rng.uniform(20, 110, len(table))
        table = table.assign(LN=(death <= contact).astype(int), Months=np.minimum(death, contact))
        options = {"time": "Months"}
    results = train(table, outcome="LN", recipe=QUICK | {"blend": None, "final": "nomogram"}, jobs=1, **options)
    tested = results.tables["added-value"].query("set == 'test'").set_index("score")
    assert tested["p_holm"]["habitats"] < 0.05 < tested["p_holm"]["inner2mm"]


@pytest.mark.slow
def test_empty_habitats_cost_no_patient(study):
    table, results, model = study
    assert results.tables["left-out"].empty and not any("lack most" in note for note in results.notes)
    assert f"habitat2_{NAMES[0]}" in results.predictor.by_name
    found = predict(model, table).set_index("ID")
    assert found["risk"].notna().all() and "too small to measure" in found["note"].iloc[0]
    assert list(found["risk"][risks(results).index]) == pytest.approx(list(risks(results)), abs=1e-12)
    assert predict(model, table[:1])["risk"].item() == pytest.approx(found["risk"].iloc[0], abs=1e-12)
    assert validate(model, cohort(1, 80)[0], outcome="LN").tables["sets"]["patients"].item() == 80


@pytest.mark.slow
def test_they_cost_none_in_a_study_of_the_habitats_alone(tmp_path):
    table = cohort(patients=100)[0].drop(columns="Age")
    results = train(table, outcome="LN", radiomics="habitat*", recipe=QUICK, final="nomogram", jobs=1)
    save(results.predictor, tmp_path / "model.zip")
    table.loc[1, table.columns.str.contains("original")] = np.nan
    assert results.tables["left-out"].empty
    assert list(predict(tmp_path / "model.zip", table[:3])["risk"].isna()) == [False, True, False]


@pytest.mark.slow
def test_other_gaps_are_still_refused(study):
    table, _, model = study
    with pytest.raises(InputError, match=f'no column "habitat2_{NAMES[0]}"'):
        predict(model, table.drop(columns=f"habitat2_{NAMES[0]}"))
    spoilt = table[10:30].copy()
    spoilt.loc[10, NAMES], spoilt.loc[11, f"habitat1_{NAMES[1]}"] = np.nan, np.inf
    assert list(predict(model, spoilt)["risk"].isna()) == [True, True] + [False] * 18


def test_no_part_of_a_tumour_stands_for_its_volume():
    volume = "original_shape_VoxelVolume"
    names = [f"{part}{volume}" for part in ("habitat1_", "slice_", "change_pre_post_", "pre_")] + ["habitat1_share"]
    assert list(guess_origins(names).values()) == [
        ("habitats", "", None),
        ("slice", "", None),
        ("change", "pre_post", None),
        ("radiomics", "pre", "voxel"),
        ("habitats", "", None),
    ]


def embedding(ids, stem, width, seed):
    """Rounded as in a spreadsheet, and with the zeros that a rectifier leaves."""
    values = np.random.default_rng(seed).normal(size=(len(ids), width)).clip(0).round(3)
    values[:, 3] = 0
    return pd.DataFrame(values, columns=[f"{stem}{n}" for n in range(width)]).assign(ID=list(ids))


@pytest.mark.parametrize(
    ("stem", "width"), [("deep_", 16), ("emb_", 32), ("f", 64), ("", 64), ("x", 128), ("features.", 20)]
)
def test_an_embedding_is_not_clinical(stem, width, tmp_path):
    clinical = cohort(patients=40)[0][["ID", "Age", "LN"]]
    embedding(clinical["ID"], stem, width, 0).set_index("ID").to_csv(tmp_path / "e.csv")
    roles = inspect([clinical, tmp_path / "e.csv"], outcome="LN").set_index("column")["role"]
    assert list(roles.index[roles == "clinical"]) == ["Age"] and (roles == "feature").sum() == width


@pytest.mark.parametrize(("stem", "width"), [("item", 30), ("Q", 120), ("signet", 10)])
def test_a_questionnaire_is_no_embedding(stem, width):
    clinical = cohort(patients=40)[0][["ID", "LN"]]
    answers = pd.DataFrame(np.random.default_rng(0).integers(0, 101, (40, width))).add_prefix(stem)
    assert "feature" not in set(inspect(clinical.join(answers), outcome="LN")["role"])


@pytest.mark.slow
def test_two_embeddings_with_the_same_columns_get_a_score_each(tmp_path):
    clinical = cohort(patients=100)[0][["ID", "Age", "LN"]]
    tables = [clinical, tmp_path / "resnet.csv", tmp_path / "vit.csv"]
    for seed, path in enumerate(tables[1:]):
        embedding(clinical["ID"], "", 64, seed).set_index("ID").to_csv(path)
    results = train(tables, outcome="LN", recipe=QUICK | {"blend": {}}, final="blend", jobs=1)
    assert set(results.tables["added-value"]["score"]) == {"resnet", "vit"}
    assert {"resnet_0", "vit_63"} <= set(inputs_template(results.predictor))
    save(results.predictor, tmp_path / "model.zip")
    found = predict(tmp_path / "model.zip", tables[::-1]).set_index("ID")["risk"]
    assert list(found[risks(results).index]) == pytest.approx(list(risks(results)), abs=1e-12)
    with pytest.raises(InputError, match="different embeddings of the same patients"):
        inspect([clinical, *(pd.read_csv(path) for path in tables[1:])])
