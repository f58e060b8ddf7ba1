import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from radiomics_pipeline import InputError, train, validate

RECIPE = {"learners": {"use": ["logistic", "decision-tree"]}, "evaluation": {"bootstraps": 100}, "design": {"folds": 3}}


@pytest.fixture(scope="module")
def table():
    rng, count = np.random.default_rng(0), 150
    x, size, site = rng.normal(size=(count, 6)), rng.integers(10, 70, count), rng.choice(["antrum", "body"], count)
    event = rng.random(count) < 1 / (1 + np.exp(-(1.5 * x[:, 0] + (size - 40) / 12 + 2 * (site == "body") - 1)))
    frame = pd.DataFrame(x, columns=[f"original_glcm_F{at}" for at in range(6)])
    frame = frame.assign(ID=[f"P{at:03}" for at in range(count)], Size=size, Location=site)
    frame["CEA"] = [f"{value:.1f}" if value > 0.5 else "<0.5" for value in rng.lognormal(size=count)]
    frame.loc[::11, "Size"], frame.loc[::13, "Location"], frame.loc[::17, "original_glcm_F0"] = 999, None, np.nan
    return frame.assign(Group=np.where(event, "cancer", "healthy"))


@pytest.fixture(scope="module")
def results(table):
    return train(table, outcome="Group", positive="cancer", missing="999", recipe=RECIPE, jobs=1)


def held_out(results, table, model):
    listed = results.predictions.query("set == 'test' and model == @model")
    return table.set_index("ID", drop=False).loc[listed["ID"]], listed["risk"].to_numpy()


def test_every_model_repeats_its_test_risks_from_raw_columns(results, table):
    for name in ("final", *results.models):
        patients, risks = held_out(results, table, name)
        estimator = pickle.loads(pickle.dumps(results.estimator(name)))
        assert list(estimator.classes_) == ["cancer", "healthy"]
        for given in (patients, patients.iloc[:, ::-1], patients[estimator.feature_names_in_].to_numpy()):
            np.testing.assert_allclose(estimator.predict_proba(given), np.c_[risks, 1 - risks], atol=1e-12)
        assert estimator.risk(patients[:1]) == pytest.approx(risks[0])


def test_predict_calls_patients_as_the_study_did(results, table):
    patients, _ = held_out(results, table, "final")
    counts = results.tables["confusion"].query("set == 'test' and model == 'final'").iloc[0]
    assert (results.estimator().predict(patients) == "cancer").sum() == counts["tp"] + counts["fp"]


def test_scorers_get_the_direction_right_where_the_event_sorts_first(results, table):
    patients, risks = held_out(results, table, "clinical")
    found = permutation_importance(
        results.estimator("clinical"), patients, patients["Group"], scoring="roc_auc", n_repeats=2, random_state=0
    )
    importance = pd.Series(found.importances_mean, index=patients.columns)
    assert roc_auc_score(patients["Group"] == "cancer", risks) > 0.65
    assert importance["Size"] > 0.03
    assert importance["ID"] == importance["Group"] == importance["original_glcm_F0"] == 0


def test_a_new_category_counts_as_missing_with_a_warning(results, table):
    estimator = results.estimator("clinical")
    with pytest.warns(UserWarning, match='training saw no "cardia"'):
        risks = estimator.risk(table[:2].assign(Location=["cardia", "body"]))
    np.testing.assert_array_equal(risks, estimator.risk(table[:2].assign(Location=[None, "Body"])))


def test_what_cannot_be_scored_is_refused(results, table):
    estimator = results.estimator("clinical")
    with pytest.raises(InputError, match='no column "Size"'):
        estimator.risk(table.drop(columns="Size"))
    with pytest.raises(InputError, match='"large" is not a number'):
        estimator.risk(table.assign(Size="large"))
    with pytest.raises(InputError, match="columns without names"):
        estimator.risk(table.to_numpy())
    with pytest.raises(InputError, match="Choose one of final, clinical"):
        results.estimator("forest")
    with pytest.raises(InputError, match="RecipeClassifier"):
        cross_val_score(estimator, table, table["Group"], error_score="raise")


def test_a_validation_gives_its_saved_models(results, table):
    patients, risks = held_out(results, table, "final")
    validated = validate(results.predictor, patients.reset_index(drop=True), outcome="Group", jobs=1)
    np.testing.assert_allclose(validated.estimator().risk(patients), risks, atol=1e-12)


@pytest.mark.slow
def test_shaps_model_agnostic_explainers_take_it(results, table):
    import shap

    for name, explainer in [("nomogram", shap.KernelExplainer), ("rad-score", shap.SamplingExplainer)]:
        estimator = results.estimator(name)
        columns = table.dropna()[estimator.feature_names_in_]
        explaining = explainer(estimator.risk, columns[:1])
        values = explaining.shap_values(columns[1:4], silent=True)
        np.testing.assert_allclose(values.sum(axis=1) + explaining.expected_value, estimator.risk(columns[1:4]))
