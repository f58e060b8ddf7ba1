"""Whole studies with users' estimators."""

import numpy as np
import pandas as pd
import pytest
from cohorts import risks, signal_cohort
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from xgboost import XGBClassifier

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.learn.learners import InnerFolds

QUICK = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}
QUICK["evaluation"] = {"bootstraps": 200}
ENSEMBLES = ["hard-vote", "soft-vote", "greedy", "stacking"]


def test_cross_validated_risks_equal_scikit_learns():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.uniform(1, 2, (100, 3)), columns=["a", "b", "c"])
    y = (6 * (x["a"] - x["b"]) + random.logistic(size=100) > 0.5).astype(int)
    own, meta = {"bayes": GaussianNB(), "line": LogisticRegression()}, LogisticRegression()
    learners = {"custom": own, "ensembles": ["soft-vote", "stacking"], "meta_learner": meta, "recalibrate": False}
    table = x.assign(ID=[f"P{row:03}" for row in range(100)], LN=y, set="train")
    results = train(table, outcome="LN", split="set", recipe=QUICK | {"learners": learners}, jobs=1)
    vote, stack = (
        VotingClassifier([*own.items()], voting="soft"),
        StackingClassifier([*own.items()], meta, cv=InnerFolds(2)),
    )
    for name, theirs in {"soft-vote": vote, "stacking": stack}.items():
        ours = results.predictions[results.predictions["model"] == name]
        expected = cross_val_predict(theirs, x, y, cv=InnerFolds(2), method="predict_proba")[:, 1]
        np.testing.assert_allclose(ours["risk"], expected, rtol=0, atol=1e-9)
    assert results.predictor.final not in ("bayes", "soft-vote", "stacking")


@pytest.mark.parametrize(
    "options",
    [{"resampling": "smote", "meta_learner": "decision-tree"}, {"class_weight": "balanced", "recalibrate": False}],
)
@pytest.mark.slow
def test_scrambled_test_patients_move_no_other_patients_risk(options):
    learners = {"use": ["logistic"], "custom": {"bayes": GaussianNB()}, "vote_weights": {"bayes": 2}}
    recipe = QUICK | {"learners": learners | {"ensembles": ENSEMBLES, "passthrough": True} | options}
    table = signal_cohort(patients=120, features=4).assign(set=["train"] * 90 + ["test"] * 30)
    changed = table.copy()
    changed.loc[105:, "LN"] = 1 - changed.loc[105:, "LN"]
    changed.loc[105:, "Age"] -= 15
    runs = [train(one, outcome="LN", split="set", recipe=recipe, jobs=1).predictions for one in (table, changed)]
    pd.testing.assert_frame_equal(*(run[run["ID"].isin(table["ID"][:105])] for run in runs), check_exact=True)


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
