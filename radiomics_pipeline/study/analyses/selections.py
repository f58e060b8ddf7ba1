"""How often the folds kept each input."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from radiomics_pipeline.learn.forcing import Selected

Selections = Mapping[str, Selected]


def selection_tables(whole: Selections, folds: Sequence[Selections]) -> dict[str, pd.DataFrame]:
    """Count the folds that kept each input: anywhere, and in each selection that took place in any fit."""

    def anywhere(fit: Selections) -> list[str]:
        return list(dict.fromkeys(name for kept in fit.values() for name in kept.inputs))

    def by(selection: str, fit: Selections) -> list[str]:
        kept = fit.get(selection, Selected(()))
        return [name for name in kept.inputs if name not in kept.forced]

    tables = {"selection-frequency": _frequency(anywhere(whole), [anywhere(fold) for fold in folds])}
    parts = [
        _frequency(by(selection, whole), [by(selection, fold) for fold in folds]).assign(selection=selection)
        for selection in whole
        if any(selection in fit and fit[selection].took_place for fit in (whole, *folds))
    ]
    if parts := [part for part in parts if len(part)]:
        tables["selections"] = pd.concat(parts, ignore_index=True)
    return tables


def _frequency(kept: Sequence[str], folds: Sequence[Sequence[str]]) -> pd.DataFrame:
    counts = Counter(dict.fromkeys(kept, 0))
    counts.update(name for names in folds for name in names)
    rows = [(name, count, count / len(folds), name in kept) for name, count in counts.most_common()]
    return pd.DataFrame(rows, columns=["input", "folds", "share", "selected"])
