"""Decision curves (Vickers and Elkin, 2006)."""

import numpy as np

from radiomics_pipeline.stats.columns import binary, finite


def net_benefit(y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """True positives per patient, less false positives weighed by each threshold's odds.

    Patients at or above the threshold are treated, so risks of 1 give the curve for treating everyone.
    """
    event, risk, thresholds = binary(y) == 1, finite(risk), finite(thresholds)
    if ((thresholds < 0) | (thresholds >= 1)).any():
        raise ValueError("Risk thresholds must be at least 0 and less than 1.")
    true, false = (len(risks) - np.searchsorted(np.sort(risks), thresholds) for risks in (risk[event], risk[~event]))
    return (true - false * thresholds / (1 - thresholds)) / len(risk)
