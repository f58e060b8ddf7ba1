from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pydantic import ValidationError
from scipy.special import expit

from radiomics_pipeline.commands.train import train
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import Predictor, load, save
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.report.figures.style import house_style
from radiomics_pipeline.report.sections.explanations.shapley import explanation_charts
from radiomics_pipeline.runtime.errors import InputError

RECIPE = """
design: {folds: 3}
derived: {ratio: {ratio: [BMI, 新辅助化疗前外周血中性粒细胞与淋巴细胞计数比值]}}
explanations: {each_learner: true, without_derived: true}
learners:
  use: [logistic, random-forest]
  ensembles: [stacking]
  options: {random-forest: {n_estimators: 15}}
"""


@pytest.fixture(scope="module")
def table():
    """Synthetic, with names that are long, Chinese or unsafe."""
    rng, n = np.random.default_rng(0), 200
    z = rng.normal(size=(4, n))
    return pd.DataFrame({
        "ID": [f"SYNTHETIC-{k}" for k in range(n)],
        "y": (rng.random(n) < expit(1.5 * z[0] + z[1] + z[2] * z[3])).astype(int),
        "Carbohydrate antigen 19-9 before the first cycle of neoadjuvant chemotherapy, central lab": np.exp(z[0]),
        "新辅助化疗前外周血中性粒细胞与淋巴细胞计数比值": z[1],
        "<script>alert(1)</script> $x_$": z[2],
        "BMI": np.where(rng.random(n) < 0.1, np.nan, 24 + z[3]),
        "肿瘤部位": rng.choice(["胃窦", "胃体", "Gastro-oesophageal junction"], n),
        "Sex": rng.choice(["female", "male"], n),
    })  # fmt: skip


@pytest.fixture(scope="module")
def results(table, tmp_path_factory):
    recipe = tmp_path_factory.mktemp("recipe") / "stack.yaml"
    recipe.write_text(RECIPE)
    return train(table, outcome="y", recipe=str(recipe), jobs=1)


def test_the_table_of_values_adds_up_to_the_test_predictions(results):
    values = results.tables["shap-values"]
    assert {results.predictor.final, "logistic", "random-forest", "stacking"} == set(values["model"])
    totals = values.groupby(["ID", "set", "model"]).agg(shap=("shap", "sum"), base=("base", "first")).reset_index()
    joined = totals.merge(results.predictions)
    assert len(joined) == len(totals) and set(joined["set"]) == {"test"}
    np.testing.assert_allclose(expit(joined["shap"] + joined["base"]), joined["risk"], atol=1e-9)
    assert set(results.tables["shap-stack"]["learner"]) == {"logistic", "random-forest"}
    assert {"random-forest", "stacking"} <= set(results.tables["interactions"]["model"])


def test_the_saved_model_explains_as_the_run_did(results, tmp_path):
    save(results.predictor, tmp_path / "model.zip")
    ran = results.explanations.models[results.predictor.final]
    again = explain(load(tmp_path / "model.zip"), "final", dict(zip(ran.inputs, ran.values[:1].T, strict=True)), 1)
    np.testing.assert_allclose(again.shapley, ran.shapley[:1], atol=1e-12)


@pytest.mark.parametrize("name", ["final", "clinical", "random-forest"])
def test_any_model_gives_an_explanation_that_shap_plots(results, name):
    import matplotlib.pyplot as plt
    import shap

    found = results.explanation(name)
    tested = results.predictions.query("model == @name and set == 'test'").set_index("ID")["risk"]
    risks = expit(found.base_values + found.values.sum(axis=1))
    np.testing.assert_allclose(risks, tested[list(found.instance_names)], atol=1e-9)
    assert isinstance(found, shap.Explanation) and found.data.shape == (len(tested), len(found.feature_names))
    if name == "random-forest":
        assert set(found.display_data[:, found.feature_names.index("Sex")]) == {"female", "male"}
        found.feature_names = [f"input {at}" for at in range(found.shape[1])]  # Matplotlib would parse the dollars.
        plt.switch_backend("agg")
        for plot, shown in [(shap.plots.beeswarm, found), (shap.plots.bar, found), (shap.plots.waterfall, found[0])]:
            plot(shown, show=False)
            plt.close("all")


def test_an_unknown_model_or_set_is_refused(results):
    with pytest.raises(InputError, match="Choose one of final, clinical"):
        results.explanation("forest")
    with pytest.raises(InputError, match="Choose one of test, train"):
        results.explanation(within="cv")
    assert len(results.explanation("logistic", within="train")) == results.predictor.patients


def test_a_pair_must_be_two_of_the_recipes_models():
    assert Recipe.load({"explanations": {"side_by_side": ["blend", "clinical"]}})
    with pytest.raises(InputError, match="side_by_side must name two of"):
        Recipe.load({"explanations": {"side_by_side": ["blend", "svm"]}})


def test_the_model_without_derived_columns_is_that_of_a_study_without_them(results, table):
    plain = results.recipe.model_dump() | {"derived": {}, "final": results.predictor.final}
    other = train(table, outcome="y", recipe=plain, jobs=1)
    expected = other.explanation()
    assert list(results.explanations.without_derived.inputs) == expected.feature_names
    found = results.explanations.without_derived
    np.testing.assert_allclose(found.risk, expit(expected.base_values + expected.values.sum(axis=1)), atol=1e-9)
    assert "shap-without-derived" not in other.tables


def test_a_missing_or_damaged_background_is_refused(results):
    with pytest.raises(InputError, match="Train it again"):
        explain(results.predictor.model_copy(update={"background": None}), "final", {}, 1)
    described = results.predictor.model_dump()
    with pytest.raises(ValidationError, match="the background lacks"):
        Predictor.model_validate(described | {"background": {"values": {}, "weights": [1.0]}})
    with pytest.raises(ValidationError, match="add up to 1"):
        Predictor.model_validate(described | {"background": {"values": {}, "weights": [0.5]}})


def test_no_text_overlaps_is_cut_off_or_names_a_patient(results):
    names = []
    with house_style():
        for chart in explanation_charts(results):
            names.append(chart.name)
            assert chart.caption.endswith(".") and chart.main == (chart.name == "shap-beeswarm")
            figure, renderer = chart.figure, FigureCanvasAgg(chart.figure).get_renderer()
            texts = [*figure.texts, *(t for axes in figure.axes for t in (*axes.texts, axes.title))]
            boxes = [(t.get_text(), t.get_window_extent(renderer)) for t in texts if t.get_text()]
            for text, box in boxes:
                assert "SYNTHETIC-" not in text
                assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), (chart.name, text)
            for (first, a), (second, b) in combinations(boxes, 2):
                assert not a.padded(-0.5).overlaps(b.padded(-0.5)), (chart.name, first, second)
    kinds = ["bar", "beeswarm", "decision", "cumulative", "waterfall", "force", "side-by-side", "stack"]
    kinds += ["learners", "without-derived"]
    assert {*(f"shap-{kind}" for kind in kinds), "interactions-stacking"} <= set(names)
    assert len(names) == len(set(names))


def test_without_a_test_set_some_training_patients_are_explained(table, monkeypatch):
    monkeypatch.setattr("radiomics_pipeline.study.analyses.explaining.MOST_PATIENTS", 50)
    results = train(table.assign(centre="train"), outcome="y", split="centre", jobs=1)
    values = results.tables["shap-values"]
    assert set(values["set"]) == {"train"} and values["ID"].nunique() == 50
    with house_style():
        notes = " ".join(text.get_text() for text in next(explanation_charts(results)).figure.texts)
    assert "A random 50 of 200 patients in the training set" in notes


@pytest.mark.filterwarnings("error")
def test_models_that_give_everyone_one_risk_are_still_drawn(results):
    found = results.explanations
    models = {name: replace(each, shapley=0 * each.shapley) for name, each in found.models.items()}
    with house_style():
        names = [
            chart.name for chart in explanation_charts(replace(results, explanations=replace(found, models=models)))
        ]
    assert "shap-force" in names and "shap-cumulative" not in names
