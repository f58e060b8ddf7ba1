"""The final model's AUC, at the main endpoint, in each bootstrap resample of the patients."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from radiomics_pipeline.outcomes.endpoint import Endpoint
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats.metrics.roc import weighted_areas
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet


def bootstrap_auc_table(sets: Sequence[PredictionSet], final: str) -> pd.DataFrame:
    """Tabulate the resamples of each held-out set or, without any, of the first repeat's out-of-fold risks."""
    frames = []
    for scored in [scored for scored in sets if not scored.cross_validated] or sets:
        endpoint = scored.outcome.endpoints[0]
        aucs = scored.bootstrap.resampled(
            partial(_areas, scored.outcome.at(endpoint), scored.risks_at(endpoint, final)[0])
        )
        frames.append(pd.DataFrame({"set": scored.name, "resample": np.arange(len(aucs)) + 1, "auc": aucs}))
    return pd.concat(frames, ignore_index=True)


def _areas(endpoint: Endpoint, risk: Floats, copies: Floats) -> Floats:
    """The weights for censoring stay those of the whole set."""
    return weighted_areas(endpoint.reached, risk, copies * endpoint.weights)
