"""The calculator of survival and of ordered levels, against `predict`."""

import pytest
from browser.calculators import assert_equals_predict
from hand_made import PATIENTS, ordered_model, survival_model


def test_survival_equals_predict(calculator):
    page = calculator(survival_model())
    shown = assert_equals_predict(page, survival_model(), PATIENTS, withheld=1)
    assert [row[0] for row in shown["endpoints"][0]] == [
        "12 months (1 year)",
        "36 months (3 years)",
        "60 months (5 years)",
    ]
    assert "low-risk group" in shown["answer"][1] and "high-risk group" in shown["answer"][2]
    assert "odds" not in page.page.text_content("main")


@pytest.mark.parametrize("levels", [("N0", "N1", "N2", "N3"), ("无", "<b>", "</script>", "__proto__")])
def test_ordered_levels_equal_predict(calculator, levels):
    shown = assert_equals_predict(calculator(ordered_model(levels)), ordered_model(levels), PATIENTS, withheld=1)
    assert tuple(shown["level"][:4]) == levels and not shown["answer"].str.contains("cut-off").any()
