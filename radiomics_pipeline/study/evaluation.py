"""Risks and outcomes to figures of merit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.predictor import FINAL, NOMOGRAM
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.stats import calibration, roc
from radiomics_pipeline.stats.decision import net_benefit
from radiomics_pipeline.stats.estimate import UNDEFINED, Estimate
from radiomics_pipeline.study.results import CV, CV_SELECTED, Curves

_METRICS = {
    "auc": roc.auc,
    "brier": calibration.brier_score,
    "log_loss": calibration.log_loss,
    "calibration_slope": calibration.calibration_slope,
    "calibration_intercept": calibration.calibration_in_the_large,
}
_QUESTIONS = [(NOMOGRAM, "clinical"), (NOMOGRAM, "volume"), (NOMOGRAM, "rad-score"), ("rad-score", "volume")]
_THRESHOLDS = np.arange(1, 100) / 100
_PATIENTS_PER_CALIBRATION_POINT = 15


@dataclass(frozen=True)
class Scored:
    """One set of patients under every model."""

    name: str
    labels: pd.DataFrame  # ID, and source if tables were stacked
    y: Floats
    risks: Mapping[str, Floats]


@dataclass(frozen=True)
class Choices:
    """What cross-validation settled."""

    final: str
    final_was_chosen: bool  # and not named by the recipe
    cutoffs: Mapping[str, float]


def metrics_table(sets: list[Scored], choices: Choices) -> pd.DataFrame:
    rows = []
    for scored in sets:
        for shown, name, model in _listings(scored, choices):
            risk = scored.risks[model]
            rows += [(shown, name, metric, *measure(scored.y, risk)) for metric, measure in _METRICS.items()]
            right = (risk >= choices.cutoffs[model]) == scored.y
            for metric, outcome in [("sensitivity", 1), ("specificity", 0)]:
                rows.append((shown, CV_SELECTED if name == CV else name, metric, *_share(right[scored.y == outcome])))
    return pd.DataFrame(rows, columns=["model", "set", "metric", "value", "lower", "upper"])


def predictions_table(sets: list[Scored], choices: Choices) -> pd.DataFrame:
    frames = [
        scored.labels.assign(set=name, model=shown, outcome=scored.y.astype(int), risk=scored.risks[model])
        for scored in sets
        for shown, name, model in _listings(scored, choices)
    ]
    table = pd.concat(frames, ignore_index=True)
    return table[["ID", "set", "model", "outcome", "risk", *sets[0].labels.columns[1:]]]


def comparisons_table(sets: list[Scored]) -> pd.DataFrame:
    rows = []
    for scored in sets:
        for model, against in _QUESTIONS:
            if {model, against} <= set(scored.risks):
                test = roc.delong_test(scored.y, scored.risks[model], scored.risks[against])
                rows.append((scored.name, model, against, *test.difference, test.p))
    return pd.DataFrame(rows, columns=["set", "model", "against", "auc_difference", "lower", "upper", "p"])


def curves_of(y: Floats, risk: Floats) -> Curves:
    curve = roc.roc_curve(y, risk)
    groups = int(np.clip(len(y) // _PATIENTS_PER_CALIBRATION_POINT, 2, 10))
    points = calibration.calibration_points(y, risk, groups=groups)
    benefit, treat_all = (net_benefit(y, risks, _THRESHOLDS) for risks in (risk, np.ones(len(y))))
    return Curves(
        pd.DataFrame({"false_positive_rate": 1 - curve.specificity[::-1], "sensitivity": curve.sensitivity[::-1]}),
        pd.DataFrame(points._asdict()).rename(columns={"predicted": "risk"}),
        pd.DataFrame({"threshold": _THRESHOLDS, "net_benefit": benefit, "treat_all": treat_all}),
    )


def _listings(scored: Scored, choices: Choices) -> Iterator[tuple[str, str, str]]:
    """The model's name as listed, the set's name as listed, and the model."""
    yield FINAL, CV_SELECTED if scored.name == CV and choices.final_was_chosen else scored.name, choices.final
    for model in scored.risks:
        yield model, scored.name, model


def _share(flags: np.ndarray) -> Estimate:
    if not len(flags):
        return UNDEFINED
    lower, upper = calibration.wilson_limits(flags.mean(), np.array(len(flags)))
    return Estimate(float(flags.mean()), float(lower), float(upper))
