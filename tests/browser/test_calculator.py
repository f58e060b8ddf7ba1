"""The calculator in headless Chromium, against `predict`."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser.calculators import CEA, assert_equals_predict, cohort, trained, typed, variants, with_final
from scipy.special import logit
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from radiomics_pipeline import predict, train, validate
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor import Coding, Input, Linear, Model, Predictor, load, save
from radiomics_pipeline.predictor.known import Extent, KnownOutline, KnownRange
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, SoftVote, Trees
from radiomics_pipeline.predictor.steps.harmoniser import Harmoniser
from radiomics_pipeline.predictor.steps.preparing import prepare
from radiomics_pipeline.predictor.updating import updated

LEARNERS = ["logistic", "random-forest", "lightgbm", "mlp", "kan"]
MORE_LEARNERS = ["decision-tree", "adaboost", "extra-trees", "gbdt", "xgboost", "catboost"]


def stacked(folder, table, learners, **settings):
    return trained(folder, table, learners={"use": learners, "ensembles": ["stacking"]}, final="stacking", **settings)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return stacked(tmp_path_factory.mktemp("stack"), cohort(), LEARNERS)


def assert_every_kind_equals_predict(calculator, stack):
    members = stack.model("final").part.members
    bare = [member.part for member in members.values() if isinstance(member, Calibrated)]
    patients = typed(stack, cohort().head(12))
    for part in [stack.model("final").part, SoftVote(members=members), *members.values(), *bare]:
        predictor = with_final(stack, part=part)
        assert_equals_predict(calculator(predictor), predictor, patients)


def test_a_model_of_single_features_equals_predict(calculator, tmp_path):
    selection = {"start": "features", "method": "mrmr", "count": 3}
    predictor = trained(tmp_path, cohort(), selection=selection, learners={"use": ["lightgbm"]}, final="lightgbm")
    patients = cohort().head(12).drop(columns="LN")
    patients["rad_score"] = predict(predictor, patients, model="nomogram", jobs=1)["rad_score"].to_numpy()
    assert_equals_predict(calculator(predictor), predictor, patients)


def explained(predictor, patients):
    given = {
        item.name: np.array(patients[item.name].map(item.levels.index if item.levels else float), dtype=float)
        for item in predictor.inputs
        if item.name in patients
    }
    explanation = explain(
        predictor, "final", prepare(given, predictor.limits, None, None, predictor.derived, ()), len(patients)
    )
    return pd.DataFrame(explanation.shapley, columns=explanation.inputs)


def test_every_kind_of_model_equals_predict(calculator, stack):
    assert_every_kind_equals_predict(calculator, stack)


@pytest.mark.slow
def test_the_other_learners_equal_predict(calculator, tmp_path):
    stack = stacked(tmp_path, cohort(), MORE_LEARNERS, clinical={"ordered_as": "rank"})
    assert_every_kind_equals_predict(calculator, stack)


@pytest.mark.parametrize("learner", ["lightgbm", "random-forest"])
def test_trees_agree_on_either_side_of_their_thresholds(calculator, stack, learner):
    model = stack.model("final")
    trees = model.part.members[learner].part
    assert isinstance(trees, Trees)
    patient, rows = typed(stack, cohort().head(1)).iloc[0].to_dict(), []
    for column, coding in enumerate(c for c in model.codings for _ in range(c.width)):
        if not coding.indicators and not stack.by_name[coding.input].levels:
            at = pd.unique(trees.threshold[trees.column == column])[:4]
            at = at if coding.log_offset is None else np.exp(at) - coding.log_offset
            rows += [patient | {coding.input: x + step * np.spacing(x)} for x in at for step in (-2, -1, 0, 1, 2)]
    assert any(coding.log_offset for coding in model.codings)
    predictor = with_final(stack, part=trees)
    shown = assert_equals_predict(calculator(predictor), predictor, pd.DataFrame(rows))
    assert (np.ptp(shown["risk"].to_numpy().reshape(-1, 5), axis=1) > 1e-6).sum() > 5


def test_the_blend_equals_predict_at_band_edges(calculator, blend):
    assert {"dense_score", "age band", "either", "spread", "log CEA"} <= set(blend.model("final").input_names)
    patients = typed(blend, cohort().head(18)).assign(Age=[49.999, 50, 50.001, 64.999, 65, 65.001] * 3, albumin=40.0)
    patients[CEA] = [5, np.nextafter(5, 6), 4.99] * 6
    page = calculator(blend)
    assert_equals_predict(page, blend, patients)
    assert page.page.get_by_label("Imaging score (dense_score)").is_visible()
    assert page.page.locator("input[type=radio], .field:not(:visible), #stand-in").count() == 0


def test_the_interval_equals_that_of_predict(calculator, blend):
    root = np.random.default_rng(1).normal(0, 0.005, [len(blend.model("final").part.weights) + 1] * 2)
    patients = typed(blend, cohort().head(3)).assign(albumin=[None, 38, 44])
    uncertain, plain = with_final(blend, covariance=root @ root.T), with_final(blend, covariance=None)
    shown = assert_equals_predict(calculator(uncertain), uncertain, patients)
    assert ((shown["lower"] < shown["risk"]) & (shown["risk"] < shown["upper"])).all()
    assert not calculator(plain).fill_in(patients)["answer"].str.contains("interval").any()


def test_effects_equal_the_reports(calculator, stack, blend):
    members = stack.model("final").part.members
    parts = [members["random-forest"], members["lightgbm"].part, members["mlp"].part, SoftVote(members=members)]
    for predictor in (blend, stack, *(with_final(stack, part=part) for part in parts)):
        patients = typed(predictor, cohort().head(3))
        shown, expected = calculator(predictor).fill_in(patients), explained(predictor, patients)
        np.testing.assert_allclose(pd.DataFrame(list(shown["effects"]))[expected.columns], expected, atol=1e-9)
        np.testing.assert_allclose(shown["base"] + expected.sum(axis=1), logit(shown["risk"]), atol=1e-9)


@pytest.mark.slow
def test_sampled_effects_add_up_repeat_and_are_close(calculator, tmp_path):
    predictor = stacked(tmp_path, cohort(markers=9), ["lightgbm", "mlp"])
    patients = typed(predictor, cohort(markers=9).iloc[[0, 1, 0]].assign(ID=list("abc")))
    page = calculator(predictor)
    shown, expected = assert_equals_predict(page, predictor, patients), explained(predictor, patients)
    effects = pd.DataFrame(list(shown["effects"]))[expected.columns]
    assert page.page.get_by_text("estimated by sampling").is_visible()
    assert shown["effects"][0] == shown["effects"][2]
    np.testing.assert_allclose(shown["base"] + effects.sum(axis=1), logit(shown["risk"]), atol=1e-9)
    np.testing.assert_allclose(effects, expected, atol=0.02)


def test_no_training_row_is_in_the_file(calculator, tmp_path):
    table = cohort(markers=3)
    table.loc[::9, "A"] = np.nan
    settings = {"learners": {"use": ["knn"]}, "final": "knn", "clinical": {"imputation": "knn"}, "keep_rows": True}
    predictor = trained(tmp_path, table, **settings)
    assert predictor.imputer and predictor.model("final").part.needs_rows
    page = calculator(predictor)
    assert "a simpler model" in page.page.inner_text("h1 + #stand-in")
    gap = variants(typed(predictor, table.dropna().head(1)), {"Age": None})
    assert "Age: This model fills a gap from its training patients’ rows" in page.fill_in(gap)["answer"][0]
    assert_equals_predict(page, predictor, typed(predictor, table.dropna().head(5)), "nomogram")
    assert_holds_only_summaries(page, table)


def test_the_features_knots_are_not_in_the_file(calculator, blend):
    assert any(score.knots for score in blend.rad_scores)
    assert_holds_only_summaries(calculator(blend), cohort())


def assert_holds_only_summaries(page, table):
    text = page.page.text_content("#predictor")
    assert json.loads(text)["model"] and not re.search(r'"(rows|knots)"|original_glcm|P\d{3}', text)
    numbers = np.array(re.findall(r"-?\d+\.\d+(?:e[-+]?\d+)?", text), dtype=float)
    # A column's two ends and its median are some patient's value.
    assert table.select_dtypes(float).drop(columns=CEA).isin(numbers).sum().max() <= 3


def test_recalibrated_models_equal_predict(calculator, stack):
    part, table = stack.model("final").part, cohort()
    parts = [part, SoftVote(members=part.members), HardVote(members=part.members, threshold=0.5)]
    for predictor in (with_final(stack, part=one) for one in parts):
        update = validate(predictor, table, outcome="LN", recalibrate=True, jobs=1).recalibrated
        shown = assert_equals_predict(calculator(update), update, typed(update, table.head(4)))
        assert "recalibrated" in calculator(update).page.title()
        totals = shown["base"] + [sum(effects.values()) for effects in shown["effects"]]
        np.testing.assert_allclose(totals, logit(shown["risk"]), atol=1e-8)


def test_a_typed_feature_is_harmonised_and_bounded(calculator, blend):
    volume = Input(name="original_shape_MeshVolume", radiomic=True, low=0, high=9000)
    site = Input(name="Site", kind="categorical", levels=("east", "west"))
    arrays = {"centre": [3000], "spread": [900], "site_centres": [[2000], [4000]], "site_spreads": [[700], [1100]]}
    combat = Harmoniser(site="Site", levels=site.levels, fitted=(0, 1), features=(volume.name,), **arrays)
    extent = Extent(high=20000, smallest=10, largest=9000, feature=volume.name)
    model = Model(codings=(Coding(input=volume.name, fill=0),), part=Linear(intercept=-3, weights=[0.001]))
    predictor = Predictor(
        **{key: getattr(blend, key) for key in ("outcome", "patients", "events", "trained")},
        inputs=(volume, site),
        harmoniser=combat,
        known=KnownRange(bounds={}, gaps={}, outlines={"": KnownOutline(extents={"volume": extent})}),
        models={"nomogram": model},
        final="nomogram",
    )
    patients = pd.DataFrame({volume.name: [2700, 2700, 18000, 18000], "Site": site.levels * 2})
    shown = assert_equals_predict(calculator(predictor), predictor, patients, withheld=1)
    assert logit(shown["risk"][0]) == pytest.approx(0.9)


@pytest.mark.parametrize("name", ["demo", "sites"])
def test_a_model_of_the_first_release_gives_its_old_risks(calculator, name):
    folder = Path(__file__).parents[1] / "predictor/format-1"
    predictor, patients = load(folder / f"{name}.zip"), pd.read_csv(folder / f"{name}-patients.csv.gz").head(5)
    scores = predict(predictor, patients, jobs=1).filter(like="_score")
    shown = calculator(predictor).fill_in(patients.assign(**scores))
    expected = pd.read_csv(folder / f"{name}-risks.csv")["final"].head(5)
    np.testing.assert_allclose(shown["risk"], expected, rtol=0, atol=1e-9, equal_nan=False)


@pytest.mark.slow
@pytest.mark.parametrize("meta", ["decision-tree", LogisticRegression()], ids=str)
def test_meta_learners_and_weighted_votes_equal_predict(calculator, tmp_path, meta):
    learners = {"use": ["decision-tree"], "custom": {"ridge": RidgeClassifier()}, "ensembles": ["stacking"]}
    learners |= {"meta_learner": meta, "passthrough": True, "recalibrate": isinstance(meta, str)}
    recipe = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2}, "learners": learners, "final": "stacking"}
    save(train(cohort(), outcome="LN", recipe=recipe, jobs=1).predictor, tmp_path / "model.zip")
    stack = load(tmp_path / "model.zip")
    model, patients = stack.model("final"), typed(stack, cohort().head(8))
    vote = SoftVote(members=model.part.members, weights=(3, 1))
    for part in (model.part, updated(model, 0.3, 0.8).part, vote):
        predictor = with_final(stack, part=part)
        shown = assert_equals_predict(calculator(predictor), predictor, patients)
        # Each patient's Shapley values add up to the log-odds, less one base.
        assert np.ptp(logit(shown["risk"]) - explained(predictor, patients).sum(axis=1)) < 1e-8
