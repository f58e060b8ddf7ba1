import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from radiomics_pipeline.learn.learners.learner import Training, fit_learner
from radiomics_pipeline.learn.learners.nodes import Bins
from radiomics_pipeline.recipe.learner_registry import LEARNERS

FOREST = {"n_estimators": 8, "min_samples_leaf": 3}
BOOSTER = {"n_estimators": 15, "learning_rate": 0.5}


@pytest.mark.parametrize("case", ["plain", "weighted", "separated"])
@pytest.mark.parametrize(
    ("name", "options", "reference"),
    [
        ("random-forest", FOREST, RandomForestClassifier(**FOREST)),
        ("random-forest", FOREST | {"max_features": 0.5}, RandomForestClassifier(**FOREST, max_features=0.5)),
        ("extra-trees", FOREST | {"max_depth": 4}, ExtraTreesClassifier(**FOREST, max_depth=4)),
        ("adaboost", BOOSTER, AdaBoostClassifier(**BOOSTER)),
        ("adaboost", BOOSTER | {"max_depth": 2}, AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), **BOOSTER)),
    ],
)
def test_the_ensembles_are_scikit_learns_own(name, options, reference, case):
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 90, 7)).round()
    y = (x[:, 0] + (case != "separated") * rng.normal(size=90) > 0.5).astype(float)
    weights = np.where(y, 1.7, 0.6) if case == "weighted" else None
    fitted, bins = fit_learner(LEARNERS[name], Training(x, y, np.zeros(7, bool), 5, weights), options), Bins(x)
    reference.set_params(random_state=5).fit(bins.apply(x), y, sample_weight=weights)
    assert_allclose(fitted.score(new), reference.predict_proba(bins.apply(new))[:, 1], atol=1e-14)
    assert_allclose(fitted.importances() / fitted.importances().sum(), reference.feature_importances_, atol=1e-14)
