import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.study.evaluate.performance import performance_of
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet


@pytest.mark.parametrize(("y", "has_interval"), [([0] * 6 + [1] * 6, False), ([0] * 5 + [1, 0] + [1] * 5, True)])
def test_a_perfect_ranking_of_a_few_patients_is_not_stored_as_certain(y, has_interval):
    rows, risks = np.arange(12), [{"blend": np.linspace(0.1, 0.9, 12)}]
    scored = PredictionSet("test", pd.DataFrame({"ID": rows}), Binary(np.array(y, float)), rows, risks, draws=20)
    auc = performance_of(scored, {"blend": 0.5}, "blend")["blend"].metrics["auc"]
    assert (auc.lower is not None) == has_interval
