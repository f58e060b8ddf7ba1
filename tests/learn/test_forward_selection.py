import numpy as np
import pytest
from scipy.special import expit

from radiomics_pipeline.learn.regression import choose_inputs, fit_inputs
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.predictor import Coding
from radiomics_pipeline.recipe import ClinicalSettings
from radiomics_pipeline.stats.regression.ceiling import likelihood_ceilings
from radiomics_pipeline.stats.regression.logistic import fit_logistic


def cohort(seed):
    """Synthetic: measurements, one with a long tail, a twin, a constant, a category and a rare sign of the event."""
    rng = np.random.default_rng(seed)
    x, level = rng.normal(size=(150, 12)), rng.integers(0, 3, 150)
    y = (rng.random(150) < expit(x[:, :3] @ [1.2, -0.7, 0.5] + (level == 1))).astype(float)
    values = {f"x{at}": column for at, column in enumerate(x.T)}
    values |= {"tail": np.exp(3 * x[:, 2]), "twin": x[:, 0], "constant": np.full(150, 0.1)}
    values["sign"] = y * (rng.random(150) < 0.1)
    codings = [*(Coding(input=name, fill=0) for name in values), Coding(input="level", fill=0, indicators=(1, 2))]
    return codings, values | {"level": level.astype(float)}, y


@pytest.mark.parametrize("seed", range(3))
def test_it_chooses_what_fitting_every_candidate_would(seed):
    codings, values, y = cohort(seed)

    def bic(chosen):
        return fit_inputs(chosen, values, Binary(y)).bic(len(y))

    chosen = []
    while bic(best := min(([*chosen, new] for new in codings if new not in chosen), key=bic)) < bic(chosen):
        chosen = best
    found = choose_inputs([], codings, values, Binary(y), ClinicalSettings())
    assert len(found) > 1
    assert found == [coding for coding in codings if coding in chosen]


def test_a_ceiling_lies_above_the_maximum_and_close_to_it():
    codings, values, y = cohort(0)
    x = values["x0"][:, None]
    fit = fit_logistic(x, y)
    added = {coding.input: coding.columns(values[coding.input]) for coding in codings[1:]}
    found = likelihood_ceilings(x, y, fit.intercept + x @ fit.coefficients, added.values())
    ceilings = dict(zip(added, found, strict=True))
    assert ceilings.pop("twin") == ceilings.pop("constant") == np.inf
    gaps = [high - fit_logistic(np.hstack([x, added[name]]), y).log_likelihood for name, high in ceilings.items()]
    assert min(gaps) > 0
    assert np.median(gaps) < 0.1
