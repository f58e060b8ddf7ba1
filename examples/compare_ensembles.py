"""Compare ensembles from start to finish, on synthetic patients.

python examples/compare_ensembles.py [FOLDER]      needs `pip install shap`

To use your own patients, replace `synthetic_patients()` with `pd.read_csv(...)`.
docs/running/python.md explains each step.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shap
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from radiomics_pipeline import RecipeClassifier, compare, train

FEATURES = ["Contrast", "Correlation", "JointEntropy", "ClusterShade", "SumAverage", "Imc1", "Imc2", "Idm"]


def synthetic_patients(count: int = 240) -> pd.DataFrame:
    """Return a table in which the risk depends on two features, the tumour's size and its location."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"original_glcm_{name}": rng.normal(size=count) for name in FEATURES})
    table["ID"] = [f"SYNTHETIC-{number:03}" for number in range(count)]
    table["Age"], table["Size"] = rng.integers(35, 85, count), rng.integers(10, 70, count)
    table["Location"] = rng.choice(["antrum", "body", "cardia"], count)
    texture = 1.2 * table["original_glcm_Contrast"] - 0.8 * table["original_glcm_Correlation"]
    log_odds = texture + (table["Size"] - 45) / 20 + 0.7 * (table["Location"] == "cardia")
    return table.assign(LN=rng.binomial(1, 1 / (1 + np.exp(-log_odds))))


def main(output: Path) -> None:
    """Print the comparison, and write its report and a Shapley plot to `output`."""
    patients = synthetic_patients()
    X, y = patients.drop(columns="LN"), patients["LN"]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)

    # 1. Recipes. The learners are our own, and take single features, which are selected again in every fold.
    learners = {
        "ridge": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(15, min_samples_leaf=5),
    }

    def ensemble(kind: str) -> dict:
        return {
            "selection": {"start": "features"},
            "learners": {"custom": learners, "ensembles": [kind]},
            "final": kind,
        }

    recipes = {"nomogram": {"final": "nomogram"}, "vote": ensemble("soft-vote"), "stack": ensemble("stacking")}

    # 2. All of them on the same patients and folds, with paired tests.
    comparison = compare(patients, outcome="LN", recipe=recipes, folds=folds, output=output / "comparison", jobs=1)
    print(comparison)

    # 3. A recipe is also a scikit-learn classifier. Test patients stay out of this too.
    tested = patients["ID"].isin(comparison.predictions.query("set == 'test'")["ID"])
    aucs = cross_val_score(RecipeClassifier(recipes["vote"]), X[~tested], y[~tested], cv=folds, scoring="roc_auc")
    print(f"\nThe vote's AUC in each fold: {aucs.round(3)}")

    # 4. Train one recipe, and ask what its model relies on in the test set.
    results = train(patients, outcome="LN", recipe=recipes["vote"], folds=folds, jobs=1)
    vote = results.estimator("soft-vote")
    columns = X.loc[tested, vote.feature_names_in_]
    losses = permutation_importance(vote, columns, y[tested], scoring="roc_auc", random_state=0).importances_mean
    print("\nLoss of AUC when a column is shuffled:")
    print(pd.Series(losses, columns.columns).sort_values(ascending=False).round(3).to_string())

    shap.plots.beeswarm(results.explanation("soft-vote"), show=False)
    plt.title("The soft vote, on synthetic data")
    plt.savefig(output / "shap-beeswarm.png", dpi=150, bbox_inches="tight")
    plt.close()


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out/ensembles"))
