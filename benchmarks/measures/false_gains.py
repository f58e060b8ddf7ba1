"""How often the test of added value finds a difference where the added scores are synthetic noise.

python benchmarks/measures/false_gains.py [COHORTS]      about two seconds a cohort
"""

import sys

import numpy as np
import pandas as pd

from radiomics_pipeline import train

PATIENTS, FEATURES, LEVEL = 200, 10, 0.05
NOISE = ("rim3mm_", "inner2mm_", "slice_")
RECIPE = {
    "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3},
    "evaluation": {"bootstraps": 100},
    "blend": None,
    "final": "nomogram",
}


def tests_of(seed):
    """The outcome follows age and two of the tumour's features, and nothing else."""
    rng = np.random.default_rng(seed)
    names = [f"{prefix}original_glcm_Synthetic{at}" for prefix in ("", *NOISE) for at in range(FEATURES)]
    table = pd.DataFrame(rng.normal(size=(PATIENTS, len(names))), columns=names)
    age = rng.integers(35, 85, PATIENTS)
    log_odds = table[names[:2]] @ [0.8, -0.6] + 0.03 * (age - 60)
    table = table.assign(ID=range(PATIENTS), Age=age, LN=(log_odds + rng.logistic(size=PATIENTS) > 0).astype(int))
    return train(table, outcome="LN", recipe=RECIPE, jobs=1).tables["added-value"].assign(cohort=seed)


def main(cohorts=200):
    tests = pd.concat(map(tests_of, range(int(cohorts))))
    for name, own in tests.groupby("set"):
        differing, gaining = own["p"] < LEVEL, own["auc_difference"] > 0
        claimed = own["cohort"][(own["p_holm"] < LEVEL) & gaining].nunique()
        print(
            f"{name}: of {len(own)} tests, {differing.sum()} have p < {LEVEL}, and {(differing & gaining).sum()} of "
            f"those are gains. After Holm's correction, {claimed} of {cohorts} cohorts claim a gain."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
