"""What each further score adds to the whole tumour's features and the clinical variables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from radiomics_pipeline.learn.fitting import Fit
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.study.evaluate.comparisons import DIFFERENCE, auc_tests, with_holm
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet, Risks


def added_value_tables(
    sets: Sequence[PredictionSet], fit: Fit, out_of_fold: Sequence[Risks], tested: Sequence[Sample]
) -> dict[str, pd.DataFrame]:
    """Return the table `added-value`, if there are several scores.

    `sets` are cross-validation and then the test sets. `out_of_fold` holds the blends' risks in each repeat of the
    first, and `tested` the patients of the others.
    """
    rows = []
    if not (additions := fit.additions.additions):
        return {}
    repeats = [out_of_fold, *([fit.addition_risks(patients)] for patients in tested)]
    for scored in (replace(one, repeats=risks) for one, risks in zip(sets, repeats, strict=True)):
        tests = auc_tests(scored, [addition.blends for addition in additions])
        for addition, test in zip(additions, tests, strict=True):
            group, baseline = addition.group, " + ".join(group.title for group in addition.baseline)
            aucs = [_concordance(scored, blend) for blend in addition.blends]
            rows.append((scored.name, group.title, baseline, *aucs, *test.difference, test.p))
    columns = ["set", "score", "baseline", "auc_with", "auc_without", *DIFFERENCE]
    return {"added-value": with_holm(pd.DataFrame(rows, columns=columns), ["set"])}


def _concordance(scored: PredictionSet, blend: str) -> float:
    """In cross-validation it is the mean over the folds, as the tested difference is."""
    parts = scored.by_fold(blend) if scored.folds else [(scored.outcome, scored.risks[blend])]
    values = np.array([outcome.concordance(risk).value for outcome, risk in parts])
    return float(pd.Series(values).mean())
