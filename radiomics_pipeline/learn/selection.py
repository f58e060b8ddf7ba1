"""Choosing the learners' inputs. An input's columns stay or go together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.learners import quick_risks, shap_importance
from radiomics_pipeline.learn.sample import Mask, Rows
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.recipe import SelectionSettings
from radiomics_pipeline.stats.metrics.calibration import log_loss
from radiomics_pipeline.stats.metrics.classification import confusion_counts
from radiomics_pipeline.stats.metrics.roc import auc
from radiomics_pipeline.stats.regression.lasso import grid_for_residuals
from radiomics_pipeline.stats.screening.univariate import prune_correlated


@dataclass
class InputSelector:
    """Inputs are numbered; `owners` gives the input of each column of `x`."""

    x: Floats
    outcome: Outcome
    owners: Rows
    start: Callable[[Mask], Iterable[int]]  # the candidates, given the rows to learn from
    settings: SelectionSettings
    seed: int
    forced: Sequence[int] = ()  # these pass every step, and come first in a ranking
    count: int | None = None  # how many of the best to keep
    _funnels: dict[bytes, dict[str, list[int]]] = field(default_factory=dict)

    def __call__(self, rows: Mask) -> Rows:
        """The columns of the inputs that these rows select."""
        return self._columns(self._ranked(rows)[: self.count])

    def choose_count(self, folds: Rows) -> pd.DataFrame | None:
        """By held-out log loss under one fast learner, with the ranking repeated in each fold. Returns the curve."""
        most = len(self._ranked(np.ones(len(self.outcome), dtype=bool)))
        counts = sorted({min(max(count, len(self.forced)), max(most, 1)) for count in self.settings.top_k})
        if len(counts) < 2:
            self.count = max(min(self.settings.top_k), len(self.forced)) if counts else None
            return None
        events = self.outcome.as_binary()
        risks = np.empty((len(counts), len(events)))
        for held in (folds == fold for fold in np.unique(folds)):
            for row, count in enumerate(counts):
                x, y = self.x[:, self._columns(self._ranked(~held)[:count])], events[~held]
                risks[row, held] = quick_risks(x[~held], y, x[held], seed=self.seed) if x.size else y.mean()
        losses = [log_loss(events, risk).value for risk in risks]
        self.count = counts[int(np.argmin(losses))]
        curve = pd.DataFrame([auc(events, risk) for risk in risks]).rename(columns={"value": "auc"})
        curve.insert(0, "inputs", counts)
        curve = curve.assign(log_loss=losses, chosen=np.equal(counts, self.count))
        return curve.join(pd.DataFrame([_at_prevalence(events, risk) for risk in risks]))

    def funnel(self, rows: Mask) -> dict[str, list[int]]:
        """The inputs left after each step; after the last, best first if there is a top k."""
        key = rows.tobytes()
        if key not in self._funnels:
            settings, kept = self.settings, sorted({*self.forced, *self.start(rows)})
            steps = {
                f"Correlation, |r| ≤ {settings.correlation_limit}": settings.correlation_limit and self._uncorrelated,
                f"L1 at C = {settings.l1_c}": settings.l1_c and self._lasso,
                "SHAP above the median": settings.shap_above_median and self._above_median,
                "Ranked by SHAP": bool(settings.top_k) and self._by_importance,
            }
            funnel = self._funnels[key] = {"Candidates": kept}
            for name, step in steps.items():
                if callable(step):
                    columns = self._columns(kept)
                    owners = self.owners[columns]
                    left = step(self.x[rows][:, columns], self.outcome.take(rows), owners) if kept else []
                    kept = funnel[name] = list(dict.fromkeys([*self.forced, *left]))
        return self._funnels[key]

    def _ranked(self, rows: Mask) -> list[int]:
        return list(self.funnel(rows).values())[-1]

    def _columns(self, inputs: Sequence[int]) -> Rows:
        return np.flatnonzero(np.isin(self.owners, inputs))

    def _uncorrelated(self, x: Floats, outcome: Outcome, owners: Rows) -> list[int]:
        strength = np.where(np.isin(owners, self.forced), np.inf, np.abs(outcome.screen(x).statistic))
        apart = prune_correlated(x, strength, self.settings.correlation_limit or 1)
        return sorted(set(owners[apart].tolist()))

    def _lasso(self, x: Floats, outcome: Outcome, owners: Rows) -> list[int]:
        penalty = 1 / ((self.settings.l1_c or 1) * len(outcome))  # scikit-learn's C, on standardised columns
        grid = grid_for_residuals(x, outcome.residuals(), count=10)
        path = outcome.lasso_path(x, np.r_[grid[grid > penalty], penalty])
        return sorted(set(owners[path.coefficients[-1] != 0].tolist()))

    def _importances(self, x: Floats, outcome: Outcome, owners: Rows) -> tuple[Rows, Floats]:
        inputs, position = np.unique(owners, return_inverse=True)
        return inputs, np.bincount(position, shap_importance(x, outcome, seed=self.seed)).astype(float)

    def _above_median(self, x: Floats, outcome: Outcome, owners: Rows) -> list[int]:
        inputs, importances = self._importances(x, outcome, owners)
        # A lone input is its own median.
        return list(inputs[(importances > np.median(importances)) | (importances == importances.max())].tolist())

    def _by_importance(self, x: Floats, outcome: Outcome, owners: Rows) -> list[int]:
        inputs, importances = self._importances(x, outcome, owners)
        return list(inputs[np.argsort(-importances, kind="stable")].tolist())


def _at_prevalence(y: Floats, risk: Floats) -> dict[str, float]:
    """The figures of calling every risk at or above the prevalence an event."""
    tn, fp, fn, tp = confusion_counts(y, risk >= y.mean()).tolist()
    return {
        "accuracy": (tp + tn) / len(y),
        "precision": tp / (tp + fp) if tp + fp else np.nan,
        "recall": tp / (tp + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
    }
