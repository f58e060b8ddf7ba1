"""A model that is too good to be true names the columns behind it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from radiomics_pipeline import InputError, train
from radiomics_pipeline.report.answer import cautions
from radiomics_pipeline.report.output.terminal import training_summary
from radiomics_pipeline.stats.metrics.roc import luckiest_auc
from radiomics_pipeline.study.cohort import build_cohort

QUICK = {"extends": "default", "design": {"folds": 3}, "evaluation": {"bootstraps": 100}}


def fit(table, recipe=None, **options):
    return train(table, outcome="LN", recipe=QUICK | (recipe or {}), jobs=1, **options)


def too_good(results):
    return [caution for caution in results.cautions if "too good to be true" in caution]


def remedy(results):
    """The columns that the first caution says to leave out."""
    assert too_good(results) == cautions(results)[:1]
    return set(cautions(results)[0].split('"')[1::2])


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(200, 12))).add_prefix("lab").assign(LN=rng.binomial(1, 0.4, 200))


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=(3, 200))


def test_a_column_that_nearly_gives_the_outcome_is_named_first(table, noise):
    table["Marker"] = 2.8 * table["LN"] + noise[0]
    results = fit(table, split="none")
    assert remedy(results) == {"Marker"}
    assert f"Caution: {cautions(results)[0]}" in training_summary(results, Path("out"))
    assert not too_good(fit(table, ignore="Marker"))


def test_a_category_with_a_few_exceptions_is_named(table):
    table["Pattern"] = np.where((table["LN"] == 1) ^ (table.index % 20 == 0), "Diffuse", "Focal")
    assert remedy(fit(table, predictors=["lab*", "Pattern"])) == {"Pattern"}


def test_near_copies_are_named_together(table, noise):
    table["Marker"] = 2.8 * table["LN"] + noise[0]
    table["original_glcm_Contrast"] = table["Marker"] + 0.3 * noise[1]
    assert remedy(fit(table)) == {"Marker", "original_glcm_Contrast"}


def test_two_columns_whose_difference_gives_the_outcome_are_named(table, noise):
    table["First"] = 3 * noise[0]
    table["Second"] = table["First"] + 2 * table["LN"] + 0.4 * noise[1]
    assert remedy(fit(table)) == {"First", "Second"}


def test_the_remedy_for_a_derived_column_is_its_sources(table, noise):
    table["Below"] = np.exp(2 * noise[0])
    table["Above"] = table["Below"] * np.exp(0.28 * table["LN"] + 0.1 * noise[1])
    assert remedy(fit(table, {"derived": {"Ratio": {"ratio": ["Above", "Below"]}}})) == {"Above", "Below"}


def test_where_many_columns_share_the_credit_none_is_singled_out_for_removal(table):
    labs = table.columns[:12]
    table[labs] = table[labs].add(0.85 * table["LN"], axis=0)
    results = fit(table, split="none")
    assert remedy(results) == set() and "many columns, of which the strongest are lab" in cautions(results)[0]


def test_a_strong_but_plausible_model_gets_no_such_caution(table, noise):
    table["Marker"] = 1.7 * table["LN"] + noise[0]
    spread = table.assign(Marker=1.2 * table["LN"] + noise[0], Other=1.2 * table["LN"] + noise[1])
    for results in (fit(table), fit(spread)):
        assert results.metrics.query("metric == 'auc' and set == 'cv'")["value"].max() > 0.85
        assert not too_good(results)


def test_the_same_auc_may_be_luck_in_a_handful_but_not_in_hundreds():
    def patients(count):
        marker = stats.norm.ppf((np.arange(count // 2) + 0.5) / (count // 2))
        table = pd.DataFrame({"Marker": np.r_[marker, marker + 2.45], "LN": np.repeat([0, 1], count // 2)})
        return table.sample(frac=1, random_state=0)

    few = fit(patients(16), split="none")
    assert few.metrics.query("metric == 'auc'")["value"].max() > 0.9 and not too_good(few)
    assert remedy(fit(patients(200), split="none")) == {"Marker"}


@pytest.mark.parametrize(("events", "non_events"), [(10, 70), (40, 40), (100, 300)])
def test_the_luckiest_auc_is_that_of_a_simulation(events, non_events):
    rng, shift = np.random.default_rng(0), np.sqrt(2) * stats.norm.ppf(0.85)
    cases, controls = rng.normal(shift, size=(2000, events)), rng.normal(size=(2000, non_events))
    aucs = stats.mannwhitneyu(cases, controls, axis=1, method="asymptotic").statistic / (events * non_events)
    assert luckiest_auc(0.85, events, non_events) == pytest.approx(np.quantile(aucs, 0.975), abs=0.02)


def test_a_named_predictor_is_not_refused_and_the_cohorts_cautions_come_second(table, noise, monkeypatch):
    table["Marker"] = 9 * table["LN"] + noise[0]
    with pytest.raises(InputError, match="all but equals"):
        fit(table)

    def named(*arguments):
        return replace(
            build_cohort(*arguments), known_beforehand=frozenset({"Marker"}), cautions=("Check the timing.",)
        )

    monkeypatch.setattr("radiomics_pipeline.commands.train.build_cohort", named)
    results = fit(table)
    assert remedy(results) == {"Marker"} and cautions(results)[1] == "Check the timing."
    assert "Caution: Check the timing." in training_summary(results, Path("out"))
