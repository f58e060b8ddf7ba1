"""The further tables of the five studies, against independent references."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import risks, signal_cohort
from scipy.stats import chi2, chi2_contingency, kruskal
from sklearn.metrics import auc, confusion_matrix, roc_auc_score

from radiomics_pipeline import train
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.metrics.roc import weighted_areas

EARLY, ADVANCED = ["0", "Tis", "pTis", "Ia", "1A", "ⅠA期", "Stage IA"], ["IB", "1b", "IIA", "III", "4"]
SPLITS = {"folds": 2, "test_share": 0.5, "split_seeds": [3]}
BASE = {"learners": {"use": ["logistic"], "resampling": "weighted"}, "final": "logistic"}


@pytest.fixture(scope="module")
def table():
    table = signal_cohort(patients=400)[["ID", "LN", "Age", "Sex", "cT"]].copy()
    table["Age"] += 4 * table["LN"]
    table["pTNM"] = np.where(table["LN"] == 1, np.resize([*EARLY, *ADVANCED, "I", "T2N0"], len(table)), "")
    return table


@pytest.fixture(scope="module")
def results(table):
    stages = Recipe.load("screening-xgboost").evaluation.model_dump()["subgroups"]
    recipe = BASE | {
        "design": SPLITS | {"cross_validate_splits": False},
        "clinical": {"selection": "univariable-multivariable"},
        "evaluation": {"bootstraps": 200, "cutoff": "prevalence", "subgroups": stages, "comparators": ["cT"]},
        "supplement": {"mean_roc": True, "bootstrap_auc": True, "baseline_by": "cT"},
        "variants": {"plain": {"learners": {"resampling": None}}, "7:3": {"design": {"test_share": 0.3}}},
    }
    return train(table, outcome="LN", recipe=recipe, jobs=1)


@pytest.fixture(scope="module")
def held(table, results):
    held = table.set_index("ID").join(risks(results), how="inner")
    return held.assign(called=held["risk"] >= results.predictor.model("final").cutoff)


def area(curve):
    return auc(curve["false_positive_rate"], curve["sensitivity"])


@pytest.mark.parametrize(("name", "stages"), [("early stage", EARLY), ("advanced stage", ADVANCED)])
def test_early_cancer_is_stage_0_or_ia(results, held, name, stages):
    part = held[held["pTNM"].isin([*stages, ""])]
    own = {key: rows[rows["subgroup"] == name] for key, rows in results.tables.items() if key.startswith("subgroup-")}
    assert set(stages) < set(part["pTNM"]) and set(own["subgroup-predictions"]["ID"]) == set(part.index)
    assert area(own["subgroup-roc"]) == pytest.approx(roc_auc_score(part["LN"], part["risk"]))
    counts = confusion_matrix(part["LN"], part["called"])
    found = own["subgroup-confusion"][["tn", "fp", "fn", "tp", "chi_square", "p"]].iloc[0]
    assert found.tolist() == pytest.approx([*counts.ravel(), *chi2_contingency(counts, correction=False)[:2]])


def test_stages_that_cannot_be_placed_are_counted(results, table):
    reasons = results.tables["skipped"].query("column == 'pTNM'")["reason"]
    opening = f'{(table["pTNM"] == "I").sum()} rows with "I" could lie'
    assert len(reasons) == 3 and reasons[:2].str.startswith(opening).all()
    assert reasons.iloc[2] == f"none of its subgroups takes {(table['pTNM'] == 'T2N0').sum()} cases, with T2N0"


def test_errors_are_counted_at_each_value_of_a_score(results, held):
    errors = results.tables["comparator-errors"].set_index("level")
    assert list(errors.index) == ["T1", "T2", "T3", "T4"]
    for level, part in held.groupby("cT"):
        expected = confusion_matrix(part["LN"], part["called"], labels=[0, 1]).ravel().tolist()
        assert errors.loc[level, ["tn", "fp", "fn", "tp"]].tolist() == expected
    assert area(results.tables["comparator-roc"]) == pytest.approx(roc_auc_score(held["LN"], held["cT"].rank()))


def test_a_split_without_folds_has_the_test_figures_of_a_whole_study(results, table):
    recipe = results.recipe.model_dump(include={"learners", "final", "clinical", "evaluation"})
    whole = train(table, outcome="LN", recipe=recipe | {"design": SPLITS}, jobs=1).tables["splits"]
    assert "cv" in set(whole["set"])
    pd.testing.assert_frame_equal(results.tables["splits"], whole.query("set == 'test'").reset_index(drop=True))


@pytest.mark.parametrize(("name", "key", "count"), [("splits", "seed", 1), ("variants", "variant", 2)])
def test_the_curves_of_reruns_have_their_aucs(results, name, key, count):
    aucs = results.tables[name].query("metric == 'auc' and set == 'test'").set_index([key, "model"])["value"]
    assert results.tables[f"{name}-roc"][key].nunique() == count
    for keys, curve in results.tables[f"{name}-roc"].groupby([key, "model"]):
        assert area(curve) == pytest.approx(aucs[keys])


def test_resampled_aucs(results, held):
    rng = np.random.default_rng(0)
    y, score, weights = rng.integers(2, size=50), rng.integers(6, size=50) / 5, rng.integers(4, size=(3, 50))
    assert weighted_areas(y, score, weights) == pytest.approx(
        [roc_auc_score(y, score, sample_weight=w) for w in weights]
    )
    aucs = results.tables["bootstrap-auc"]["auc"]
    assert len(aucs) == 200 and abs(aucs.mean() - roc_auc_score(held["LN"], held["risk"])) < 3 * aucs.sem()


def test_both_steps_of_the_clinical_selection(results, table, held):
    own = table[~table["ID"].isin(held.index)]
    x = pd.get_dummies(own[["Age", "Sex", "cT"]], drop_first=True, dtype=float).assign(one=1.0)
    steps = results.tables["clinical-selection"].set_index("variable")

    def likelihood(*names):
        return sm.Logit(own["LN"], x.filter(regex="|".join(["one", *names]))).fit(disp=0).llf

    assert steps["kept"].to_dict() == {"Age": True, "Sex": False, "cT": True}
    assert steps.loc["Sex", "univariable_p"] == pytest.approx(chi2.sf(2 * (likelihood("Sex") - likelihood()), 1))
    together = chi2.sf(2 * (likelihood("Age", "cT") - likelihood("Age")), 3)
    assert steps.loc["cT", "multivariable_p"] == pytest.approx(together, rel=1e-4)
    assert np.isnan(steps.loc["Sex", "multivariable_p"])


def test_counts_after_resampling_and_a_baseline_of_four_groups(results, table, held):
    before = np.bincount(table["LN"][~table["ID"].isin(held.index)]).tolist()
    assert results.tables["resampling"].to_numpy().tolist() == [["before", *before], ["after", 100, 100]]
    age = results.tables["baseline-by-column"].iloc[0]
    assert age["p"] == pytest.approx(kruskal(*(part["Age"] for _, part in table.groupby("cT"))).pvalue)
