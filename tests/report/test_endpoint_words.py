"""How the clinic's pages name a survival model's event and horizons."""

import pytest
from hand_made import ordered_model, survival_model

from radiomics_pipeline.predictor.performance import Measurement, Performance
from radiomics_pipeline.recipe.about import About
from radiomics_pipeline.report.description import describe


def relabelled(about=None, **labels):
    predictor = survival_model()
    changes = {"outcome": predictor.outcome.model_copy(update=labels), "about": About(outcome=about)}
    return describe(predictor.model_copy(update=changes))


def measured(predictor, *names):
    metrics = dict.fromkeys(names, Measurement(value=0.7, lower=0.62, upper=0.78))
    performance = Performance(set="test", cross_validated=False, patients=90, events=40, metrics=metrics)
    return describe(predictor.model_copy(update={"performance": {"nomogram": performance}}))


@pytest.mark.parametrize(
    ("labels", "event", "spared"),
    [
        ({"name": "os_event"}, "death", "alive"),
        ({"name": "Status", "positive": "1:DECEASED"}, "death", "alive"),
        ({"name": "Status", "about": "Overall survival"}, "death", "alive"),
        ({"about": "all-cause mortality"}, "all-cause mortality", "alive"),
        ({"name": "DFS"}, "the event (DFS = 1)", "free of the event"),
        ({"name": "DSS", "positive": "Dead"}, "the event (DSS = Dead)", "free of the event"),
        ({"name": "Cancer death"}, "the event (Cancer death = 1)", "free of the event"),
        ({"about": "death from gastric cancer"}, "death from gastric cancer", "free of the event"),
        ({"about": "disease-free survival"}, "the event that ends disease-free survival", "free of the event"),
    ],
)
def test_a_risk_is_never_called_survival_and_alive_is_said_only_of_any_death(labels, event, spared):
    words = relabelled(**labels)
    assert words.title == f"Risk of {event} over time" and words.table_heads[2] == f"Chance of being {spared} then"


@pytest.mark.parametrize(
    ("unit", "horizon", "name"),
    [("days", 1825, "1825 days (5 years)"), ("days", 360, "360 days"), ("years", 3, "3 years"), (None, 36, "time 36")],
)
def test_whole_years_are_named(unit, horizon, name):
    follow_up = survival_model().outcome.follow_up.model_copy(update={"unit": unit, "horizons": (horizon,)})
    assert relabelled(follow_up=follow_up).main.name == name


def test_a_horizon_without_a_verdict_says_so():
    words = measured(survival_model(), "c_index", "auc_12", "auc_36")
    assert [endpoint.untested for endpoint in words.endpoints] == [False, False, True]
    assert "C-index was 0.70 (95% interval 0.62 to 0.78)" in words.performance and words.warning is None
    assert words.performance.endswith("to test the risk by 60 months (5 years).")
    assert "Too few" not in measured(survival_model(), "c_index", "auc_12", "auc_36", "auc_60").performance


def test_risks_that_were_too_high_in_testing_say_so():
    predictor = survival_model()
    metrics = {
        "observed_expected_12": Measurement(value=0.46, lower=0.25, upper=0.86),
        "observed_expected_36": Measurement(value=0.8, lower=0.6, upper=1.05),
    }
    performance = Performance(set="test", cross_validated=False, patients=90, events=40, metrics=metrics)
    text = describe(predictor.model_copy(update={"performance": {"nomogram": performance}})).performance
    assert "by 12 months (1 year) were too high" in text and "46 had" in text and text.count(" were too ") == 1


def test_ordered_levels_have_no_figures_of_a_cut_off():
    text = measured(ordered_model(), "c_index", "auc_N2", "sensitivity").performance
    assert "0.70 for N2 or more" in text and "cut-off" not in text
