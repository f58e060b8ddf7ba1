"""What every registered kind of outcome must do, on a synthetic table in which only the first column matters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from radiomics_pipeline.learn.folds import stratified_folds
from radiomics_pipeline.learn.radscore import RadScoreTransformer
from radiomics_pipeline.learn.regression import fit_inputs
from radiomics_pipeline.outcomes.kinds import KINDS, read_outcome
from radiomics_pipeline.predictor import Coding
from radiomics_pipeline.stats.metrics.bootstrap import Bootstrap
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.join.matching import join

COUNT, UNKNOWN = 400, 7
PATIENTS = np.arange(COUNT)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(COUNT, 6))
SEVERITY = 1.5 * X[:, 0] + RNG.logistic(size=COUNT)
DEATH, LAST_CONTACT = 30 * np.exp(-SEVERITY / 2), RNG.uniform(10, 90, COUNT)
# For each kind, its columns of a table as the severity decides them. The first is the one that --outcome names.
COLUMNS = {
    "binary": {"LN": np.where(SEVERITY > 0.7, "yes", "no")},
    "ordered": {"N": np.array(["N0", "N1", "N2", "N3"])[np.digitize(SEVERITY, [-0.8, 0.5, 1.8])]},
    "survival": {"Dead": np.where(DEATH < LAST_CONTACT, "yes", "no"), "OS": np.minimum(DEATH, LAST_CONTACT).round()},
}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def as_read(kind):
    """The table ends with some patients who have no outcome."""
    table = pd.DataFrame(COLUMNS[kind]).reindex(range(COUNT + UNKNOWN))
    table.insert(0, "ID", [f"S{row:03}" for row in table.index])
    read = read_outcome(join([read_table(table)]), table.columns[1], kind=kind, time=list(table.columns[2:]))
    return read.with_horizons([24, 36]) if kind == "survival" else read


@pytest.fixture
def outcome(as_read):
    return as_read.take(as_read.known())


def predicted(outcome, column):
    values = {"x": X[:, column]}
    return fit_inputs([Coding(input="x", fill=0)], values, outcome).model.prediction(values, COUNT)


def test_it_reserves_its_columns_and_knows_its_gaps(kind, as_read):
    assert set(as_read.reserved_columns()) == set(COLUMNS[kind])
    assert as_read.known().tolist() == [True] * COUNT + [False] * UNKNOWN


def test_rows_can_be_reordered_repeated_and_sent_to_a_worker(outcome):
    rows = np.random.default_rng(1).integers(COUNT, size=50)
    taken = pickle.loads(pickle.dumps(outcome.take(rows)))
    assert (len(taken), taken.labels, taken.endpoints) == (50, outcome.labels, outcome.endpoints)
    assert_array_equal(taken.strata(), outcome.strata()[rows])
    for name, column in outcome.as_columns().items():
        assert_array_equal(taken.as_columns()[name], column[rows])


def test_every_stratum_is_named_and_spread_evenly_over_folds(outcome):
    strata = outcome.strata()
    assert set(strata) == set(range(len(outcome.strata_names)))
    assert SEVERITY[outcome.events()].mean() > SEVERITY[~outcome.events()].mean()
    assert 0 < outcome.effective_size() <= COUNT
    counts = pd.crosstab(strata, stratified_folds(strata, PATIENTS, 5, 0))
    assert (counts.max(axis=1) - counts.min(axis=1) <= 1).all()


def test_each_endpoint_is_a_yes_or_no_whose_risks_are_right_on_average(outcome):
    assert outcome.endpoints
    for name in outcome.endpoints:
        endpoint, risk = outcome.at(name), outcome.risk_at(name, predicted(outcome, 0))
        assert set(endpoint.reached) == {0, 1} and endpoint.weights.min() >= 0
        share = np.average(endpoint.reached, weights=endpoint.weights)
        assert risk.mean() == pytest.approx(share, abs=0.02)
        assert_allclose(outcome.risk_at(name, outcome.null_prediction(3)), [share] * 3, atol=0.02)
        assert roc_auc_score(endpoint.reached, risk, sample_weight=endpoint.weights) > 0.7


@pytest.mark.parametrize("by_ranks", [False, True])
def test_screening_finds_the_signal_with_its_sign(outcome, by_ranks):
    _, statistic, p = outcome.screen(np.c_[X, -X[:, 0], np.ones(COUNT)], by_ranks=by_ranks)
    assert statistic[0] == pytest.approx(-statistic[-2]) and statistic[0] > 5
    assert p[0] < 1e-6 < p[1:6].min() and p[-1] == 1


def test_the_lasso_runs_from_the_empty_model_to_the_regression(outcome):
    assert outcome.residuals().sum() == pytest.approx(0, abs=1e-9)
    emptying = np.abs(outcome.residuals() @ (X / X.std(axis=0))).max() / COUNT
    path = outcome.lasso_path(X, emptying * np.r_[1.001, np.geomspace(0.99, 1e-6, 30)]).coefficients
    assert not path[0].any() and np.flatnonzero(path[1]).tolist() == [0]
    assert_allclose(path[-1], outcome.regress(X).part.weights, atol=1e-4)


def test_the_screen_within_the_lasso_sees_no_held_out_row(outcome):
    folds, seen = PATIENTS % 4, []

    def screen(rows):
        seen.append(set(folds[rows]))
        return np.array([0, 1])

    lasso = outcome.cross_validate_lasso(X, folds, screen)
    assert sorted(map(len, seen)) == [3, 3, 3, 3, 4]
    assert lasso.path.coefficients[lasso.index_min, 0] > 0 and not lasso.path.coefficients[:, 2:].any()


def test_the_rad_score_takes_it_in_place_of_y(outcome):
    transformer = RadScoreTransformer(lasso_folds=3, cross_fit_folds=2)
    assert np.corrcoef(transformer.fit_transform(X, outcome)[:, 0], X[:, 0])[0, 1] > 0.9


def test_regressions_find_the_signal_in_any_order_of_rows(outcome):
    fit, order = outcome.regress(X), np.random.default_rng(2).permutation(COUNT)
    ratios = fit.ratios()
    assert_allclose(ratios.estimate, np.exp(fit.part.weights))
    assert ratios.lower[0] > 1 and not fit.firth
    assert fit.log_likelihood > outcome.regress(X[:, :0]).log_likelihood + 20
    assert_allclose(outcome.take(order).regress(X[order]).part.weights, fit.part.weights)
    shrunk = outcome.regress_shrunk(X - X.mean(axis=0), np.empty((COUNT, 0)), PATIENTS % 5).coefficients
    assert 0.7 < shrunk[0] / fit.part.weights[0] < 1.05


def test_the_slopes_that_boosting_follows_vanish_at_the_regression(outcome):
    assert_allclose(outcome.score_derivatives(outcome.regress(X).part.score(X))[0] @ X, 0, atol=1e-5)
    slope, curvature = outcome.score_derivatives(outcome.regress(X[:, :0]).part.score(X[:, :0]))
    assert_allclose(slope, outcome.residuals(), atol=1e-7)
    # The dense score's ridge takes the residuals' variance for the information in a row.
    assert np.mean(slope**2) == pytest.approx(curvature.mean(), rel=0.1)


def test_recalibration_undoes_a_stretch_but_never_turns_a_score_round(outcome):
    score = outcome.regress(X).part.score(X)
    assert outcome.recalibration(2 * score)[1] == pytest.approx(0.5)
    assert outcome.recalibration(-score)[1] == outcome.recalibration(np.ones(COUNT))[1] == 0


def test_a_fold_that_learned_nothing_is_recentred_on_the_whole_baseline(outcome):
    severe = outcome.take(np.quantile(SEVERITY, 0.2) < SEVERITY)
    assert not np.allclose(severe.null_prediction(2), outcome.null_prediction(2))
    assert_allclose(outcome.recentred(severe.null_prediction(2), severe), outcome.null_prediction(2))


def test_every_judgement_prefers_the_signal_to_noise(outcome):
    signal, noise = predicted(outcome, 0), predicted(outcome, 1)
    assert outcome.loss(signal).shape == (COUNT,)
    assert outcome.loss(signal).mean() < outcome.loss(noise).mean()
    assert outcome.concordance(outcome.null_prediction(COUNT)).value == 0.5
    good, poor = outcome.concordance(signal), outcome.concordance(noise)
    assert poor.lower < 0.5 < good.lower
    difference, p = outcome.compare_concordance(signal, noise)
    assert difference.value == pytest.approx(good.value - poor.value) and p < 1e-6
    assert outcome.lead_over_chance(signal)[0] == pytest.approx(good.value - 0.5)
    metrics = outcome.metrics(signal, Bootstrap(PATIENTS, draws=50, seed=0), groups=None, cutoff=None, is_risk=True)
    assert good in metrics.values() and all(lower <= value <= upper for value, lower, upper in metrics.values())
