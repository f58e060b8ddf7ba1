"""The report claims no more than the patients show."""

import numpy as np
import pandas as pd
import pytest
from cohorts import signal_cohort

from radiomics_pipeline import train, validate
from radiomics_pipeline.report.answer import cautions, findings, headline
from radiomics_pipeline.report.sections.methods import methods

QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 200}}


def fit(table, recipe=None, **options):
    return train(table, outcome="LN", recipe=QUICK | (recipe or {}), jobs=1, **options)


def said(results):
    return " ".join(sentence for sentences in findings(results).values() for sentence in sentences)


def methods_of(results):
    return " ".join(next(methods(results)).lines)


@pytest.fixture
def table():
    return signal_cohort(features=6).assign(set=["train"] * 140 + ["ext"] * 60)


@pytest.mark.slow
def test_noise_features_get_no_credit_for_what_shrinkage_gains():
    rng = np.random.default_rng(4)
    labs = pd.DataFrame(rng.normal(size=(400, 30))).add_prefix("lab")
    labs["LN"] = rng.random(400) < 1 / (1 + np.exp(-0.3 * labs.sum(axis=1)))
    results = fit(labs.join(pd.DataFrame(rng.normal(size=(400, 20))).add_prefix("original_glcm_F")))
    aucs = results.metrics.query("set == 'test' and metric == 'auc'").set_index("model")["value"]
    assert aucs["blend"] > aucs["clinical"] + 0.1
    assert aucs["clinical-blend"] == pytest.approx(
        fit(labs).metrics.query("set == 'test' and metric == 'auc' and model == 'blend'")["value"].item()
    )
    assert "With radiomics, the final model is not clearly different" in said(results)


def test_two_events_give_no_verdict(table):
    spare = table.index[(table["set"] == "ext") & (table["LN"] == 1)][2:]
    results = fit(table.drop(spare), split="set")
    assert "too few for any verdict" in said(results) and "better than" not in said(results)
    assert "do not confirm it" in headline(results)


def test_reversed_risks_are_called_so(table):
    table.loc[140:, "LN"] = 1 - table["LN"]
    results = fit(table, split="set")
    assert "reversed" in said(results) and "do not confirm it" in headline(results)


def test_what_a_test_set_lacks_is_said(table):
    table.loc[140:149, table.filter(like="original_").columns[1:]] = np.nan
    table["Place"] = ["Antrum", "Body"] * 90 + ["Cardia"] * 20
    notes = " ".join(fit(table, split="set").notes)
    assert "10 of 60 patients lack most of the features" in notes and "imputed" in notes
    assert ": Place (20)" in notes


def test_rows_are_not_counted_as_patients(table):
    rows = table.loc[table.index.repeat(4)].rename(columns={"ID": "Person"}).drop(columns="set")
    results = fit(rows, patient="Person", split="none")
    assert (results.predictor.patients, results.predictor.events) == (200, table["LN"].sum())
    assert "Data of 200 patients" in methods_of(results) and "in 800 rows" in methods_of(results)
    # A copy has no record of the study's patients, and so can be applied to them.
    judged = validate(results.predictor.model_copy(), rows, outcome="LN", patient="Person", jobs=1)
    assert "fewer than 100 events" in " ".join(cautions(judged))


def test_patients_with_both_kinds_of_row_count_on_both_sides(table):
    nodes = table.drop(columns="set").assign(Person=table.groupby("LN").cumcount() % 50)
    assert "is better than chance" in said(fit(nodes, patient="Person"))


def test_a_lucky_handful_makes_no_headline():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": np.repeat(rng.normal(size=70), 2), "LN": [0, 1] * 70, "set": ["train"] * 100 + ["ext"] * 40}
    )
    table.loc[:9, "x"] += table["LN"]
    table.loc[100:, "LN"] = (table["x"][100:].rank(method="first") > 37).astype(int)
    assert headline(fit(table, {"final": "clinical"}, split="set")).startswith("Nothing was found")


def test_the_methods_own_up_to_combat(table):
    table["Site"] = ["A", "B"] * 70 + ["C"] * 60
    text = methods_of(fit(table, {"combat": {"new_sites": "estimate"}}, split="set", site="Site"))
    assert "harmonised across sites by ComBat" in text and "Apart from that estimate" in text
