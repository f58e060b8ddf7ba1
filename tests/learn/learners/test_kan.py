import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from radiomics_pipeline.learn.learners.kan import KANClassifier
from radiomics_pipeline.learn.learners.kan_descent import gradient
from radiomics_pipeline.predictor.parts import SplineLayer
from radiomics_pipeline.predictor.parts.networks import edge_basis


@parametrize_with_checks([KANClassifier()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("grid", [1, 5])
def test_the_basis_is_a_silu_and_the_cubic_b_splines(grid):
    x, knots = np.linspace(-20, 20, 801), -2 + 4 / grid * np.arange(-3, grid + 4)
    splines = [np.nan_to_num(BSpline.basis_element(knots[at : at + 5], extrapolate=False)(x)) for at in range(grid + 3)]
    np.testing.assert_allclose(edge_basis(x, grid + 3), np.column_stack([x * expit(x), *splines]), atol=1e-12)


def test_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    x, y = 2 * random.normal(size=(30, 3)), random.integers(2, size=30)
    parameters = [random.normal(size=shape) / 2 for shape in [(3, 9, 4), 4, (4, 9, 1), 1]]

    def loss():
        inner, outer = (SplineLayer(weights=parameters[at], biases=parameters[at + 1]) for at in (0, 2))
        return log_loss(y, expit(outer.apply(inner.apply(x))[:, 0]))

    basis = edge_basis(x, 8).reshape(30, -1)
    slopes = iter(gradient(np.concatenate(parameters, axis=None), basis, y.astype(float), 4, 0.8))
    for values in parameters:
        for at in np.ndindex(values.shape):
            values[at] += 1e-5
            above = loss()
            values[at] -= 2e-5
            below = loss()
            values[at] += 1e-5
            assert next(slopes) == pytest.approx((above - below) / 2e-5, abs=1e-8)


def test_it_learns_a_ring_in_a_pipeline():
    x = np.random.default_rng(0).normal(50, 10, size=(600, 2))
    y = np.where(np.hypot(*(x - 50).T) > 12, "outside", "inside")
    pipeline = make_pipeline(StandardScaler(), KANClassifier(random_state=0))
    assert cross_val_score(pipeline, x, y, cv=3, scoring="roc_auc").min() > 0.97
