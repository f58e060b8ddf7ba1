"""Cox regression against R's survival and rms, and against the likelihood written out from its definition."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.special import logsumexp

from radiomics_pipeline import train
from radiomics_pipeline.learn.regression import fit_inputs
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Coding, Input, OutcomeLabels, Predictor
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.predictor.points import nomogram_of
from radiomics_pipeline.predictor.uncertainty import score_errors
from radiomics_pipeline.stats.estimate import Z95
from radiomics_pipeline.stats.survival.cox import fit_cox, hazard_ratios, score_tests
from radiomics_pipeline.stats.survival.partial_likelihood import PartialLikelihood
from radiomics_pipeline.stats.survival.proportional_hazards import proportional_hazards_tests
from radiomics_pipeline.stats.survival.risk_covariance import risk_covariance

both_rules = pytest.mark.parametrize("ties", ["efron", "breslow"])
TERMS = [slice(0, 1), slice(1, 2), slice(2, 5)]


def close(found, wanted, within=1e-8):
    assert_allclose(found, wanted, rtol=0, atol=within)


def survival(time, event, horizons=(12, 36, 60)):
    follow_up = FollowUp(columns=("time",), horizons=horizons)
    return Survival(time, event, OutcomeLabels(name="dead", positive="1", negative="0", follow_up=follow_up))


@pytest.fixture(scope="module")
def table(from_r):
    return from_r("survival/in_gastric_survival.csv").query("set == 'train'")


@pytest.fixture(scope="module")
def acrg(table):
    x = pd.get_dummies(table[["age", "sex", "stage"]], drop_first=True)
    return x.to_numpy(float), table["time"].to_numpy(float), table["event"].to_numpy(float)


def synthetic(count=40, seed=0):
    """The times are whole numbers from 0, so most are tied."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 2))
    return x, np.floor(4 * rng.exponential(np.exp(-x[:, 0]))), (rng.random(count) < 0.7).astype(float)


def by_definition(score, time, event):
    """Efron's log partial likelihood."""
    total = score @ event
    for moment in np.unique(time[event == 1]):
        at_risk, dying = time >= moment, (time == moment) & (event == 1)
        for gone in np.arange(dying.sum()) / dying.sum():
            total -= logsumexp(score[at_risk], b=(1 - gone * dying)[at_risk])
    return total


@both_rules
def test_the_fit_is_rs(acrg, from_r, ties):
    (x, time, event), r = acrg, from_r("survival/coxph.json")[ties]
    fit, wanted = fit_cox(*acrg, ties=ties), pd.DataFrame(r["coefficients"])
    close(fit.coefficients, wanted["coef"])
    close(fit.covariance, r["covariance"])
    close(np.transpose(hazard_ratios(fit, *acrg)), wanted[["hr", "hr_lo", "hr_hi", "p"]])
    close(fit.log_likelihood, r["loglik"])
    close(fit_cox(x[:, :0], time, event, ties=ties).log_likelihood, r["loglik_null"])
    close(fit.coefficients @ np.linalg.solve(fit.covariance, fit.coefficients), r["wald"])
    likelihood = PartialLikelihood(time, event, ties)
    gradient, information = likelihood.derivatives(x, np.zeros(len(x)), np.zeros(5))
    close(gradient @ np.linalg.solve(information, gradient), r["score"])
    close(score_tests(x, likelihood)[0], gradient / np.sqrt(np.diag(information)))
    sets, baseline = likelihood.at(x @ fit.coefficients), pd.DataFrame(r["baseline_at_zero"])
    close(np.exp(sets.log_baseline(baseline["time"])), baseline["cumhaz"])
    close(sets.residuals, r["martingale"])


@both_rules
def test_risks_and_their_errors_are_survfits(acrg, from_r, ties):
    (x, time, event), r = acrg, from_r("survival/coxph.json")[ties]["first_five_patients"]
    likelihood, score = PartialLikelihood(time, event, ties), x @ fit_cox(*acrg, ties=ties).coefficients
    for at, horizon in enumerate(r["horizons"]):
        hazard = np.exp(score[:5] + likelihood.at(score).log_baseline([horizon]))
        errors = score_errors(risk_covariance(x, score, likelihood, horizon, np.arange(len(x))), x[:5])
        # R's limits are even about the cumulative hazard. A model's are even about its logarithm, with the same error.
        for name, side in (("survival", 0), ("lower", 1), ("upper", -1)):
            close(np.exp(-hazard * (1 + side * Z95 * errors)), np.array(r[name])[:, at])


@both_rules
@pytest.mark.parametrize("transform", ["km", "rank", "identity", "log"])
def test_the_test_of_proportional_hazards_is_cox_zph(acrg, from_r, ties, transform):
    found = proportional_hazards_tests(
        *acrg, fit_cox(*acrg, ties=ties).coefficients, TERMS, transform=transform, ties=ties
    )
    close(found, pd.DataFrame(from_r("survival/coxph.json")[ties]["zph"][transform])[["chisq", "df", "p"]])


def test_events_at_one_time_cannot_show_a_drift():
    x, time, event = synthetic()
    found = proportional_hazards_tests(x, time, event * (time == 0), np.zeros(2), [slice(0, 1)])
    assert np.isnan(np.array(found)[:, [0, 2]]).all()


def test_the_nomogram_is_that_of_rms(table, acrg, from_r):
    r, outcome = from_r("survival/cph_nomogram.json"), survival(*acrg[1:])
    levels = {"sex": ("Female", "Male"), "stage": ("I", "II", "III", "IV")}
    values = {name: table[name].map(own.index).to_numpy(float) for name, own in levels.items()} | {"age": acrg[0][:, 0]}
    codings = [Coding(input=name, fill=0, indicators=tuple(range(1, len(own)))) for name, own in levels.items()]
    model = fit_inputs([Coding(input="age", fill=60), *codings], values, outcome).model
    inputs = [Input(name=name, kind="categorical", levels=own) for name, own in levels.items()]
    ages = Input(name="age", low=values["age"].min(), high=values["age"].max())
    facts = {"patients": 300, "events": 152, "trained": datetime.date(2026, 1, 1), "final": "nomogram"}
    nomogram = nomogram_of(
        Predictor(outcome=outcome.labels, inputs=(ages, *inputs), models={"nomogram": model}, **facts)
    )

    close(nomogram.points_per_score, r["points_per_unit_lp"])
    close(nomogram.score_at_zero, r["lp_at_zero_points"])
    close(1 - model.link.prediction(np.zeros(1))[0, 1:], r["survival_at_lp_zero"])
    for axis in nomogram.axes:
        ticks = pd.DataFrame(r["axes"][name := axis.input.name])
        close(axis.points(ticks["value"].map(levels[name].index if name in levels else float)), ticks["points"])
    close(sum(axis.points(values[axis.input.name]) for axis in nomogram.axes), r["patient_total_points"])
    for at, horizon in enumerate(r["horizons"]):
        ticks = pd.DataFrame(r["survival_axes"][f"survival_{horizon}"])
        close(nomogram.total_points(1 - ticks["survival"], at), ticks["total_points"], 1e-3)


def test_times_of_zero_count_and_the_order_of_rows_does_not():
    x, time, event = synthetic()
    fit, order = fit_cox(x, time, event), np.random.default_rng(1).permutation(len(x))
    assert event[time == 0].sum() > 1
    close(fit.log_likelihood, by_definition(x @ fit.coefficients, time, event))
    for other in (fit_cox(x[order], time[order], event[order]), fit_cox(x, time + 1, event)):
        close(other.coefficients, fit.coefficients, 1e-12)
        close(other.covariance, fit.covariance, 1e-12)


def test_an_offset_and_a_ridge_enter_as_defined():
    x, time, event = synthetic()
    offset, ridge = np.linspace(-1, 1, len(x)), np.array([3.0, 0.5])
    best = minimize(lambda b: ridge @ b**2 / 2 - by_definition(offset + x @ b, time, event), np.zeros(2))
    close(fit_cox(x, time, event, offset=offset, ridge=ridge).coefficients, best.x, 1e-5)
    whole = fit_cox(x, time, event).coefficients
    close(fit_cox(x[:, :1], time, event, offset=x[:, 1] * whole[1]).coefficients, whole[:1])


def test_a_wild_value_in_the_first_death_neither_overflows_nor_looks_like_separation():
    x, time, event = synthetic()
    fit = fit_cox(np.vstack([x, [1e7, 0]]), np.r_[time + 1, 0], np.r_[event, 1])
    assert not fit.firth
    close(fit.coefficients, fit_cox(x, time, event).coefficients, 1e-6)
    score = np.random.default_rng(2).normal(size=len(x)) - 400 * time
    close(PartialLikelihood(time, event).at(score).log_likelihood, by_definition(score, time, event))


def test_a_level_without_events_gets_firths_estimate_and_one_with_an_event_does_not():
    x, time, event = synthetic(20)
    x[:, 1] = (event == 0) & (time > 0)
    likelihood = PartialLikelihood(time, event)

    def penalised(beta):
        information = likelihood.at(x @ beta).information(x)
        return by_definition(x @ beta, time, event) + np.linalg.slogdet(information)[1] / 2

    fit, best = fit_cox(x, time, event), minimize(lambda beta: -penalised(beta), np.zeros(2))
    assert fit.firth
    close(fit.coefficients, best.x, 1e-4)
    ratios = hazard_ratios(fit, x, time, event)
    for limit in np.log([ratios.lower[1], ratios.upper[1]]):
        held = minimize(lambda free, limit=limit: -penalised(np.r_[free, limit]), best.x[:1])
        close(2 * (held.fun - best.fun), Z95**2, 1e-4)
    x[np.flatnonzero((event == 1) & (time == 0))[0], 1] = 1
    assert not fit_cox(x, time, event).firth


def test_what_no_risk_set_informs_is_zero():
    x, time, event = synthetic()
    event[time == 0] = 0
    x[:, 1] = time == 0
    close(fit_cox(x, time, event).coefficients[1], 0)
    close(fit_cox(x, time, 0 * event).coefficients, 0)
    assert score_tests(x, PartialLikelihood(time, event))[1][1] == 1


def test_the_robust_covariance_is_the_infinitesimal_jackknifes():
    x, time, event = synthetic()
    groups, fit = np.arange(len(x)) // 2, fit_cox(x, time, event, ties="breslow")

    def gradient(by_patient):
        weights = by_patient[groups]
        at_risk = (time >= time[:, None]) * weights * np.exp(x @ fit.coefficients)
        return (weights * event) @ (x - at_risk @ x / at_risk.sum(axis=1, keepdims=True))

    influence = fit.covariance @ approx_fprime(np.ones(len(x) // 2), gradient)
    close(fit_cox(x, time, event, ties="breslow", groups=groups).covariance, influence @ influence.T, 1e-6)


def test_repeating_every_row_hardly_narrows_a_risks_interval(acrg):
    errors = []
    for rows in (np.arange(300), np.arange(300).repeat(3)):
        x, time, event = (column[rows] for column in acrg)
        errors.append(score_errors(survival(time, event).regress(x).covariance(rows), acrg[0]))
    assert_allclose(*errors, rtol=0.2)


def test_a_patient_alone_in_a_level_leaves_no_trace_in_the_covariance(acrg):
    x, time, event = acrg
    x, outcome = np.column_stack([x, np.arange(300) == 0]), survival(time, event)
    changed = x.copy()
    changed[0, 1] = 1 - x[0, 1]
    first, second = (outcome.covariance(own, np.zeros(300), np.arange(300)) for own in (x, changed))
    assert_allclose(np.diag(first), np.diag(second), rtol=1e-3)
    close(first[-1, 1:-1], 0)


def test_a_horizon_before_every_event_has_a_small_risk_and_no_interval():
    x, time, event = synthetic()
    outcome = survival(time + 5, event, horizons=(2, 6))
    prediction = outcome.null_prediction(1)
    close(prediction[0, 1], -np.expm1(-0.5 / len(x)))
    assert prediction[0, 1] < prediction[0, 2]
    assert outcome.regress(x).covariance(np.arange(len(x))) is None
    censored = outcome.take(event == 0)
    close(outcome.recentred(censored.null_prediction(1), censored), prediction)


@pytest.mark.slow
def test_the_optimism_is_that_of_rms(table, from_r):
    r = from_r("survival/cph_nomogram.json")["validate"]
    recipe = {"design": {"folds": 2, "repeats": 1}, "evaluation": {"optimism_draws": r["B"]}}
    results = train(table.drop(columns="set"), outcome="event", time="time", split="none", recipe=recipe, jobs=1)
    found = results.tables["optimism"].iloc[0]
    close(found["apparent"], r["apparent_c"])
    close(found["value"], np.mean(r["corrected_c_by_seed"]), 0.003)
