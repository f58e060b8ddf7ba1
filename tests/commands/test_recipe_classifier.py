import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

from radiomics_pipeline import InputError, RecipeClassifier, train

SIMPLE = {"blend": None, "final": "nomogram"}


@pytest.fixture(scope="module")
def cohort():
    rng, count = np.random.default_rng(0), 100
    X = pd.DataFrame(rng.normal(size=(count, 5)), columns=[f"original_glcm_F{at}" for at in range(5)])
    X = X.assign(Size=rng.integers(10, 70, count), Location=rng.choice(["antrum", "body"], count))
    y = pd.Series(rng.binomial(1, 1 / (1 + np.exp(-X["original_glcm_F0"] - (X["Size"] - 40) / 10))), name="LN")
    X.loc[::9, "Size"] = np.nan
    return X, y


@pytest.mark.parametrize(
    "recipe",
    ["default", pytest.param({"learners": {"use": ["logistic", "decision-tree"]}}, marks=pytest.mark.slow)],
)
def test_the_risks_are_those_of_train(cohort, recipe, tmp_path, monkeypatch):
    X, y = cohort
    monkeypatch.chdir(tmp_path)
    results = train(X.assign(LN=y), outcome="LN", split="none", recipe=recipe, jobs=1)
    fitted = pickle.loads(pickle.dumps(clone(RecipeClassifier(recipe)).fit(X, y)))
    assert fitted.model_ == results.predictor.final
    np.testing.assert_allclose(fitted.predict_proba(X), results.estimator().predict_proba(X), atol=1e-12)
    nomogram = RecipeClassifier(recipe, model="nomogram").fit(X, y)
    np.testing.assert_allclose(nomogram.predict_proba(X), results.estimator("nomogram").predict_proba(X), atol=1e-12)
    assert not list(tmp_path.iterdir())


def test_neither_the_spelling_of_y_nor_the_index_matters(cohort):
    X, y = cohort
    expected = RecipeClassifier(SIMPLE).fit(X, y).predict_proba(X)
    indices = [pd.Index([7] * len(X)), pd.Index(np.arange(len(X)) / 7 + 100 * y, name="weight"), X.index[::-1]]
    for index, labels in zip(indices, [y == 1, y.map({0: "no", 1: "yes"}), y.to_numpy(float)], strict=True):
        fitted = RecipeClassifier(SIMPLE).fit(X.set_axis(index), labels)
        np.testing.assert_allclose(fitted.predict_proba(X), expected, atol=1e-12)
        np.testing.assert_array_equal(fitted.predict(X), np.unique(labels)[expected.argmax(axis=1)])
    fitted = RecipeClassifier(SIMPLE, positive="cancer").fit(X, y.map({0: "healthy", 1: "cancer"}))
    np.testing.assert_allclose(fitted.predict_proba(X), expected[:, ::-1], atol=1e-12)


def test_every_row_gets_a_probability_and_y_in_x_is_no_predictor(cohort):
    X, y = cohort
    fitted = RecipeClassifier().fit(X.assign(LN=y), y)
    odd = X.reindex([0, 1, -1]).assign(Size=[1e9, -5, np.nan])
    np.testing.assert_allclose(fitted.predict_proba(odd).sum(axis=1), 1)


@pytest.mark.slow
def test_scikit_learns_tools_take_it(cohort):
    X, y = cohort
    assert cross_val_score(RecipeClassifier(), X, y, cv=3, scoring="roc_auc", error_score="raise").mean() > 0.75
    numbers = X.drop(columns="Location").to_numpy()
    assert (cross_val_predict(RecipeClassifier(SIMPLE), numbers, y.to_numpy(), cv=3) == y).mean() > 0.65
    grid = {"recipe": [SIMPLE | {"final": "rad-score"}, SIMPLE]}
    search = GridSearchCV(RecipeClassifier(), grid, cv=3, scoring="roc_auc", error_score="raise").fit(X, y)
    assert search.best_params_ == {"recipe": SIMPLE}
    found = permutation_importance(search.best_estimator_, X, y, scoring="roc_auc", random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "Size"


def test_what_cannot_be_fitted_is_refused(cohort):
    X, y = cohort
    for labels, finding in [(X.index % 3, "holds 3"), (y.where(X.index > 0), "has gaps"), (y[1:], "y has 99")]:
        with pytest.raises(InputError, match=finding):
            RecipeClassifier().fit(X, labels)
    with pytest.raises(InputError, match="but no forest"):
        RecipeClassifier(SIMPLE, model="forest").fit(X, y)
    with pytest.raises(NotFittedError):
        RecipeClassifier().predict(X)


def test_importing_the_package_loads_no_scikit_learn():
    code = "import sys, radiomics_pipeline; assert not {'sklearn', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
