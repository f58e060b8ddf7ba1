"""Every option of the open bench gives chance on noise, and learns nothing from the patients whom it scores."""

import numpy as np
import pandas as pd
import pytest
from cohorts import feature_names, noise_cohort, signal_cohort
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from radiomics_pipeline import RecipeClassifier, compare, train

pytestmark = pytest.mark.slow

QUICK = {"rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}, "evaluation": {"bootstraps": 100}}
ENSEMBLES = {"ensembles": ["hard-vote", "soft-vote", "greedy", "stacking"], "vote_weights": {"own": 2}}
# One neighbour and an unpruned tree learn their rows by heart, so any leak would show.
RECIPES = {
    "mrmr, forced inputs, SMOTE, a nested search, a named meta-learner, passthrough": {
        "selection": {"start": "features", "method": "mrmr", "count": 4, "force": ["Age", feature_names(9)[-1]]},
        "learners": ENSEMBLES
        | {"use": ["knn"], "custom": {"own": make_pipeline(StandardScaler(), KNeighborsClassifier(1))}}
        | {"resampling": "smote", "search": {"draws": 2, "folds": 2}, "meta_learner": "logistic", "passthrough": True},
    },
    "rfe, the nomogram's variables, class weights, no recalibration, an own meta-learner": {
        "selection": {"start": "features", "method": "rfe", "count": 4, "clinical": "nomogram"},
        "learners": ENSEMBLES
        | {"custom": {"own": DecisionTreeClassifier(), "bayes": GaussianNB()}}
        | {"class_weight": "balanced", "recalibrate": False, "meta_learner": LogisticRegression()},
    },
}
each_recipe = pytest.mark.parametrize("recipe", [QUICK | recipe for recipe in RECIPES.values()], ids=RECIPES)


def noise(seed):
    return noise_cohort(seed, patients=120, features=60).assign(Age=np.random.default_rng(seed).integers(35, 85, 120))


def assert_chance(aucs):
    assert np.mean(aucs, axis=0) == pytest.approx(0.5, abs=0.06)


@each_recipe
def test_noise_gives_chance(recipe):
    runs = [train(noise(seed), outcome="LN", recipe=recipe, folds=StratifiedKFold(2), jobs=1) for seed in range(10)]
    aucs = pd.concat(run.metrics for run in runs).query("metric == 'auc' and set in ['cv', 'test']")
    assert_chance(aucs.groupby(["set", "model"])["value"].mean().to_numpy()[None])


@each_recipe
def test_scrambled_patients_move_no_risk_that_they_should_not(recipe):
    table = signal_cohort(patients=120, features=12).assign(set=["train"] * 90 + ["test"] * 30, fold=[1, 2] * 60)
    in_first_fold = (table["set"] == "train") & (table["fold"] == 1)
    other_tests, other_fold = table.copy(), table.copy()
    other_tests.loc[105:, "LN"] = 1 - table.loc[105:, "LN"]
    other_tests.loc[105:, feature_names(12)] *= -3
    other_tests.loc[105:, "Age"] -= 15
    other_fold.loc[in_first_fold, "LN"] = np.random.default_rng(0).permutation(table.loc[in_first_fold, "LN"])
    usual, *scrambled = (
        train(one, outcome="LN", split="set", folds="fold", recipe=recipe, jobs=1)
        .predictions.query("model != 'final'")
        .pivot(index="ID", columns="model", values="risk")
        for one in (table, other_tests, other_fold)
    )
    for risks, unmoved in zip(scrambled, [table["ID"][:105], table["ID"][in_first_fold]], strict=True):
        pd.testing.assert_frame_equal(risks.loc[unmoved], usual.loc[unmoved], check_exact=True)
        assert not risks.equals(usual)


def test_compare_and_the_classifier_give_chance_on_noise():
    first, second = (QUICK | recipe | {"final": "soft-vote"} for recipe in RECIPES.values())
    compared, classified = [], []
    for table in map(noise, range(10, 16)):
        found = compare(table, outcome="LN", recipe=[QUICK, second], split="none", folds=StratifiedKFold(2), jobs=1)
        compared.append(found.metrics.query("model == 'final' and metric == 'auc'")["value"])
        x, y = table.drop(columns="LN"), table["LN"]
        classified.append(cross_val_score(RecipeClassifier(first), x, y, cv=2, scoring="roc_auc").mean())
    assert_chance(compared)
    assert_chance(classified)


def test_the_classifier_scores_each_patient_alone():
    table = signal_cohort(patients=120, features=12)
    x, y = table.drop(columns="LN"), table["LN"]
    fitted = RecipeClassifier(QUICK | next(iter(RECIPES.values())), model="stacking").fit(x[:90], y[:90])
    scrambled = x[90:].copy()
    scrambled.loc[105:, feature_names(12)] *= -3
    np.testing.assert_array_equal(fitted.predict_proba(scrambled)[:15], fitted.predict_proba(x[90:])[:15])
