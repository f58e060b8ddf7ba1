"""Stages act in one direction, nothing is stated twice, and a nomogram can be read."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from radiomics_pipeline import train
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.tables.cells.categories import find_levels
from radiomics_pipeline.tables.columns.stages import is_stage

RECIPE = Recipe.load("default")
T = Input(name="cT", kind="ordered", levels=("T1", "T2", "T3", "T4a", "T4b"))


def fitted(inputs, columns, y):
    return fit_recipe(Sample(tuple(inputs), np.column_stack(columns) * 1.0, Binary(y * 1.0), np.arange(len(y))), RECIPE)


def by_level(rates, count=40):
    """Levels and outcomes with exactly these rates. No patient has a level whose rate is None."""
    seen = {level: rate for level, rate in enumerate(rates) if rate is not None}
    return np.repeat(list(seen), count), np.concatenate([np.arange(count) < rate * count for rate in seen.values()])


def risks(fit, model, item=T):
    return fit.models[model].risk({item.name: np.arange(5.0)}, 5)


@pytest.mark.parametrize("rates", [(0.3, 0.15, 0.6, 0.8, 0.7), (0.8, 0.5, 0.6, 0.7, 0.1), (0.1, 0.2, 0.4, 0.6, 0.9)])
def test_a_stage_alone_gives_the_isotonic_regression(rates):
    levels, y = by_level(rates)
    fit, rising = fitted([T], [levels], y), rates[-1] > rates[0]
    expected = IsotonicRegression(increasing=rising).fit(levels, y * 1.0).predict(np.arange(5))
    assert risks(fit, "nomogram") == pytest.approx(expected)
    assert (np.diff(risks(fit, "blend")) * (1 if rising else -1) > -1e-12).all()
    assert np.ptp(risks(fit, "blend")) > 0.4


def test_a_type_may_rise_and_fall():
    item, rates = (
        Input(name="Borrmann", kind="ordered", levels=("I", "II", "III", "IV", "V")),
        (0.3, 0.1, 0.6, 0.8, 0.5),
    )
    levels, y = by_level(rates)
    assert risks(fitted([item], [levels], y), "nomogram", item) == pytest.approx(rates)


@pytest.mark.parametrize("model", ["nomogram", "blend"])
def test_levels_that_training_lacks_keep_the_order(model):
    levels, y = by_level((None, 0.2, 0.5, 0.8, None))
    found = risks(fitted([T], [levels], y), model)
    assert found[0] == found[1] < found[2] < found[3] == found[4]


def test_odds_ratios_name_the_pooled_levels():
    levels, y = by_level((0.3, 0.1, 0.5, 0.9, 0.7))
    table = pd.DataFrame({"ID": range(len(y)), "cT": np.array(T.levels)[levels], "LN": y * 1})
    odds = train(table, outcome="LN", split="none", jobs=1).tables["odds-ratios"].set_index("term")["odds_ratio"]
    assert odds.to_dict() == pytest.approx({"cT: T3 against T1 or T2": 4, "cT: T4a or T4b against T1 or T2": 16})


@pytest.mark.parametrize(
    ("name", "cells", "stage"),
    [
        ("TNM", "IA,IB,II,IIIA,IIIB", True),
        ("cT", "cT1-2,cT3,cT4a", True),
        ("PS", "ECOG 0,ECOG 1,ECOG 2-3", True),
        ("Differentiation", "Well differentiated,Moderately differentiated,Undifferentiated", True),
        ("分化程度", "高分化,中分化,中低分化,低分化", True),
        ("Borrmann grade", "I,II,III", False),
        ("Gross", "Type 1,Type 2,Type 3", False),
        ("BMI", "low,medium,high", False),
        ("Years", "<50,50-70,>70", False),
        ("cT", "T1-2,T2-3,T4", False),
    ],
)
def test_which_columns_are_stages(name, cells, stage):
    levels, ordered = find_levels(reversed(cells.split(",")))
    assert levels == tuple(cells.split(","))
    assert is_stage(Input(name=name, kind="ordered" if ordered else "categorical", levels=levels)) == stage


@pytest.mark.parametrize(("differing", "kept"), [(0, ["cT"]), (2, ["cT"]), (50, ["broad", "cT"])])
def test_a_stage_that_is_stated_twice_enters_once(differing, kept):
    levels, y = by_level((0.1, 0.2, 0.4, 0.6, 0.9))
    broad, rows = np.minimum(levels, 3), np.random.default_rng(0).permutation(len(y))[:differing]
    broad[rows] = np.where(y[rows], 3, 0)
    fit = fitted([Input(name="broad", kind="ordered", levels=("T1", "T2", "T3", "T4")), T], [broad, levels], y)
    assert list(fit.models["nomogram"].input_names) == list(fit.models["blend"].input_names) == kept


@pytest.mark.parametrize(("by_difference", "inputs"), [(0, 1), (2, 2)])
def test_twins_with_opposite_signs_stay_only_if_their_difference_predicts(by_difference, inputs):
    rng = np.random.default_rng(1)
    first, difference = rng.normal(size=(2, 200))
    y = rng.random(200) < expit(first + by_difference * difference)
    x = np.column_stack([first, first + 0.02 * difference if not by_difference else first + 0.4 * difference])
    assert np.prod(Binary(y * 1.0).regress(x).part.weights) < 0
    assert len(fitted([Input(name="a"), Input(name="b")], x.T, y).models["nomogram"].input_names) == inputs


@pytest.mark.parametrize(("slope", "shrunk"), [(2, False), (15, True), (1000, True)])
def test_only_a_nearly_separated_fit_is_shrunk(slope, shrunk):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = rng.random(200) < expit(slope * x)
    fit = fitted([Input(name="a")], [x], y)
    nomogram = fit.regressions["nomogram"]
    assert 100 * 2 * logit(0.9) / (fit.models["blend"].part.weights[0] * np.ptp(x)) >= 25
    assert fit.models["blend"].risk({"a": x}, 200).mean() == pytest.approx(y.mean(), abs=1e-4)
    assert nomogram.fit.shrunk == shrunk
    assert 100 * 2 * logit(0.9) / (nomogram.weight("a") * np.ptp(x)) >= 25
    assert np.isfinite(nomogram.fit.ratios()).all()


def test_a_steep_effect_that_many_patients_prove_is_not_shrunk():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    y = rng.random(1000) < expit(4 * x)
    fit, reference = fitted([Input(name="a")], [x], y), LogisticRegression(alpha=0, tol=1e-10).fit(x[:, None], y)
    assert fit.models["nomogram"].part.weights == pytest.approx(reference.coef_[0], rel=1e-5)
    assert fit.models["blend"].part.weights == pytest.approx(reference.coef_[0], rel=0.05)


def test_the_ridge_fit_equals_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(3, 2, size=(100, 3))
    y = (x[:, 0] > x[:, 1]) * 1.0
    part, reference = Binary(y).regress(x, np.full(3, 0.5)).part, LogisticRegression(alpha=0.5, tol=1e-10).fit(x, y)
    assert [part.intercept, *part.weights] == pytest.approx([*reference.intercept_, *reference.coef_[0]], abs=1e-4)


def test_a_stage_with_many_substages_is_still_chosen():
    rng = np.random.default_rng(0)
    names, rank = ["IA", "IB", "IIA", "IIB", "IIIA", "IIIB", "IIIC", "IV"], np.arange(240) % 8
    table = pd.DataFrame(rng.normal(size=(240, 11)).round(2)).add_prefix("Test ")
    table = table.assign(Stage=np.array(names)[rank], Y=(rng.random(240) < 0.35 + 0.04 * rank).astype(int))
    results = train(table, outcome="Y", predictors="*", split="none", recipe={"design": {"folds": 2}}, jobs=1)
    assert "Stage" in results.predictor.model("nomogram").input_names
