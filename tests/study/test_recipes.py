"""The shipped recipes, shrunk to run quickly, keep the rules that make their figures honest."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts import FEW_FOLDS, feature_names, metric, noise_cohort, risks, signal_cohort
from drawing import drawing_only

from radiomics_pipeline import InputError, predict, presets, train
from radiomics_pipeline.files import shipped
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.report.contents import sections
from radiomics_pipeline.report.figures.style import house_style

STUDIES = ["ln-stacking", "opm-nomogram", "stage-catboost", "screening-xgboost", "egc-kan"]
RECIPES = ["default", *STUDIES]
COSTLY_TREES = ("random-forest", "extra-trees", "adaboost", "gbdt")
MANUAL = Path(__file__).parents[2] / "docs" / "study" / "five-studies.md"


def shrunk(folder, name, **more):
    settings = {"extends": name, "design": {"folds": 2, "split_seeds": []}, "variants": {}} | FEW_FOLDS
    learners = Recipe.load(name).learners
    settings["learners"] = {"options": {one: {"n_estimators": 10} for one in learners.use if one in COSTLY_TREES}}
    if learners.search:
        settings["learners"]["search"] = {"draws": 2, "folds": 2}
    (folder / "mine.yaml").write_text(yaml.safe_dump(settings | {"evaluation": {"bootstraps": 200}} | more))
    return folder / "mine.yaml"


def with_labs(table, seed=0):
    rng = np.random.default_rng([seed, 2])
    labs = pd.DataFrame(rng.lognormal(size=(len(table), 6)), columns=["AFP", "CA19-9", "ALT", "AST", "Na", "K"])
    return table.join(labs.mask(rng.random(labs.shape) < 0.1))


def with_gastric_columns(table):
    rng = np.random.default_rng(3)
    items = ["atrophy", "intestinal metaplasia", "diffuse redness", "nodularity", "enlarged folds"]
    columns = {name: rng.binomial(1, 0.2 + 0.2 * table["LN"]) for name in items}
    columns |= {name: rng.lognormal(1, 1, len(table)) for name in ("CA242", "CA72-4")}
    return table.assign(**columns, pTNM=np.where(table["LN"], rng.choice(["IA", "IB", "III"], len(table)), ""))


def promised(name, column):
    """The figures (column 2) or tables (column 3) that the manual lists for a study."""
    part = MANUAL.read_text(encoding="utf-8").split(f"## `{name}`")[1].split("\n## ")[0]
    cells = [line.split("|")[column] for line in part.splitlines() if line.startswith("|")]
    return set(re.findall(r"`(.+?)`", " ".join(cells)))


def test_every_recipe_is_listed_and_valid():
    assert sorted(shipped("models")) == sorted(RECIPES)
    for name in RECIPES:
        assert name in presets() and presets(name).startswith("# ")
        assert Recipe.load(name, thorough=True).seed == 0


def test_a_recipe_extends_another(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: stage-catboost\nclinical: {most_missing: 0.2}")
    (tmp_path / "mine.yaml").write_text("extends: base.yaml\nlearners: {resampling: null}")
    mine = Recipe.load(tmp_path / "mine.yaml", seed=3)
    assert (mine.clinical.most_missing, mine.clinical.imputation, mine.seed) == (0.2, "knn", 3)
    assert (mine.learners.resampling, len(mine.learners.use), mine.design.repeats) == (None, 11, 1)
    assert Recipe.load(tmp_path / "mine.yaml", thorough=True).variant("7:3").design.test_share == 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: mine.yaml", "circle"),
        ("extends: ln-staking", "not a file, nor one of"),
        ("learners: {use: [forest]}", r"learners\.use\.0: .*random-forest"),
        ("extends: ln-stacking\nfinal: hard-vote", "final is hard-vote, and must be one of"),
        ("thorough: {design: {fold: 3}}", r"thorough section: design\.fold is not a setting"),
        ("variants: {a: {design: {folds: 1}}}", r"variants\.a: design\.folds"),
    ],
)
def test_mistakes_are_named_by_key(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Recipe.load(tmp_path / "mine.yaml")


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.slow
def test_test_patients_change_no_fitted_number_and_predict_agrees(tmp_path, name):
    table = with_labs(signal_cohort(patients=140)).assign(set=["train"] * 100 + ["test"] * 40)
    changed = table.copy()
    changed.loc[100:, "LN"] = 1 - changed.loc[100:, "LN"]
    changed.loc[100:, [*feature_names(30), "Age", "AFP", "ALT"]] *= 3
    recipe = shrunk(tmp_path, name)
    one, other = (train(t, outcome="LN", split="set", recipe=recipe, jobs=1) for t in (table, changed))
    assert one.predictor.fingerprint == other.predictor.fingerprint
    pd.testing.assert_frame_equal(*(run.predictions.query("set == 'cv'") for run in (one, other)), check_exact=True)
    assert {"volume", "clinical", "rad-score", "nomogram", *Recipe.load(name).learners.use} <= set(one.models)
    assert predict(one.predictor, table)["risk"][100:].to_numpy() == pytest.approx(risks(one).to_numpy(), abs=1e-9)


@pytest.mark.slow
def test_training_rows_are_saved_only_on_request(tmp_path):
    table = with_labs(signal_cohort(patients=120))
    recipe = shrunk(tmp_path, "stage-catboost", learners={"use": ["knn"], "options": {}}, final="knn")
    with pytest.raises(InputError, match="--keep-rows"):
        train(table, outcome="LN", recipe=recipe, jobs=1)
    with drawing_only():
        results = train(table, outcome="LN", recipe=recipe, keep_rows=True, jobs=1, output=tmp_path / "out")
    assert "AFP" in results.predictor.imputer.inputs
    predicted = predict(tmp_path / "out/model.zip", table).set_index("ID")
    assert predicted["risk"][risks(results).index].to_numpy() == pytest.approx(risks(results).to_numpy(), abs=1e-9)


def test_features_that_readers_dispute_are_dropped(tmp_path):
    table = signal_cohort()
    table.to_csv(tmp_path / "features.csv", index=False)
    recipe = shrunk(tmp_path, "opm-nomogram", learners={"use": []})
    results = train(tmp_path / "features.csv", outcome="LN", recipe=recipe, jobs=1)
    assert any("ICC filter was skipped" in note for note in results.notes)
    (tmp_path / "features.params.yaml").write_text(presets("ct-107"))
    second = table.filter(regex="ID|original")[:60].copy()
    second[feature_names(1)] = np.random.default_rng(9).normal(size=(60, 1))
    second.to_csv(tmp_path / "features.reader2.csv", index=False)
    results = train(tmp_path / "features.csv", outcome="LN", recipe=recipe, jobs=1)
    assert results.tables["funnel"].to_numpy().tolist()[:2] == [["Extracted", 31], ["ICC > 0.75", 30]]
    assert feature_names(1)[0] not in results.predictor.by_name


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_noise_gives_chance(tmp_path, name):
    recipe = shrunk(tmp_path, name)
    runs = [train(with_labs(noise_cohort(s, 160, 200), s), outcome="LN", recipe=recipe, jobs=1) for s in range(10)]
    aucs = pd.DataFrame({model: [metric(run, model) for run in runs] for model in ("final", *runs[0].models)})
    for column in (aucs["final"], aucs.mean(axis=1)):
        assert abs(column.mean() - 0.5) <= 2.5 * column.sem() + 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stage-catboost", "egc-kan"])
def test_resampling_leaves_risks_near_the_prevalence(tmp_path, name):
    table = with_labs(signal_cohort(patients=3000))
    table = table[(table["LN"] == 0) | (table.index % 9 == 0)]
    table = table.assign(set=np.where(np.arange(len(table)) < 500, "train", "test"))
    results = train(table, outcome="LN", split="set", recipe=shrunk(tmp_path, name), jobs=1)
    prevalence = results.predictor.events / results.predictor.patients
    means = results.predictions.query("set == 'test'").groupby("model")["risk"].mean()
    assert prevalence < 0.13
    assert means.to_numpy() == pytest.approx(prevalence, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("ln-stacking", "radmlbench/Zhang2024B.csv.gz", {"outcome": "Target", "radiomics": "*"}),
        ("stage-catboost", "ovarian-labs/raw_data.xlsx", {"outcome": "TYPE", "positive": 0}),
        ("screening-xgboost", "ovarian-labs/raw_data.xlsx", {"outcome": "TYPE", "positive": 0}),
        ("egc-kan", "gastric-lymph-nodes.csv", {"outcome": "LNM"}),
    ],
)
def test_real_tables(data, tmp_path, name, table, options):
    results = train(data / "tables" / table, recipe=shrunk(tmp_path, name), output=tmp_path / "out", jobs=1, **options)
    predicted = predict(tmp_path / "out/model.zip", data / "tables" / table).set_index("ID")
    assert predicted["risk"][risks(results).index].to_numpy() == pytest.approx(risks(results).to_numpy(), abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_a_study_has_its_papers_items_with_captions_and_at_most_six_models(tmp_path, name):
    # In fewer patients the 1-SE rule keeps so little that several models have one curve.
    table, whole = with_labs(signal_cohort(patients=240 if name == "opm-nomogram" else 140)), Recipe.load(name)
    if name in STUDIES[2:]:
        table = with_gastric_columns(table.drop(columns=table.filter(like="original")))
    reruns = {
        "design": {"folds": 2, "split_seeds": list(whole.design.split_seeds[:1])},
        "variants": dict(list(whole.variants.items())[:1]),
    }
    # Variants merge by name, so the shrunk recipe takes all away, and this one puts the first back.
    recipe = {"extends": str(shrunk(tmp_path, name)), **reruns}
    results = train(table, outcome="LN", recipe=recipe, jobs=1)
    with house_style():
        charts = [chart for section in sections(results) for chart in section.make_charts(results)]
    assert [chart.name for chart in charts if not chart.caption.endswith(".")] == []
    assert len({chart.name for chart in charts}) == len(charts)
    if name in STUDIES:
        assert promised(name, 2) and promised(name, 2) - {chart.name for chart in charts} == set()
        assert promised(name, 3) and promised(name, 3) - set(results.tables) == set()
    for chart in charts:
        labels = [text.get_text() for legend in chart.figure.legends for text in legend.get_texts()]
        assert sum(label.split()[0].rstrip(":") in results.models for label in labels) <= 6, chart.name
