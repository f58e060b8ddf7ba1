"""In synthetic cohorts, how often the test of `compare` calls one of several equally good methods better.

python benchmarks/accuracy/comparisons.py [--cohorts 200]      under a minute on one core

Each method is a logistic regression on columns of its own, which are all equally strong, so no method is better.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.study.compare.running import paired_tests
from radiomics_pipeline.study.evaluate.prediction_set import PredictionSet

PATIENTS, COLUMNS, FOLDS = 120, 2, 5
# The number of methods, each column's log odds ratio, and the repeats of the cross-validation.
DESIGNS = {"noise": (2, 0, 1), "signal": (2, 0.6, 1), "three on noise": (3, 0, 1), "noise, three repeats": (2, 0, 3)}
LABELS = OutcomeLabels(name="LN", positive="1", negative="0")


def out_of_fold(x, outcome, fold_of):
    risk = np.empty(PATIENTS)
    for held in fold_of == np.arange(FOLDS)[:, None]:
        risk[held] = expit(outcome.take(~held).regress(x[~held]).part.score(x[held]))
    return risk


def claims_a_difference(seed, methods, effect, repeats):
    rng, patients = np.random.default_rng(seed), np.arange(PATIENTS)
    x = rng.normal(size=(methods, PATIENTS, COLUMNS))
    outcome = Binary(y=rng.binomial(1, expit(effect * x.sum(axis=(0, 2)) - 0.4)).astype(float), labels=LABELS)
    folds = [stratified_folds(outcome.strata(), patients, FOLDS, rng.integers(2**31)) for _ in range(repeats)]
    risks = [{str(at): out_of_fold(own, outcome, fold_of) for at, own in enumerate(x)} for fold_of in folds]
    scored = PredictionSet("cv", pd.DataFrame({"ID": patients}), outcome, patients, risks, folds, cross_validated=True)
    return bool((paired_tests([scored])["p_holm"] < 0.05).any())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    count = parser.parse_args().cohorts
    for name, design in DESIGNS.items():
        claims = sum(claims_a_difference(seed, *design) for seed in range(count))
        print(f"{name}: a difference was claimed in {claims} of {count} cohorts", flush=True)


if __name__ == "__main__":
    main()
