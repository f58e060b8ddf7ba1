"""Small synthetic cohorts for the tests."""

import numpy as np
import pandas as pd

# The default recipe with under a fifth of its LASSO paths in each fit, for tests that do not judge the rad-score.
FEW_FOLDS = {"rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}


def feature_names(count):
    return [f"original_glcm_Synthetic{i}" for i in range(count)]


def noise_cohort(seed, patients=200, features=1130):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(patients, features)), columns=feature_names(features))
    head = {"ID": [f"P{i:03d}" for i in range(patients)], "LN": rng.binomial(1, 0.45, patients)}
    return pd.concat([pd.DataFrame(head), table], axis=1)


def signal_cohort(seed=0, patients=200, features=30):
    """The outcome follows three features, the volume, age and stage."""
    rng = np.random.default_rng([seed, 1])
    table = noise_cohort(seed, patients, features).copy()
    size, stage = rng.normal(size=patients), rng.integers(1, 5, patients)
    table["original_shape_VoxelVolume"] = np.exp(9 + size)
    table["Age"] = rng.integers(35, 85, patients)
    table["Sex"] = rng.choice(["Female", "Male"], patients)
    table["cT"] = [f"T{t}" for t in stage]
    table["CEA (ng/mL)"] = rng.lognormal(1, 1.3, patients).round(2)
    log_odds = (
        table[feature_names(3)] @ [1.2, -1.0, 0.8] + 0.5 * size + 0.04 * (table["Age"] - 60) + 0.8 * (stage - 2.5)
    )
    table["LN"] = rng.binomial(1, 1 / (1 + np.exp(-log_odds)))
    return table


def graded_cohort(seed=0, patients=200, features=6):
    """The signal cohort, with a time to death and an N stage that both follow its features, age and stage."""
    table, rng = signal_cohort(seed, patients, features).drop(columns="LN"), np.random.default_rng([seed, 2])
    score = table[feature_names(3)] @ [0.7, -0.6, 0.4] + 0.03 * (table["Age"] - 60) + 0.4 * (table["cT"] > "T2")
    death, contact = rng.exponential(50 * np.exp(-score)), rng.uniform(20, 110, patients)
    level = np.digitize(2 * score + rng.logistic(size=patients), [-1.5, 0.3, 2])
    follow_up = {"OS (months)": np.minimum(death, contact).round(1), "Dead": (death <= contact).astype(int)}
    return table.assign(**follow_up, pN=[f"N{one}" for one in level])


def metric(results, model, name="auc", within="test"):
    return results.metrics.set_index(["model", "set", "metric"]).loc[(model, within, name), "value"]


def risks(results, model="final", within="test"):
    rows = results.predictions
    return rows[(rows["model"] == model) & (rows["set"] == within)].set_index("ID")["risk"]
