import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import expit
from scipy.stats import pearsonr

from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.dense import adaptive_ridge_weights, fit_dense_score
from radiomics_pipeline.learn.scores.regions import by_origin, fit_region_score
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input, RadScore
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.stats.columns import standardise

RECIPE = Recipe.load("default")


@pytest.fixture(scope="module")
def sample():
    """Synthetic features in two regions. The first feature of each bears on the outcome."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 20))
    y = rng.binomial(1, expit(1.5 * (x[:, 0] + x[:, 10]))).astype(float)
    x[:, 5] = x[:, 5].round()
    x[:4, 0] = np.nan
    inputs = [Input(name=f"f{i}", radiomic=True, region="rim" if i >= 10 else "") for i in range(20)]
    return Sample(tuple(inputs), x, Binary(y), np.arange(150))


@pytest.fixture(scope="module")
def fit(sample):
    return fit_recipe(sample, RECIPE)


@pytest.mark.parametrize("shape", [(30, 80), (80, 30)])
def test_each_penalty_falls_with_the_features_correlation_with_the_outcome(shape):
    rng = np.random.default_rng(0)
    z, y = standardise(rng.normal(size=shape))[0], rng.binomial(1, 0.3, shape[0]).astype(float)
    strength = np.abs([pearsonr(column, y).statistic for column in z.T])
    expected = np.linalg.solve(z.T @ z + np.diag(7 * strength.mean() / strength), z.T @ y) / y.var()
    assert adaptive_ridge_weights(z, y - y.mean(), 7) == pytest.approx(expected)


def test_each_dense_score_holds_a_third_of_its_own_regions_rad_score(fit):
    scores = {score.name: score for score in fit.rad_scores}
    for suffix in ("", "_rim"):
        linear, rad_score = scores[f"dense_score{suffix}"].linear, scores[f"rad_score{suffix}"]
        assert linear.features == rad_score.features
        assert linear.weights == pytest.approx(rad_score.weights / 3)


def test_the_rad_scores_part_is_cross_fitted(sample):
    group = by_origin(sample.inputs)[0]
    region = fit_region_score(group, (), sample, sample.values, RECIPE)
    given = (group.features, sample.x[:, :10], sample.outcome, np.arange(150) % 5, RECIPE.blend)
    part = fit_dense_score(*given, patients=150, region=region)[1] - fit_dense_score(*given, patients=150)[1]
    # The gaps take the median of all patients here, and that of the fold's training patients in the rad-score.
    assert part[4:] == pytest.approx(region.cross_fitted[4:] / 3)
    assert np.ptp(part) > 0.5


def test_a_wild_value_counts_as_five_deviations(fit):
    score = next(score for score in fit.rad_scores if score.name == "dense_score")
    x = np.zeros((3, 10))
    x[:, 0] = [*(score.linear.means[0] + np.array([4.5, 5]) * score.linear.deviations[0]), 1e12]
    high, highest, wild = score.score(x)
    assert high < highest == pytest.approx(wild)


@pytest.mark.parametrize(
    ("damage", "message"), [({"features": ["b"]}, "its score lacks"), ({"deviations": [0]}, "a positive SD")]
)
def test_damaged_linear_terms_are_refused(damage, message):
    terms = {"features": ["a"], "means": [0], "deviations": [1], "weights": [1]}
    assert RadScore(**terms, fills=[0], linear=terms | {"limit": 3}).score(np.array([[5.0]])) == [8]
    with pytest.raises(ValidationError, match=message):
        RadScore(**terms, fills=[0], linear=terms | {"limit": 3} | damage)
