import subprocess
import sys
from functools import cache
from itertools import combinations, product
from math import factorial

import numpy as np
import pytest
from scipy.special import expit, logit

from radiomics_pipeline.explain import explain_learners, explain_model, game, interactions, summarise
from radiomics_pipeline.learn.learners.learner import Training, fit_learner
from radiomics_pipeline.predictor import Coding, Input, Linear, Model
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.inputs import design_matrix
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, SoftVote, Stack
from radiomics_pipeline.recipe.learner_registry import LEARNERS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ENSEMBLES = ["stacking", "soft-vote", "hard-vote", "calibrated"]
PATIENTS = 4


@cache
def cohort(width=5, count=150):
    """Synthetic: a category, a skewed marker with gaps, and normal columns, two of which interact."""
    rng = np.random.default_rng(0)
    values = {"site": rng.integers(3, size=count) * 1.0, "marker": rng.lognormal(size=count)}
    values |= {f"x{k}": rng.normal(size=count) for k in range(width - 2)}
    odds = 2 * values["x0"] * values["x1"] + values["x0"] + np.log(values["marker"]) + (values["site"] == 1)
    values["marker"][1::7] = np.nan
    codings = (Coding(input="site", fill=0, indicators=(0, 1, 2)), Coding(input="marker", fill=1, log_offset=0.1))
    codings += tuple(Coding(input=f"x{k}", fill=0) for k in range(width - 2))
    return codings, values, (rng.random(count) < expit(odds)) * 1.0


@cache
def part(name, width=5):
    if name == "calibrated":
        return Calibrated(part=part("xgboost", width), intercept=0.2, slope=1.4)
    if name in ENSEMBLES:
        members = {n: Calibrated(part=part(n, width), intercept=0.1, slope=1.2) for n in ("random-forest", "gbdt")}
        members["logistic"] = part("logistic", width)
        if name == "stacking":
            return Stack(members=members, meta=Linear(intercept=-0.1, weights=np.array([0.5, 0.9, -0.2])))
        return SoftVote(members=members) if name == "soft-vote" else HardVote(members=members, threshold=0.5)
    codings, values, y = cohort(width)
    x = design_matrix(codings, values, len(y))
    options = {key: 20 for key in ("n_estimators", "iterations") if key in LEARNERS[name].options}
    return fit_learner(LEARNERS[name], Training(x, y, np.arange(x.shape[1]) < 3, 0), options).checked_export(x)


def case(name, width=5):
    """A model, its background, and a few patients."""
    codings, values, y = cohort(width)
    model = Model(codings=codings, part=part(name, width))
    inputs = [Input(name="site", kind="categorical", levels=("a", "b", "c"))]
    background = summarise([model], inputs, values, np.arange(len(y)))
    return model, background, {key: column[:PATIENTS] for key, column in values.items()}, PATIENTS


def worth(model, background, values, held):
    """By the definition, through the model's own predictions."""
    count, rows = len(values["site"]), len(background.weights)
    mixed = {n: values[n].repeat(rows) if n in held else np.tile(background.values[n], count) for n in values}
    return logit(model.risk(mixed, count * rows).clip(1e-6, 1 - 1e-6)).reshape(count, rows) @ background.weights


def subsets(names):
    return (set(held) for size in range(len(names) + 1) for held in combinations(names, size))


def brute_force(model, background, values):
    names, n = model.input_names, len(model.input_names)
    table = {frozenset(held): worth(model, background, values, held) for held in subsets(names)}
    return np.column_stack([
        sum(
            factorial(len(s)) * factorial(n - len(s) - 1) / factorial(n) * (table[s | {name}] - table[s])
            for s in table
            if name not in s
        )
        for name in names
    ])  # fmt: skip


@pytest.mark.parametrize("name", [*LEARNERS, *ENSEMBLES])
def test_every_kind_of_part_equals_brute_force_and_adds_up(name):
    model, background, values, count = case(name)
    found = explain_model(model, background, values, count)
    assert found.exact and found.scale == "log-odds" and np.isnan(found.values[1, 1])
    np.testing.assert_allclose(found.shapley, brute_force(model, background, values), atol=1e-8)
    np.testing.assert_allclose(found.risk, model.risk(values, count).clip(1e-6, 1 - 1e-6), atol=1e-10)


def test_a_value_on_a_threshold_goes_the_way_that_the_model_sends_it():
    model, background, values, count = case("gbdt")
    values["x0"] = model.part.threshold[model.part.column == 4][:count]
    found = explain_model(model, background, values, count)
    np.testing.assert_allclose(found.shapley, brute_force(model, background, values), atol=1e-9)


def test_a_stack_equals_the_shap_library():
    import shap

    model, background, values, count = case("stacking")
    even = Background(values=background.values, weights=np.full(12, 1 / 12))
    values["marker"] = np.nan_to_num(values["marker"], nan=1)

    def predict(x):
        return logit(model.risk(dict(zip(values, x.T, strict=True)), len(x)))

    rows, x = (np.column_stack(list(columns.values())) for columns in (even.values, values))
    theirs = shap.KernelExplainer(predict, rows)
    ours = explain_model(model, even, values, count)
    np.testing.assert_allclose(ours.shapley, theirs.shap_values(x, l1_reg=False, silent=True), atol=1e-8)
    assert ours.base == pytest.approx(theirs.expected_value)


def test_a_booster_of_seventy_inputs_equals_tree_shap():
    import shap

    model, background, values, count = case("gbdt", 70)
    even = Background(values=background.values, weights=np.full(12, 1 / 12))
    trees, ends = model.part, np.r_[model.part.roots, len(model.part.value)]
    described = [
        {
            "children_left": np.maximum(trees.left[a:b] - a, -1),
            "children_right": np.maximum(trees.right[a:b] - a, -1),
            "children_default": np.maximum(trees.left[a:b] - a, -1),
            "features": trees.column[a:b],
            "thresholds": trees.threshold[a:b],
            "values": trees.value[a:b, None],
            "node_sample_weight": np.ones(b - a),
        }
        for a, b in zip(ends, ends[1:], strict=False)  # noqa: RUF007
    ]
    # With a single column for each input, the library's players are ours.
    columns = [f"c{k}" for k in range(72)]
    rows, x = design_matrix(model.codings, even.values, 12), design_matrix(model.codings, values, count)
    plain = Model(codings=tuple(Coding(input=name, fill=0) for name in columns), part=trees)
    even = Background(values=dict(zip(columns, rows.T, strict=True)), weights=even.weights)
    ours = explain_model(plain, even, dict(zip(columns, x.T, strict=True)), count)
    theirs = shap.TreeExplainer({"trees": described}, rows, feature_perturbation="interventional")
    assert ours.exact
    np.testing.assert_allclose(ours.shapley, theirs.shap_values(x, check_additivity=False), atol=1e-6)


@pytest.mark.parametrize(("name", "error"), [("gbdt", 1e-9), ("calibrated", 0.002), ("stacking", 0.01), ("mlp", 0.02)])
def test_sampling_is_close_adds_up_and_ignores_the_other_patients(name, error, monkeypatch):
    model, background, values, count = case(name, 12)
    exact = explain_model(model, background, values, count)
    monkeypatch.setattr("radiomics_pipeline.explain.explanation.most_exact_players", lambda model: 0)
    sampled = explain_model(model, background, values, count)
    assert sampled.exact == (name == "gbdt")
    assert np.abs(sampled.shapley - exact.shapley).max() < error
    np.testing.assert_allclose(sampled.risk, model.risk(values, count), atol=1e-10)
    alone = explain_model(model, background, {key: column[-1:] for key, column in values.items()}, 1)
    np.testing.assert_allclose(alone.shapley[0], sampled.shapley[-1], atol=1e-12)


def test_a_stack_too_wide_to_enumerate_is_labelled_as_sampled():
    model, background, values, count = case("stacking", 30)
    found = explain_model(model, background, values, count)
    assert game.most_exact_players(model) < 30 and not found.exact
    np.testing.assert_allclose(found.risk, model.risk(values, count), atol=1e-10)


def test_the_learners_add_up_to_the_stack_from_the_same_base():
    arguments = case("stacking")
    learners, inputs = explain_learners(*arguments), explain_model(*arguments)
    assert learners.inputs == ("random-forest", "gbdt", "logistic")
    assert learners.base == pytest.approx(inputs.base)
    np.testing.assert_allclose(learners.risk, inputs.risk)


def test_interactions_follow_their_definitions():
    model, background, values, _ = arguments = case("stacking")
    names = ["x1", "x0", "site", "x2", "marker"]
    found = interactions(*arguments, among=names)

    def v(*held):
        return worth(model, background, values, set(held))

    for (i, a), (j, b) in combinations(enumerate(names), 2):
        synergy = sum(
            factorial(len(s)) * factorial(3 - len(s)) / (2 * factorial(4)) * (v(*s, a, b) - v(*s, a) - v(*s, b) + v(*s))
            for s in subsets([name for name in names if name not in (a, b)])
        )
        np.testing.assert_allclose(found.values[:, i, j], synergy, atol=1e-9)
        both, first, second = (dependence - dependence.mean() for dependence in (v(a, b), v(a), v(b)))
        assert found.friedman_h[i, j] ** 2 == pytest.approx(np.sum((both - first - second) ** 2) / np.sum(both**2))
    order = [model.input_names.index(name) for name in names]
    np.testing.assert_allclose(found.values.sum(axis=2), explain_model(*arguments).shapley[:, order], atol=1e-9)


def test_a_wide_model_shows_the_pair_that_interacts():
    model, background, _, _ = case("gbdt", 12)
    found = interactions(model, background, cohort(12)[1], 150, among=model.input_names)
    strongest = max(product(range(10), repeat=2), key=lambda p: (p[0] < p[1]) * np.abs(found.values[:, *p]).mean())
    assert len(found.inputs) == 10 and [found.inputs[at] for at in strongest] == ["x0", "x1"]


def test_a_linear_model_has_no_interactions():
    arguments = case("logistic")
    assert interactions(*arguments, among=arguments[0].input_names).friedman_h.max() < 1e-9


@pytest.mark.parametrize("count", [5, 9, 23, 59, 150])
def test_the_background_stands_for_groups_of_five_and_keeps_the_means(count):
    model, _, _, _ = case("logistic")
    values = {name: np.tile(column[:count], 2) for name, column in cohort()[1].items()}
    inputs = [Input(name="site", kind="categorical", levels=("a", "b", "c"))]
    background = summarise([model], inputs, values, np.tile(np.arange(count), 2))
    assert (background.weights * count).round().min() >= 5
    assert not np.isin(background.values["x0"], values["x0"]).any()
    rows = design_matrix(model.codings, background.values, len(background.weights))
    means = design_matrix(model.codings, values, 2 * count).mean(axis=0)
    np.testing.assert_allclose(background.weights @ rows[:, 3:], means[3:])
    assert np.abs(rows[:, :3].mean(axis=0) - means[:3]).max() <= 1 / len(rows)


def test_four_patients_are_too_few_to_hide_in():
    assert summarise([case("logistic")[0]], [], cohort()[1], np.arange(150) % 4) is None


def test_a_linear_model_needs_neither_numba_nor_scipy():
    script = """
import sys, numpy as np
from radiomics_pipeline.explain import explain_model
from radiomics_pipeline.predictor import Coding, Linear, Model
from radiomics_pipeline.predictor.background import Background
model = Model(codings=[Coding(input="a", fill=0)], part=Linear(intercept=0, weights=[2.0]))
found = explain_model(model, Background(values={"a": [1.0]}, weights=[1.0]), {"a": np.array([4.0])}, 1)
print(found.shapley.item(), {"numba", "scipy"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "6.0 set()\n"
