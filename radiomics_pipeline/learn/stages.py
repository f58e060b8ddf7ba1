"""Making stages and grades act in one direction, by pooling neighbouring levels that would break their order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from radiomics_pipeline.outcomes.outcome import Mask, Outcome
from radiomics_pipeline.predictor import Coding, Input, Values
from radiomics_pipeline.predictor.inputs import column_spans, design_matrix
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.tables.columns.stages import is_stage


@dataclass(frozen=True)
class Stage:
    """A stage's levels, cut into runs that share a weight."""

    levels: int
    cuts: tuple[int, ...]  # the first level of each run but the lowest
    direction: int  # 1 if risk rises with the level, and -1 if it falls

    @property
    def runs(self) -> list[range]:
        """The levels of each run, lowest first."""
        return [range(start, end) for start, end in pairwise((0, *self.cuts, self.levels))]

    def without(self, cuts: Iterable[int]) -> Stage:
        """Return the stage with the runs on both sides of these cuts pooled."""
        return replace(self, cuts=tuple(sorted(set(self.cuts) - set(cuts))))


@dataclass(frozen=True)
class Terms:
    """Some inputs as a regression fits them, and as a model saves them.

    A stage is saved with a column for every level but the lowest, and fitted with one for every cut. That column
    marks the run above the cut or, `as_steps`, all levels above it, so that shrinking draws neighbours together.
    """

    codings: tuple[Coding, ...]
    stages: Mapping[str, Stage]
    as_steps: bool = False

    @property
    def spans(self) -> list[slice]:
        """Where each input lies among the fitted columns."""
        widths = [len(self.stages[c.input].cuts) if c.input in self.stages else c.width for c in self.codings]
        return [slice(start, end) for start, end in pairwise(np.cumsum([0, *widths]).tolist())]

    def design(self, values: Values, count: int) -> Floats:
        """Return the columns to fit, of shape [count, columns]."""
        saved = design_matrix(self.codings, values, count)
        return saved @ self._membership() if self.stages else saved

    def saved_weights(self, fitted: Floats) -> Floats:
        """Return a weight for each of the codings' columns, from those of the fitted columns."""
        return self._membership() @ fitted if self.stages else fitted

    def saved_covariance(self, fitted: Floats | None) -> Floats | None:
        """Return the covariance of the saved weights. Leading rows, such as the intercept's, stay as they are."""
        if fitted is None or not self.stages:
            return fitted
        membership = self._membership()
        spread = block_diag(np.eye(len(fitted) - membership.shape[1]), membership)
        return spread @ fitted @ spread.T

    def without(self, columns: Mask) -> Terms:
        """Return the terms without these fitted columns. An input that has none left goes."""
        codings, stages = [], {}
        for coding, span in zip(self.codings, self.spans, strict=True):
            gone = columns[span]
            if gone.all():
                continue
            if stage := self.stages.get(coding.input):
                stages[coding.input] = stage.without(np.array(stage.cuts)[gone].tolist())
            elif gone.any():
                coding = coding.model_copy(update={"indicators": tuple(np.array(coding.indicators)[~gone].tolist())})
            codings.append(coding)
        return replace(self, codings=tuple(codings), stages=stages)

    def worst_reversals(self, fitted: Floats) -> Mask:
        """Mark, for each stage, the cut at which these weights go farthest against its direction, if any does."""
        worst = np.zeros(len(fitted), dtype=bool)
        for coding, span in zip(self.codings, self.spans, strict=True):
            if stage := self.stages.get(coding.input):
                steps = stage.direction * (fitted[span] if self.as_steps else np.diff(fitted[span], prepend=0))
                worst[span.start + steps.argmin()] = steps.min() < 0
        return worst

    def _membership(self) -> Floats:
        """Which saved columns make up each fitted one, as [saved, fitted]."""
        spans = self.spans
        matrix = np.zeros((sum(coding.width for coding in self.codings), spans[-1].stop))
        for coding, saved, fitted in zip(self.codings, column_spans(self.codings), spans, strict=True):
            if stage := self.stages.get(coding.input):
                ends = [stage.levels if self.as_steps else run.stop for run in stage.runs[1:]]
                levels = np.array(coding.indicators)[:, None]
                matrix[saved, fitted] = (levels >= stage.cuts) & (levels < ends)
            else:
                matrix[saved, fitted] = np.eye(coding.width)
        return matrix


def stage_sizes(inputs: Iterable[Input]) -> dict[str, int]:
    """Return the number of levels of each input that is a stage or a grade."""
    return {item.name: len(item.levels) for item in inputs if is_stage(item)}


def terms_of(codings: Sequence[Coding], sizes: Mapping[str, int], values: Values, outcome: Outcome) -> Terms:
    """Return the terms of these inputs, with each level that the patients have still on its own.

    A stage's direction is its trend when taken alone, so that two related stages cannot be set against each other.
    A level that no patient has joins the nearest below it, or else the lowest that one has.
    """
    saved, stages = [], {}
    for coding in codings:
        if coding.input in sizes and coding.indicators:
            above = coding.columns(values[coding.input])
            rank = above @ np.arange(1, coding.width + 1)
            # Rounding keeps the order of the rows from deciding where there is no trend at all.
            direction = -1 if round(float(rank @ outcome.residuals()), 9) < 0 else 1
            stages[coding.input] = Stage(sizes[coding.input], coding.indicators, direction)
            coding = coding.model_copy(update={"indicators": tuple(range(1, sizes[coding.input])), "unseen": ()})
        saved.append(coding)
    return Terms(tuple(saved), stages)


def in_order(terms: Terms, weights_of: Callable[[Terms], Floats]) -> Terms:
    """Pool levels until a fit keeps every stage in order. `weights_of` fits the terms, by any kind of regression."""
    while terms.stages and (reversed_cuts := terms.worst_reversals(weights_of(terms))).any():
        terms = terms.without(reversed_cuts)
    return terms
