import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cohorts import feature_names, signal_cohort
from scipy.stats import rankdata
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from radiomics_pipeline.learn.coding import learn_imputer
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.regression import choose_inputs
from radiomics_pipeline.learn.selection import InputSelector
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Coding
from radiomics_pipeline.recipe import ClinicalSettings, SelectionSettings
from radiomics_pipeline.stats.screening.agreement import icc
from radiomics_pipeline.stats.screening.univariate import mann_whitney, ranks

CROSS_FITTED = "fit_transform scores each patient out of fold, as scikit-learn's own TargetEncoder does"


@parametrize_with_checks(
    [RadScoreTransformer(lasso_folds=3, cross_fit_folds=2)],
    expected_failed_checks=lambda _: dict.fromkeys(
        ["check_transformer_general", "check_transformer_data_not_an_array"], CROSS_FITTED
    ),
)
def test_the_rad_score_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_the_rad_score_works_in_a_users_pipeline():
    table = signal_cohort(patients=400)
    x, y = table[feature_names(30)], table["LN"].map({0: "N0", 1: "N1"})
    score = RadScoreTransformer(screen="mann-whitney", correlation="spearman")
    assert make_pipeline(score, LogisticRegression()).fit(x[:200], y[:200]).score(x[200:], y[200:]) > 0.65


def test_mann_whitney_matches_r(data):
    table = pd.read_csv(data / "r-reference/in_glmnet_wide.csv.gz")
    reference = pd.read_csv(data / "r-reference/univariate.csv")
    x = table[reference["term"]].to_numpy()
    np.testing.assert_array_equal(ranks(x), rankdata(x, axis=0))
    np.testing.assert_allclose(mann_whitney(x, table["y"].to_numpy())[1], reference["mw_p"], rtol=1e-8)


def test_icc_of_shrout_and_fleiss():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    with_gap = np.r_[ratings, [[1, np.nan, 1, 1]]]
    assert icc(with_gap[:, :, None]) == pytest.approx(0.29, abs=0.005)


@pytest.mark.parametrize("raters", [2, 3])
def test_icc_matches_r(data, raters):
    table = pd.read_csv(data / "r-reference/in_icc_radiomics.csv")
    expected = pd.read_csv(data / "r-reference/icc.csv").query("table == 'radiomics' and type == 'ICC2'")
    expected = expected[expected["raters"] == raters]
    methods = [rows[expected["feature"]].to_numpy() for _, rows in table.groupby("method", sort=False)]
    np.testing.assert_allclose(icc(np.stack(methods[:raters], axis=1)), expected["icc"], rtol=1e-9)


def test_knn_imputation_is_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 6)) * [1, 10, 100, 1, 1, 0.1]
    x[rng.random(x.shape) < 0.25] = np.nan
    x[-1] = np.nan
    imputer = learn_imputer(list("abcdef"), dict(zip("abcdef", x[:60].T, strict=True)), ClinicalSettings())
    scales = np.nanstd(x[:60], axis=0)
    expected = KNNImputer(n_neighbors=5).fit(x[:60] / scales).transform(x / scales) * scales
    np.testing.assert_allclose(np.array(list(imputer.fill(dict(zip("abcdef", x.T, strict=True))).values())).T, expected)


def cohort():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(400, 8))
    x[:, 2] = x[:, 0] + 0.4 * rng.normal(size=400)
    return x, rng.binomial(1, 1 / (1 + np.exp(-1.5 * x[:, 0] + x[:, 1]))).astype(float)


def test_a_confounded_variable_is_not_independent():
    x, y = cohort()
    assert sm.Logit(y, sm.add_constant(x[:, 2])).fit(disp=0).llr_pvalue < 0.05
    values = {str(at): column for at, column in enumerate(x.T)}
    settings = ClinicalSettings(selection="univariable-multivariable")
    chosen = choose_inputs([], [Coding(input=name, fill=0) for name in values], values, Binary(y), settings)
    assert [coding.input for coding in chosen] == ["0", "1"]


def selector(x, y, owners=None, **settings):
    owners = np.arange(x.shape[1]) if owners is None else np.array(owners)
    return InputSelector(x, Binary(y), owners, lambda _: range(owners.max() + 1), SelectionSettings(**settings), 0)


def test_selection_steps():
    x, y = cohort()
    everyone, folds = np.ones(400, bool), np.arange(400) % 5
    assert selector(x, y, correlation_limit=0.9)(everyone).tolist() == [0, 1, 3, 4, 5, 6, 7]
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    l1 = LogisticRegression(alpha=10, l1_ratio=1, solver="saga", tol=1e-9, max_iter=10_000).fit(z, y)
    assert selector(x, y, l1_c=0.1)(everyone).tolist() == np.flatnonzero(l1.coef_).tolist()
    kept = selector(x, y, shap_above_median=True)(everyone)
    assert len(kept) == 4 and {0, 1} <= set(kept)
    top = selector(x, y, top_k=[1, 2, 8])
    assert top.choose_count(folds).query("chosen")["inputs"].tolist() == [2]
    assert top(everyone).tolist() == [0, 1]
    grouped = selector(x, y, owners=[0, 1, 2, 3, 4, 5, 6, 1], top_k=[2])
    grouped.choose_count(folds)
    assert grouped(everyone).tolist() == [0, 1, 7]
