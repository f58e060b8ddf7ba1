"""The screens that come before the rad-score's LASSO, which each of its folds repeats on its own rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from radiomics_pipeline.stats.screening.presorted import Presorted
from radiomics_pipeline.stats.screening.univariate import prune_correlated


@dataclass
class Screens:
    """A test of each feature alone, then the pruning of correlated ones. `x` is [rows, features], without gaps."""

    x: np.ndarray
    # Takes the values of some rows and their mask to the test's title, statistics and p values.
    test: Callable[[np.ndarray, np.ndarray], tuple[str, np.ndarray, np.ndarray]]
    most_p: float | None
    correlate_by_ranks: bool
    most_correlation: float | None
    _steps: dict[bytes, dict[str, np.ndarray]] = field(default_factory=dict)

    def steps(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return the columns that these rows leave after each screen, by its title."""
        if (key := rows.tobytes()) not in self._steps:
            self._steps[key] = self._screen(rows)
        return self._steps[key]

    def survivors(self, rows: np.ndarray) -> np.ndarray:
        """Return the columns that these rows leave after every screen."""
        return [np.arange(self.x.shape[1]), *self.steps(rows).values()][-1]

    def _screen(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        x = self.x if rows.all() else self.x[rows]
        title, statistic, p = self.test(x, rows)
        steps, kept = {}, np.arange(x.shape[1])
        if self.most_p is not None:
            kept = steps[f"{title}, p < {self.most_p:g}"] = kept[p < self.most_p]
        if self.most_correlation is not None:
            compared = self._presorted.ranks(rows, kept) if self.correlate_by_ranks else x[:, kept]
            apart = prune_correlated(compared, np.abs(statistic[kept]), self.most_correlation)
            steps[f"Correlation, |r| ≤ {self.most_correlation:g}"] = np.sort(kept[apart])
        return steps

    @cached_property
    def _presorted(self) -> Presorted:
        return Presorted(self.x)
