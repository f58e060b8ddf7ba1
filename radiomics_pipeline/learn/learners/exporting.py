"""A user's fitted estimator as plain arrays, through the exporters of the registered learners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from radiomics_pipeline.learn.learners import boosters, forests
from radiomics_pipeline.learn.learners.nodes import Nodes, joined
from radiomics_pipeline.predictor.parts import Layer, Layers, Linear, Scaling, Single, Trees
from radiomics_pipeline.predictor.parts.base import logit
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe.estimators import export_kind, library_class, unwrapped


def export_estimator(estimator: Any, width: int) -> Single | None:
    """Return the part, or None where no exporter covers it. The caller checks it against the estimator's risks."""
    kind = export_kind(estimator)
    if kind is None:
        return None
    steps, model = unwrapped(estimator)
    scaling = _scaling(steps, width)
    if kind == "linear":
        weights = np.ravel(model.coef_) / scaling.scale
        return Linear(intercept=np.ravel(model.intercept_)[0] - weights @ scaling.centre, weights=weights)
    if kind == "mlp":
        layers = zip(model.coefs_, model.intercepts_, strict=True)
        return Layers(scaling=scaling, layers=tuple(Layer(weights=w, biases=b) for w, b in layers))
    splits = _OwnSplits(scaling, in_float32=kind != "lightgbm")
    if kind == "xgboost":
        trees = boosters.xgboost_trees(model.get_booster(), lambda bound: np.nextafter(np.float32(bound), -np.inf))
        # Its intercept is stored differently from release to release, so it is read off a prediction.
        row = np.zeros((1, width))
        margin = logit(estimator.predict_proba(row + scaling.centre)[:, 1].astype(float))
        return splits.part(trees, "log-odds", (margin - splits.part(trees, "log-odds").score(row + scaling.centre))[0])
    if kind == "lightgbm":
        return boosters.lightgbm_part(model.booster_, splits)
    if kind in ("tree", "forest"):
        return forests.averaged([model] if kind == "tree" else model.estimators_, splits)
    exporters = {"gbdt": forests.gbdt_part, "adaboost": forests.adaboost_part, "catboost": boosters.catboost_part}
    return exporters[kind](model, splits)


@dataclass(frozen=True)
class _OwnSplits:
    """The thresholds of trees that saw the scaled values themselves, and not their bins."""

    scaling: Scaling
    in_float32: bool

    def part(self, trees: Sequence[Nodes], output: Literal["risk", "log-odds"], intercept: float = 0) -> Trees:
        return joined(trees, output, intercept, self._thresholds)

    def _thresholds(self, column: int, bounds: Floats) -> Floats:
        if self.in_float32:
            # A value goes left as long as it rounds to a float32 that does.
            below = bounds.astype(np.float32)
            below = np.where(below > bounds, np.nextafter(below, -np.inf), below)
            bounds = below.astype(float) / 2 + np.nextafter(below, np.inf).astype(float) / 2
        return bounds * self.scaling.scale[column] + self.scaling.centre[column]


def _scaling(steps: Sequence[Any], width: int) -> Scaling:
    """All of a pipeline's scalers as one."""
    centre, scale = np.zeros(width), np.ones(width)
    for step in steps:
        if library_class(step) == "MinMaxScaler":
            shift, spread = -step.min_ / step.scale_, 1 / step.scale_
        else:
            shift = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
            spread = step.scale_
        centre = centre + scale * (0 if shift is None else shift)
        scale = scale * (1 if spread is None else spread)
    return Scaling(centre=centre, scale=scale)
