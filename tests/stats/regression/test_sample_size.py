import numpy as np
import pytest
import statsmodels.api as sm

from radiomics_pipeline.stats.regression.sample_size import cox_snell, expected_r_squared, patients_needed


def test_the_example_in_the_manual_of_pmsampsize():
    assert patients_needed(parameters=24, prevalence=0.174, r_squared=0.288) == (623, 662, 221)
    assert cox_snell(0, 0.174) == pytest.approx(0.603, abs=5e-4)


def test_cox_snell_follows_the_likelihood_ratio():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = (x + rng.logistic(size=200) > 1).astype(float)
    fit = sm.Logit(y, sm.add_constant(x)).fit(disp=False)
    assert cox_snell(-fit.llf / 200, y.mean()) == pytest.approx(1 - np.exp(-fit.llr / 200))


def test_a_model_worse_than_the_prevalence_is_given_a_modest_fit():
    assert expected_r_squared(0.9, 0.5) == pytest.approx(0.15 * 0.75)
