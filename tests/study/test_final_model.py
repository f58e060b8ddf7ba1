"""Which model a study saves."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import train
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError

SIZE = np.random.default_rng(0).integers(10, 70, 80)
PATIENTS = pd.DataFrame({"ID": range(80), "Size": SIZE, "LN": np.random.default_rng(1).binomial(1, SIZE / 80)})


def test_the_option_takes_the_place_of_the_recipes_final():
    results = train(PATIENTS, outcome="LN", final="nomogram", jobs=1)
    assert (results.predictor.final, results.recipe.final) == ("nomogram", "nomogram")


@pytest.mark.parametrize(("name", "message"), [("nomogramm", "must be one of"), ("volume", "these tables give only")])
def test_a_final_model_that_is_not_fitted_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        train(PATIENTS, outcome="LN", final=name, jobs=1)


@pytest.mark.parametrize("name", ["ln-stacking", "opm-nomogram", "stage-catboost", "screening-xgboost", "egc-kan"])
def test_a_recipe_saves_the_model_that_it_is_named_after(name):
    assert Recipe.load(name).final == name.split("-")[1]


def test_a_recipe_that_takes_the_stack_away_chooses_its_final_model():
    assert Recipe.load({"extends": "ln-stacking", "learners": {"ensembles": []}}).final is None
    assert Recipe.load({"extends": "ln-stacking", "learners": {"ensembles": ["stacking"]}}).final == "stacking"
