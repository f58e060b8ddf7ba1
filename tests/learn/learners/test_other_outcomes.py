"""Learners, votes and stacks for survival and for ordered levels, on synthetic patients."""

import numpy as np
import pandas as pd
import pytest
from hand_made import ordered_model, survival_model
from numpy.testing import assert_allclose
from xgboost import DMatrix
from xgboost import train as boost

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.explain import explain_model
from radiomics_pipeline.learn.learners import fit_learners
from radiomics_pipeline.learn.learners.learner import Training, fit_learner
from radiomics_pipeline.learn.learners.nodes import Bins
from radiomics_pipeline.learn.selection import InputSelector
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Coding, Model, save
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.recipe import Recipe, SelectionSettings
from radiomics_pipeline.recipe.learner_registry import LEARNERS
from radiomics_pipeline.recipe.learners import LearnerSettings

ALL = {
    "use": ["logistic", "xgboost"],
    "ensembles": ["soft-vote", "stacking"],
    "options": {"xgboost": {"n_estimators": 30, "learning_rate": 0.15}},
}
NO_CATEGORIES = np.zeros(3, dtype=bool)


def patients(kind, count, seed, effect=1.0):
    """The first input acts in a line, and the second only through its size. Times are tied."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 3))
    score = effect * (0.7 * x[:, 0] + 1.5 * (np.abs(x[:, 1]) > 0.7) - 0.7)
    if kind == "ordered":
        return x, Ordered(
            np.digitize(1.5 * score + rng.logistic(size=count), (-1, 0, 1)) * 1.0, ordered_model().outcome
        )
    death, end = rng.exponential(50 * np.exp(-score)), rng.uniform(20, 120, count)
    return x, Survival(np.ceil(np.minimum(death, end)), 1.0 * (death < end), survival_model().outcome)


def models_of(x, outcome, **changes):
    rows, codings = np.arange(len(x)), tuple(Coding(input=name, fill=0) for name in "abc")
    settings = LearnerSettings(**ALL | changes)
    fitted = fit_learners(x, outcome, rows % 3, settings, seed=0, groups=rows, categorical=NO_CATEGORIES)
    return {name: Model(codings=codings, part=part, link=fitted.links[name]) for name, part in fitted.parts.items()}


def named(x):
    return dict(zip("abc", x.T, strict=True))


@pytest.fixture(scope="module", params=["survival", "ordered"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def models(kind):
    return models_of(*patients(kind, 500, 0))


def test_trees_find_what_a_line_misses_and_every_model_is_calibrated(kind, models):
    x, outcome = patients(kind, 3000, 1)
    predictions = {name: model.prediction(named(x), len(x)) for name, model in models.items()}
    found = {name: outcome.concordance(prediction).value for name, prediction in predictions.items()}
    assert list(found) == ["logistic", "xgboost", "soft-vote", "stacking"]
    assert 0.6 < found.pop("logistic") < min(found.values()) - 0.03
    for prediction in predictions.values():
        assert outcome.recalibration(prediction[:, 0])[1] == pytest.approx(1, abs=0.25)
        assert_allclose(prediction[:, 1:].mean(axis=0), outcome.null_prediction(1)[0, 1:], atol=0.05)


def test_shapley_values_add_up_to_the_score_and_its_risk(kind, models):
    x = patients(kind, 4, 2)[0]
    background = Background(values=named(x[:2]), weights=[0.5, 0.5])
    for model in models.values():
        found = explain_model(model, background, named(x), len(x))
        assert_allclose(found.base + found.shapley.sum(axis=1), model.score(named(x), len(x)), atol=1e-9)
        assert_allclose(found.risk, model.risk(named(x), len(x)))


def test_on_noise_the_risks_stay_near_the_cohorts_own(kind):
    x, outcome = patients(kind, 300, 3, effect=0)
    for model in models_of(x, outcome).values():
        assert np.abs(model.prediction(named(x), len(x)) - outcome.null_prediction(len(x)))[:, 1:].mean() < 0.04


def test_without_a_varying_input_everyone_gets_the_cohorts_risks(kind):
    x, outcome = patients(kind, 60, 4)
    for model in models_of(0 * x, outcome).values():
        assert_allclose(model.prediction(named(x), len(x)), outcome.null_prediction(len(x)))


@pytest.mark.slow
def test_a_search_prefers_trees_deep_enough_for_an_interaction():
    x, _ = patients("survival", 300, 5)
    time = np.random.default_rng(0).exponential(np.exp(2 * np.sign(x[:, 0] * x[:, 1])))
    outcome, rows = Survival(time, 1.0 * (time < 8), survival_model().outcome), np.arange(300)
    fixed = {"n_estimators": 10, "learning_rate": 0.3, "subsample": 1, "colsample_bytree": 1, "min_child_weight": 1}
    settings = LearnerSettings(use=["xgboost"], options={"xgboost": fixed}, search={"draws": 5, "folds": 2})
    fitted = fit_learners(x, outcome, rows % 2, settings, seed=0, groups=rows, categorical=NO_CATEGORIES)
    assert fitted.tuned["xgboost"]["max_depth"] > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "kept"), [({"correlation_limit": 0.9}, [0, 1, 2]), ({"l1_c": 0.05}, [0]), ({"top_k": [2]}, [0, 1])]
)
def test_the_steps_of_selection_keep_what_bears_on_the_outcome(kind, settings, kept):
    x, outcome = patients(kind, 300, 0)
    if "correlation_limit" in settings:
        x = np.column_stack([x, x[:, 0] - 0.2 * outcome.residuals()])  # a twin with less of the signal
    inputs = np.arange(x.shape[1])
    select = InputSelector(x, outcome, inputs, lambda _: inputs, SelectionSettings(**settings), 0)
    assert select.choose_count(np.arange(300) % 3) is None
    assert select(np.ones(300, dtype=bool)).tolist() == kept


def test_boosting_ignores_the_order_of_tied_rows_and_otherwise_follows_xgboosts_own_cox_model():
    x, outcome = patients("survival", 200, 6)
    options = {"n_estimators": 20, "subsample": 1, "colsample_bytree": 1}

    def scores(rows, outcome):
        training = Training.of(x[rows], outcome.take(rows), NO_CATEGORIES, 0)
        return fit_learner(LEARNERS["xgboost"], training, options).checked_export(x).score(x)

    rows = np.arange(200)
    assert_allclose(scores(rows, outcome), scores(rows[::-1], outcome), atol=1e-6)
    untied = Survival(outcome.time + rows / 1000, outcome.event, outcome.labels)
    matrix = DMatrix(Bins(x).apply(x), untied.time * (2 * untied.event - 1), nthread=1)
    given = {"objective": "survival:cox", "learning_rate": 0.05, "max_depth": 3, "reg_lambda": 5, "nthread": 1}
    theirs = boost(given, matrix, 20).predict(matrix, output_margin=True)
    assert_allclose(scores(rows, untied), theirs - theirs.mean(), atol=0.1)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"learners": {"use": ["svm", "xgboost", "knn"]}}, "knn, svm cannot learn .* Choose from logistic, xgboost"),
        ({"learners": ALL | {"ensembles": ["hard-vote"]}}, "hard-vote cannot .* choose from soft-vote, stacking"),
        ({"learners": ALL | {"resampling": "smote"}}, "Only a binary outcome can take learners.resampling"),
        ({"learners": ALL, "selection": {"top_k": [2, 3]}}, "selection.top_k.* Give one count"),
        ({"variants": {"other": {"learners": {"use": ["svm"]}}}}, "svm cannot learn"),
    ],
)
def test_what_has_no_form_for_the_outcome_is_refused_before_any_table_is_read(kind, recipe, message, tmp_path):
    options = {"time": "Months"} if kind == "survival" else {"ordered": True}
    with pytest.raises(InputError, match=message):
        train(tmp_path / "unread.csv", outcome="Status", recipe=recipe, **options)
    Recipe.load(recipe).check_outcome("binary")
    Recipe.load({"learners": ALL, "selection": {"top_k": [2]}}).check_outcome(kind)


@pytest.mark.slow
def test_a_saved_stack_predicts_as_in_the_study_and_test_patients_teach_it_nothing(kind, tmp_path):
    x, outcome = patients(kind, 240, 7)
    table = pd.DataFrame({"ID": np.arange(240) + 1000, "Size": x[:, 0], "Depth": x[:, 1], **outcome.as_columns()})
    table["Set"] = np.where(table.index < 180, "train", "test")
    recipe = {"learners": ALL, "final": "stacking", "design": {"folds": 2, "repeats": 1}}
    recipe |= {"rad_score": {"cross_fit_folds": 2}, "evaluation": {"bootstraps": 100}}
    options = {"time": "time", "horizon": 24} if kind == "survival" else {"ordered": True}

    def study(table):
        return train(table, outcome="outcome", split="Set", recipe=recipe, jobs=1, **options)

    results, scrambled = study(table), table.copy()
    for name in ("Size", *outcome.as_columns()):
        scrambled.loc[200:, name] = table.loc[200:, name].to_numpy()[::-1]
    other = study(scrambled.sample(frac=1, random_state=0))
    save(results.predictor, tmp_path / "model.zip")
    saved = predict(tmp_path / "model.zip", table[180:200], jobs=1)["risk"]
    assert saved.std() > 0.05
    for found in (results, other):
        risks = found.predictions.query("set == 'test' and model == 'stacking'").sort_values("ID")["risk"]
        assert_allclose(risks[:20], saved, atol=1e-12)
