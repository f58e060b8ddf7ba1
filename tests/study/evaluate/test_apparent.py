"""The training set's own figures are those of the saved model, and stay apart from the honest ones."""

import numpy as np
import pytest
from cohorts import signal_cohort
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import predict, train


def test_apparent_figures_are_the_saved_model_on_its_training_patients():
    table = signal_cohort(features=4)
    recipe = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}
    results = train(table, outcome="LN", recipe=recipe, jobs=1)
    own = results.tables["apparent-predictions"].query("model == 'final'").set_index("ID")
    assert set(own.index) == set(results.predictions.query("set == 'cv'")["ID"])
    risks = predict(results.predictor, table).set_index("ID")["risk"][own.index].dropna()
    assert len(risks) > 0.9 * len(own)
    np.testing.assert_allclose(own["risk"][risks.index], risks, atol=1e-9)
    (auc,) = results.tables["apparent-metrics"].query("model == 'final' and metric == 'auc'")["value"]
    assert auc == pytest.approx(roc_auc_score(own["outcome"], own["risk"]))
    assert all(("apparent", model) in results.curves for model in results.models)
    stated = {*results.metrics["set"], *results.predictions["set"], *results.test_sets}
    assert "apparent" not in stated and "apparent" not in results.predictor.model_dump_json()
