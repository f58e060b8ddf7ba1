"""Which models share a plot, and how the final one stands out among them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from radiomics_pipeline.report.figures.style import model_line
from radiomics_pipeline.runtime.phrases import counted, listed
from radiomics_pipeline.study.model_roles import ModelRole
from radiomics_pipeline.study.results import Results

MOST_OVERLAID = 6
# The first plot takes the final model, then these. Any other model follows them.
_FIRST = (
    *(ModelRole.NOMOGRAM, ModelRole.CLINICAL, ModelRole.RAD_SCORE, ModelRole.BLEND, ModelRole.CLINICAL_BLEND),
    *(ModelRole.STACK, ModelRole.VOTE, ModelRole.VOLUME),
)


@dataclass(frozen=True)
class Overlay:
    """The models of one plot."""

    curves: dict[str, pd.DataFrame]  # by model, the final one first
    final: str
    twins: dict[str, list[str]]  # by model, those with the same curve
    number: int  # among the plots of its kind and set, from 1
    others: int  # models that this plot lacks

    def label(self, model: str) -> str:
        """Name a model for the legend."""
        return f"{model} (final)" if model == self.final else model

    def line(self, model: str) -> dict[str, Any]:
        """Return a model's line, which is heavy and on top if the model is final."""
        return model_line(model) | ({"linewidth": 2, "zorder": 3} if model == self.final else {"linewidth": 0.9})

    def name(self, kind: str, suffix: str) -> str:
        """Name the plot's files, as roc-test and then roc2-test."""
        return f"{kind}{self.number if self.number > 1 else ''}-{suffix}"

    def title(self, title: str) -> str:
        """Return the title, which tells a further plot from the first."""
        return title if self.number == 1 else f"{title}: further models ({self.number - 1})"

    def caption(self, *, continued: bool) -> str:
        """Explain the heavy line and the models that are not drawn. `continued` says that other plots show them."""
        sentences = ["The heavy line is the final model."] if self.final in self.curves and len(self.curves) > 1 else []
        sentences += [f"The line of {model} is also that of {listed(same)}." for model, same in self.twins.items()]
        if self.others and self.number == 1:
            where = "The supplement's further figures show" if continued else "This figure leaves out"
            sentences.append(f"{where} {counted(self.others, 'other model')}.")
        return " ".join(sentences)


def overlays(results: Results, curves: Mapping[str, pd.DataFrame]) -> list[Overlay]:
    """Share the models' curves among plots of at most six, each with the final model. Equal curves are drawn once."""
    final = results.predictor.final
    distinct: dict[str, list[str]] = {}
    for model in dict.fromkeys([final, *results.models_with(*_FIRST), *results.models]):
        if model in curves:
            if twin := next((other for other in distinct if _same(curves[model], curves[other])), None):
                distinct[twin].append(model)
            else:
                distinct[model] = []
    if not distinct:
        return []
    always = [final] if final in distinct else []
    rest, room = [model for model in distinct if model != final], MOST_OVERLAID - len(always)
    groups, rest = [rest[:room]], rest[room:]
    if rest:
        groups += [part.tolist() for part in np.array_split(rest, math.ceil(len(rest) / room))]
    plots = []
    for number, group in enumerate(groups, start=1):
        drawn = {model: curves[model] for model in (*always, *group)}
        twins = {model: distinct[model] for model in drawn if distinct[model]}
        plots.append(Overlay(drawn, final, twins, number, len(curves) - len(drawn) - sum(map(len, twins.values()))))
    return plots


def _same(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    return one.shape == other.shape and np.allclose(one, other, rtol=0, atol=1e-9, equal_nan=True)
