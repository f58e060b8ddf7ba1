"""Whole studies with users' estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from cohorts import risks, signal_cohort
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from xgboost import XGBClassifier

from radiomics_pipeline import InputError, predict, train

QUICK = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}
QUICK["evaluation"] = {"bootstraps": 200}
ENSEMBLES = ["hard-vote", "soft-vote", "greedy", "stacking"]


@pytest.mark.parametrize("with_ids", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_votes_and_stacks_equal_scikit_learns_as_anyone_would_write_them(with_ids):
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.uniform(1, 2, (110, 3)), columns=["c", "a", "b"])
    y = (6 * (x["a"] - x["b"]) + random.logistic(size=110) > 0.5).astype(int)
    own = {"bayes": GaussianNB(), "forest": RandomForestClassifier(3, max_depth=3, random_state=0)}
    learners = {"custom": own, "ensembles": ENSEMBLES, "meta_learner": LogisticRegression(), "recalibrate": False}
    table, ids = x.assign(LN=y, set=["train"] * 80 + ["test"] * 30), [f"row-{row + 1}" for row in range(110)]
    folds, trains = KFold(2, shuffle=True, random_state=1), table["set"] == "train"
    if with_ids:
        table = table.assign(ID=(ids := [f"P{row}" for row in range(110)])).iloc[::-1]
        table["fold"], folds = table.index % 2, PredefinedSplit(np.arange(80) % 2)
    recipe = {"learners": learners, "evaluation": QUICK["evaluation"]}
    results = train(table, outcome="LN", split="set", folds="fold" if with_ids else folds, recipe=recipe, jobs=1)
    vote = VotingClassifier([*own.items()], voting="soft")
    stack = StackingClassifier([*own.items()], LogisticRegression())
    for name, theirs in {"soft-vote": vote, "stacking": stack}.items():
        ours = pd.concat([risks(results, name, "cv"), risks(results, name)])[ids]
        held_out = cross_val_predict(theirs, x[trains], y[trains], cv=folds, method="predict_proba")
        tested = theirs.fit(x[trains], y[trains]).predict_proba(x[~trains])
        np.testing.assert_allclose(ours, np.r_[held_out, tested][:, 1], rtol=0, atol=1e-9)
        unpickled = pickle.loads(pickle.dumps(results.estimator(name)))
        np.testing.assert_allclose(unpickled.predict_proba(x[~trains]), tested, rtol=0, atol=1e-9)
    assert results.predictor.final not in ("bayes", "soft-vote", "stacking")


@pytest.mark.slow
def test_a_study_with_own_estimators_is_saved_reported_and_recorded(tmp_path):
    class Local(GaussianNB):
        """Workers cannot import it, like a notebook's class."""

    own = {
        "my forest": RandomForestClassifier(5, max_depth=3),
        "boost": XGBClassifier(n_estimators=5),
        "local": Local(),
    }
    recipe = QUICK | {"learners": {"custom": own, "ensembles": ENSEMBLES}, "final": "boost"}
    table = signal_cohort(patients=120, features=4)
    results = train(table, outcome="LN", recipe=recipe, output=tmp_path, jobs=2)
    saved = predict(tmp_path / "model.zip", table, jobs=1).set_index("ID")["risk"]
    np.testing.assert_allclose(saved[risks(results).index], risks(results), atol=1e-6)
    assert "my forest (RandomForestClassifier(max_depth=3" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="never imports code"):
        train(table, outcome="LN", recipe=tmp_path / "recipe.yaml")
