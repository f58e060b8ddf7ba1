"""Survival is judged as far as the follow-up bears, with intervals that cover. The cohorts are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from radiomics_pipeline import train
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.outcomes.survival.endpoint import HorizonCounts
from radiomics_pipeline.predictor.outcome_labels import FollowUp, OutcomeLabels
from radiomics_pipeline.study.evaluate.chance import predicting_models
from radiomics_pipeline.study.evaluate.choice import median_cutoff
from radiomics_pipeline.study.evaluate.curves import all_curves
from radiomics_pipeline.study.evaluate.metrics import evaluate, measure
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.model_roles import describe_models

CHOICES = Choices("nomogram", False, {"nomogram": 0.3}, compared=describe_models(["nomogram"]))
QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}


def survival(time, event, horizons=(12, 36)):
    follow_up = FollowUp(columns=("months",), unit="months", horizons=horizons)
    labels = OutcomeLabels(name="died", positive="1", negative="0", follow_up=follow_up)
    return Survival(np.asarray(time, dtype=float), np.asarray(event, dtype=float), labels)


def followed(rng, score):
    """Whole months, so that times tie, from an exponential hazard."""
    death, censoring = 36 * rng.exponential(np.exp(-score)), np.minimum(rng.uniform(0, 120, len(score)), 60)
    return survival(np.ceil(np.minimum(death, censoring)), np.ceil(death) <= np.ceil(censoring))


def true_prediction(score):
    return np.column_stack([score, *(-np.expm1(-horizon / 36 * np.exp(score)) for horizon in (12, 36))])


def scored(outcome, prediction, groups=None, folds=None):
    rows, validated = np.arange(len(outcome)), folds is not None
    return PredictionSet(
        "cv" if validated else "test",
        pd.DataFrame({"ID": rows}),
        outcome,
        rows if groups is None else groups,
        [{"nomogram": prediction}],
        [folds] if validated else [],
        draws=1,
        cross_validated=validated,
    )


def cohort(seed=0, patients=200, effect=0.8):
    rng = np.random.default_rng(seed)
    score = effect * rng.normal(size=patients)
    return followed(rng, score), true_prediction(score)


def test_the_gastric_cohorts_are_judged_at_one_and_three_years_but_not_at_five(data):
    rows = pd.read_csv(data / "r-reference/survival/in_survival_predictions.csv").query("set == 'external'")
    outcome = survival(rows["time"], rows["event"], (12, 36, 60))
    patients = scored(outcome, rows.filter(like="_full").to_numpy())
    tables, (_, curves) = evaluate([patients], CHOICES), all_curves([patients])
    assert tables["horizons"][["at_risk", "judged"]].to_numpy().tolist() == [[258, True], [48, True], [16, False]]
    metrics = tables["metrics"].query("model == 'final'").set_index("metric")
    assert metrics["value"][["c_index", "auc_36", "ici_12"]].tolist() == pytest.approx(
        [0.6422, 0.6202, 0.0942], abs=5e-5
    )
    assert metrics["lower"]["observed_expected_12"] > 1 and metrics["lower"]["observed_expected_36"] > 1
    assert metrics.index[metrics["value"].isna()].equals(metrics.index[metrics.index.str.endswith("_60")])
    assert [key[2] for key in curves] == list(tables["net-benefit"]["endpoint"].unique()) == [*outcome.endpoints[:2]]


@pytest.mark.parametrize(
    ("events", "censored", "at_risk", "judged"),
    [(50, 99, 19, False), (50, 99, 20, True), (50, 9, 8, False), (50, 8, 8, True), (4, 0, 99, False), (5, 0, 5, True)],
)
def test_a_few_patients_at_risk_will_do_only_if_as_few_were_censored(events, censored, at_risk, judged):
    assert HorizonCounts(events, censored, at_risk).can_be_judged == judged


@pytest.mark.parametrize(("time", "event"), [([3.0], [1]), ([0, 0, 5], [0, 0, 0]), ([1, 2, 3, 4], [1, 1, 1, 1])])
def test_a_handful_of_patients_get_no_figure_at_any_horizon(time, event):
    patients = scored(survival(time, event), true_prediction(-np.arange(len(time)) / 2))
    tables, (main, each) = evaluate([patients], CHOICES), all_curves([patients])
    assert tables["metrics"].query("metric.str.contains('_12|_36')")["value"].isna().all()
    assert tables["log-rank"]["p"].isna().all() and not tables["horizons"]["judged"].any()
    assert not each and main["test", "nomogram"].roc.empty


def test_the_risk_groups_have_scipys_curves_and_test():
    outcome, prediction = cohort()
    tables, high = evaluate([scored(outcome, prediction)], CHOICES), prediction[:, 1] >= 0.3
    arms = [stats.CensoredData.right_censored(outcome.time[rows], outcome.event[rows] == 0) for rows in (high, ~high)]
    assert tables["log-rank"]["p"][0] == pytest.approx(stats.logrank(*arms).pvalue)
    assert tables["log-rank"]["lower"][0] > 1
    curve, expected = tables["kaplan-meier"].query("group == 'high'"), stats.ecdf(arms[0]).sf
    assert curve["survival"].to_numpy() == pytest.approx(expected.evaluate(curve["time"]))
    year = tables["numbers-at-risk"].query("group == 'high' and horizon == 12").iloc[0]
    assert [year["survival"], year["at_risk"]] == pytest.approx(
        [float(expected.evaluate(12)), sum(outcome.time[high] > 12)]
    )


@pytest.mark.parametrize(
    ("risks", "high"), [([1, 2, 3, 4], 2), ([1, 2, 3], 1), ([1, 2, 2, 2, 3], 1), ([1, 3, 3, 3], 3), ([2, 2], 2)]
)
def test_the_high_risk_group_lies_above_the_median_unless_no_one_does(risks, high):
    risk = np.array(risks) / 10
    assert np.sum(risk >= median_cutoff(risk)) == high


def test_the_loss_is_least_for_the_true_score_and_ignores_the_order_of_tied_rows():
    outcome, prediction = cohort(patients=3000)
    losses = [outcome.loss(stretch * prediction).mean() for stretch in (0, 0.8, 1, 1.2)]
    assert np.argmin(losses) == 2
    assert outcome.take(np.arange(3000)[::-1]).loss(prediction[::-1])[::-1] == pytest.approx(outcome.loss(prediction))


def test_the_order_of_rows_and_copies_of_them_change_no_metric():
    outcome, prediction = cohort()
    expected = measure(scored(outcome, prediction), "nomogram", 0.3)
    order, twice = np.random.default_rng(0).permutation(200), np.repeat(np.arange(200), 2)
    shuffled = measure(scored(outcome.take(order), prediction[order]), "nomogram", 0.3)
    copied = measure(scored(outcome.take(twice), prediction[twice], twice), "nomogram", 0.3)
    for name, estimate in expected.items():
        assert shuffled[name] == pytest.approx(estimate, abs=1e-10), name
        # Cox's figures move a little, since copies tie, and their errors become a sandwich.
        assert copied[name] == pytest.approx(estimate, abs=0.04 if name.startswith(("calib", "ici")) else 1e-10), name


def test_a_test_set_in_which_everyone_died_bears_a_verdict():
    score = np.random.default_rng(0).normal(size=60)
    died = survival(36 * np.random.default_rng(1).exponential(np.exp(-score)), np.ones(60))
    sets = [scored(died, true_prediction(score), folds=np.arange(60) % 3), scored(died, true_prediction(score))]
    assert predicting_models(sets, CHOICES) == {"nomogram"}


def out_of_fold(outcome, x, folds):
    pooled = outcome.null_prediction(len(outcome))
    for held in (folds == fold for fold in np.unique(folds)):
        training = outcome.take(~held)
        part = training.regress(x[~held]).part
        prediction = training.link(part.score(x[~held])).prediction(part.score(x[held]))
        pooled[held] = outcome.recentred(prediction, training)
    return pooled.round(12)


def test_an_empty_model_pooled_over_folds_is_exactly_at_chance():
    outcome, folds = cohort()[0], np.arange(200) % 5
    found = measure(scored(outcome, out_of_fold(outcome, np.empty((200, 0)), folds), folds=folds), "nomogram", 0.3)
    assert [found[name].value for name in ("c_index", "c_index_uno", "auc_12", "auc_36")] == [0.5] * 4


@pytest.mark.slow
def test_in_test_sets_every_interval_covers():
    everyone, thresholds = scored(*cohort(patients=60_000)), np.array([0.2, 0.4])

    def figures(patients):
        benefits = patients.outcome.at("event by 36 months").net_benefits(
            patients.risks["nomogram"][:, 2], thresholds, None
        )
        return measure(patients, "nomogram", 0.3) | dict(enumerate(benefits))

    truth = {name: estimate.value for name, estimate in figures(everyone).items()}
    draws = [figures(scored(*cohort(seed))) for seed in range(1, 201)]
    for name, value in truth.items():
        assert np.mean([found[name].lower <= value <= found[name].upper for found in draws]) >= 0.9, name


@pytest.mark.slow
def test_on_noise_the_pooled_c_index_is_a_half_and_its_interval_holds_that():
    rng, folds, found, claims = np.random.default_rng(0), np.arange(120) % 5, [], []
    for _ in range(150):
        outcome = followed(rng, np.zeros(120))
        patients = scored(outcome, out_of_fold(outcome, rng.normal(size=(120, 4)), folds), folds=folds)
        found.append(measure(replace(patients, rankings=frozenset({"nomogram"})), "nomogram", None)["c_index"])
        claims.append(bool(predicting_models([patients], CHOICES)))
    assert np.mean([value for value, _, _ in found]) == pytest.approx(0.5, abs=0.015)
    assert np.mean([lower <= 0.5 <= upper for _, lower, upper in found]) >= 0.95
    assert np.mean(claims) <= 0.025


@pytest.mark.slow
def test_neither_the_order_of_rows_nor_other_test_patients_move_a_risk():
    rng = np.random.default_rng(0)
    names = ["CEA", "albumin", *(f"original_glcm_F{number}" for number in range(4))]
    table = pd.DataFrame(rng.normal(size=(180, 6)), columns=names)
    outcome = followed(rng, (0.6 * table["CEA"] + 0.6 * table["original_glcm_F0"]).to_numpy())
    table = table.assign(ID=[f"P{row:03d}" for row in range(180)], months=outcome.time, died=outcome.event.astype(int))
    table["set"] = np.resize(["train", "train", "test"], 180)
    others = table.index[table["set"] == "test"][10:]
    scrambled = table.copy()
    for column in [*names, "months", "died"]:
        scrambled.loc[others, column] = rng.permutation(table.loc[others, column])
    first, shuffled, changed = (
        train(rows, outcome="died", time="months", split="set", recipe=QUICK, jobs=1)
        for rows in (table, table.sample(frac=1, random_state=0), scrambled)
    )
    assert shuffled.predictor.fingerprint == first.predictor.fingerprint
    # A test set keeps the table's order, so its sums differ by rounding.
    for name in ("metrics", "comparisons", "net-benefit", "kaplan-meier", "log-rank"):
        pd.testing.assert_frame_equal(shuffled.tables[name], first.tables[name], rtol=0, atol=1e-12)
    kept = ~first.predictions["ID"].isin(table["ID"][others])
    pd.testing.assert_frame_equal(changed.predictions[kept], first.predictions[kept], check_exact=True)
    assert changed.predictor.models["nomogram"].cutoff == first.predictor.models["nomogram"].cutoff
