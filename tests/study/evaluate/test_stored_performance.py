import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.stats.metrics.roc import youden_cutoff
from radiomics_pipeline.study.evaluate.performance import performance_of
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet


@pytest.mark.parametrize(("y", "has_interval"), [([0] * 6 + [1] * 6, False), ([0] * 5 + [1, 0] + [1] * 5, True)])
def test_a_perfect_ranking_of_a_few_patients_is_not_stored_as_certain(y, has_interval):
    rows, risks = np.arange(12), [{"blend": np.linspace(0.1, 0.9, 12)}]
    scored = PredictionSet("test", pd.DataFrame({"ID": rows}), Binary(np.array(y, float)), rows, risks, draws=20)
    auc = performance_of(scored, {"blend": 0.5}, "blend")["blend"].metrics["auc"]
    assert (auc.lower is not None) == has_interval


@pytest.mark.parametrize(("signal", "least", "most"), [(0, -0.06, 0.06), (3, 0.78, 0.9)])
def test_figures_at_a_cutoff_that_the_same_patients_chose_are_not_flattered(signal, least, most):
    """Youden's index is truly 0 for noise, and 0.87 for groups that lie three SDs apart."""
    rng, rows, indices = np.random.default_rng(0), np.arange(60), []
    y = (rows % 2).astype(float)
    for _ in range(40):
        risk = 1 / (1 + np.exp(-rng.normal(signal * y)))
        patients = pd.DataFrame({"ID": rows}), Binary(y), rows
        scored = PredictionSet("cv", *patients, [{"m": risk}], [rows % 5], draws=20, cross_validated=True)
        found = performance_of(scored, {"m": youden_cutoff(y, risk)}, "m", by_youden=True)["m"].metrics
        indices.append(found["sensitivity"].value + found["specificity"].value - 1)
    assert least < np.mean(indices) < most
