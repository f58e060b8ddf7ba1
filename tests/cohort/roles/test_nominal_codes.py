"""Numbers that name categories are not fitted as a line."""

import numpy as np
import pandas as pd
import pytest
from cohorts import FEW_FOLDS

from radiomics_pipeline import inspect, predict, train

TYPES = ["Lauren", "Tumour site", "Borrmann type", "肿瘤部位", "Histology (1=tubular, 2=mucinous)", "blood_type"]
AMOUNTS = ["Metastatic sites", "Tumour sites", "Histological grade", "Location (cm)", "ECOG", "Number of sites"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    codes = rng.integers(1, 4, 150)
    return pd.DataFrame({"ID": range(150), "LN": rng.binomial(1, np.where(codes == 2, 0.8, 0.2)), "Lauren": codes})


def test_types_are_categories_and_counts_and_grades_are_not(table):
    wide = table.assign(**dict.fromkeys(TYPES + AMOUNTS, table["Lauren"]))
    read_as = inspect(wide, outcome="LN").set_index("column")["read_as"]
    assert set(read_as[TYPES]) == {"categorical"} and set(read_as[AMOUNTS]) == {"continuous"}


@pytest.mark.parametrize(
    "recipe", [{"tables": {"types": {"Lauren": "continuous"}}}, {"derived": {"Late": {"threshold": "Lauren", "at": 2}}}]
)
def test_a_recipe_may_take_the_codes_for_numbers(table, recipe):
    assert inspect(table, outcome="LN", recipe=recipe).set_index("column")["read_as"]["Lauren"] == "continuous"


def test_the_middle_code_can_have_the_highest_risk(table):
    table["Lauren"] = table["Lauren"].mask(table.index < 3).mask(table.index > 146, 99)
    model = train(table, outcome="LN", recipe=FEW_FOLDS, split="none", jobs=1).predictor
    risks = predict(model, pd.DataFrame({"ID": list("abc"), "Lauren": [1, 2, 3]}), jobs=1)["risk"]
    assert list(risks) == pytest.approx(list(table.groupby("Lauren")["LN"].mean()[:3]), abs=0.05)
    assert len(model.by_name["Lauren"].levels) == 3


def test_a_code_is_the_same_with_decimals(table, tmp_path):
    table.astype({"Lauren": float}).to_csv(tmp_path / "t.csv", sep=";", decimal=",", float_format="%.2f", index=False)
    assert inspect(tmp_path / "t.csv", outcome="LN").set_index("column")["values"]["Lauren"] == "1, 2, 3"
