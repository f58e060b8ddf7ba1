from dataclasses import replace

import numpy as np
import pytest
from cohorts import signal_cohort
from pydantic import ValidationError
from scipy.special import expit, logit
from scipy.stats import rankdata, truncnorm
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from radiomics_pipeline import train
from radiomics_pipeline.learn.blend import fit_blend
from radiomics_pipeline.learn.coding import learn_coding
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.learn.scores.dense import fit_dense_score, ridge_weights
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Input, RadScore, load, save
from radiomics_pipeline.predictor.steps.radscore import places, with_scores
from radiomics_pipeline.recipe import ClinicalSettings
from radiomics_pipeline.recipe.blend import BlendSettings
from radiomics_pipeline.stats.metrics.calibration import calibration_slope
from radiomics_pipeline.stats.regression.truncation import positive_mean

SETTINGS = BlendSettings()


def sample_of(features, clinical, y):
    inputs = [Input(name=f"f{i}", radiomic=True) for i in range(features.shape[1])]
    inputs += [Input(name=f"c{i}") for i in range(clinical.shape[1])]
    return Sample(tuple(inputs), np.hstack([features, clinical]), Binary(np.asarray(y, dtype=float)), np.arange(len(y)))


def synthetic(seed, count, *, features=60, clinical=0, signal=1.0, effects=()):
    """Skewed features in ten clusters, of which two bear on the outcome."""
    rng = np.random.default_rng(seed)
    factors, labs = rng.normal(size=(count, 10)), rng.normal(size=(count, clinical))
    x = np.exp(factors[:, np.arange(features) % 10] + rng.normal(size=(count, features)))
    log_odds = -0.7 + signal * (factors[:, 0] - factors[:, 1]) + labs[:, : len(effects)] @ np.array(effects)
    return sample_of(x, labs, rng.binomial(1, expit(log_odds)))


def blend_of(sample, seed=0):
    clinical = [learn_coding(i, sample.values[i.name], ClinicalSettings()) for i in sample.predictors if not i.radiomic]
    return fit_blend(sample, clinical, SETTINGS, seed=seed)


def risks(blend, sample):
    return blend.model.risk(with_scores(blend.scores, sample.values), len(sample))


@pytest.mark.parametrize("shape", [(30, 80), (80, 30)])
def test_ridge_equals_scikit_learn_in_both_forms(shape):
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=shape), rng.binomial(1, 0.3, shape[0]).astype(float)
    assert ridge_weights(z - z.mean(axis=0), y - y.mean(), 7) == pytest.approx(Ridge(alpha=7).fit(z, y).coef_ / y.var())


@pytest.mark.parametrize(("mean", "deviation"), [(1, 0.2), (0, 1), (-3, 0.1), (50, 0.1)])
def test_the_slope_is_a_truncated_normal_mean(mean, deviation):
    expected = truncnorm.mean(-mean / deviation, np.inf, mean, deviation)
    assert positive_mean(mean, deviation) == pytest.approx(expected)


def test_places_interpolate_between_distinct_knots():
    values = np.linspace(-5, 20, 51)
    found = places(values[:, None], np.array([[0.0], [0], [1], [4], [4], [10]]))
    assert found[:, 0] == pytest.approx(np.interp(values, [0, 1, 4, 10], [0, 1, 2, 3]))


@pytest.mark.parametrize("knots", [[[1.0]], [[2.0], [1.0]], [[1.0, 1.0], [2.0, 2.0]], [1.0, 2.0]])
def test_damaged_knots_are_refused(knots):
    with pytest.raises(ValidationError, match="knots for each feature, in rising order"):
        RadScore(features=("a",), fills=[0], means=[0], deviations=[1], weights=[1], knots=knots)


@pytest.mark.parametrize(("count", "knots"), [(16, 2), (60, 6), (400, 10)])
def test_the_score_holds_few_quantiles_and_follows_the_ranks(count, knots):
    sample = synthetic(1, count)
    (score,) = blend_of(sample).scores
    assert (score.name, np.shape(score.knots)) == ("dense_score", (knots, 60))
    assert np.corrcoef(places(sample.x, score.knots)[:, 0], rankdata(sample.x[:, 0]))[0, 1] > 0.85
    assert score.score(sample.x).mean() == pytest.approx(0, abs=1e-12)


def test_a_cross_fitted_score_ignores_the_outcomes_of_its_fold():
    sample, folds = synthetic(0, 100), np.arange(100) % 5
    first, second = (
        fit_dense_score(list(sample.values), sample.x, Binary(y), folds, SETTINGS, patients=100)[1]
        for y in (sample.outcome.y, np.where(folds == 2, 1 - sample.outcome.y, sample.outcome.y))
    )
    assert np.array_equal(first[folds == 2], second[folds == 2])
    assert not np.allclose(first[folds != 2], second[folds != 2])


@pytest.mark.slow
@pytest.mark.parametrize(("features", "clinical"), [(300, 0), (300, 3), (0, 70), (300, 70)])
def test_risks_are_calibrated_in_new_patients(features, clinical):
    shape = {"features": features, "clinical": clinical, "effects": [1, -0.7, 0.5][:clinical]}
    new = synthetic(99, 3000, **shape)
    predicted = [risks(blend_of(synthetic(seed, 250, **shape)), new) for seed in range(25)]
    assert np.mean([calibration_slope(new.outcome.y, risk)[0] for risk in predicted]) == pytest.approx(1, abs=0.2)
    assert np.mean(predicted) == pytest.approx(new.outcome.y.mean(), abs=0.03)
    assert np.mean([roc_auc_score(new.outcome.y, risk) for risk in predicted]) > 0.7


@pytest.mark.parametrize(("features", "clinical"), [(300, 0), pytest.param(0, 70, marks=pytest.mark.slow)])
def test_noise_gives_about_the_prevalence_and_no_flipped_score(features, clinical):
    shape = {"features": features, "clinical": clinical, "signal": 0}
    new, spreads = synthetic(99, 500, **shape), []
    for seed in range(12):
        sample = synthetic(seed, 200, **shape)
        blend = blend_of(sample)
        spreads.append(np.abs(risks(blend, new) - sample.outcome.y.mean()).mean())
        assert (blend.model.part.weights[: len(blend.scores)] > 0).all()
    assert np.mean(spreads) < 0.05


def test_repeated_rows_of_a_patient_do_not_pass_for_signal():
    thrice = synthetic(0, 80, features=300, signal=0).take(np.repeat(np.arange(80), 3))
    assert blend_of(thrice).model.part.weights[0] < 0.5
    assert blend_of(replace(thrice, groups=np.arange(240))).model.part.weights[0] > 2


def test_with_many_events_it_is_close_to_plain_logistic_regression():
    sample = synthetic(0, 2000, features=0, clinical=5, signal=0, effects=[1, -0.6, 0.3, 0.1])
    blend, plain = blend_of(sample), LogisticRegression(alpha=0).fit(sample.x, sample.outcome.y)
    assert (blend.scores, blend.model.input_names) == ([], list(sample.values))
    assert blend.model.part.weights == pytest.approx(plain.coef_[0], abs=0.02)


def test_a_variable_that_the_features_repeat_is_not_counted_twice():
    def cohort(seed, count):
        rng = np.random.default_rng(seed)
        size = rng.normal(size=(count, 1))
        return sample_of(size + rng.normal(size=(count, 40)), size, rng.binomial(1, expit(size[:, 0])))

    new = cohort(1, 4000)
    assert calibration_slope(new.outcome.y, risks(blend_of(cohort(0, 1000)), new))[0] == pytest.approx(1, abs=0.15)


def test_units_change_nothing_and_the_seed_repeats():
    sample = synthetic(0, 120, clinical=2, effects=[1])
    rescaled = replace(sample, x=sample.x * np.geomspace(1e-9, 4e13, 62))
    expected = risks(blend_of(sample), sample)
    assert np.array_equal(risks(blend_of(sample), sample), expected)
    assert risks(blend_of(rescaled), rescaled) == pytest.approx(expected, abs=1e-6)


def test_gaps_constants_twins_and_outliers_are_harmless():
    sample = synthetic(0, 120, clinical=3)
    x = sample.x.copy()
    x[:, 2], x[:, 3], x[:60, 4], x[:5, 5], x[:, 6], x[0, 7] = 5, np.nan, np.nan, np.nan, x[:, 0], 4e13
    x[:, 8], x[:, 60], x[:, 61] = 1 + 1e-15 * (np.arange(120) % 4), 3, x[:, 62]
    sample = replace(sample, x=x, auxiliary=frozenset({"f9"}))
    blend = blend_of(sample)
    assert set(sample.values) - {*blend.scores[0].features, *blend.model.input_names} == {
        *("f2", "f3", "f4", "f8", "f9", "c0", "c2")
    }
    assert np.abs(logit(risks(blend, sample))).max() < 6


@pytest.mark.parametrize(("value", "events"), [(np.nan, 10), (1, 10), (None, 2)])
def test_with_nothing_to_learn_from_the_risk_is_the_prevalence(value, events):
    x = np.random.default_rng(0).normal(size=(40, 5)) if value is None else np.full((40, 5), float(value))
    sample = sample_of(x, np.empty((40, 0)), np.arange(40) < events)
    blend = blend_of(sample)
    assert blend.scores == []
    assert risks(blend, sample) == pytest.approx(events / 40)


def test_separated_classes_get_finite_weights():
    x = np.linspace(-1, 1, 40)[:, None]
    sample = sample_of(x, x, x[:, 0] > 0)
    risk = risks(blend_of(sample), sample)
    assert roc_auc_score(sample.outcome.y, risk) == 1
    assert 0 < risk.min() < 0.1


def test_the_default_final_model_survives_saving(tmp_path):
    table = signal_cohort()
    predictor = train(table, outcome="LN", jobs=1).predictor
    save(predictor, tmp_path / "model.zip")
    loaded = load(tmp_path / "model.zip")
    before, after = predictor.rad_scores[-1], loaded.rad_scores[-1]
    x = table[list(before.features)].to_numpy()
    assert (loaded.final, after.name, loaded.fingerprint) == ("blend", "dense_score", predictor.fingerprint)
    assert np.array_equal(after.score(x), before.score(x))
