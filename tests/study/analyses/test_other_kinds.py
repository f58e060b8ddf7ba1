"""The leak guard, the paper's tables and the further checks, for ordered and survival outcomes."""

import numpy as np
import pandas as pd
import pytest
from cohorts import feature_names, signal_cohort
from numpy.testing import assert_allclose
from scipy.special import expit

from radiomics_pipeline import predict, train
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.predictor import Input, OutcomeLabels
from radiomics_pipeline.predictor.outcome_labels import FollowUp
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.study.analyses.leaks import refuse_leaks

RNG = np.random.default_rng(5)
COHORT = signal_cohort(features=4).drop(columns="LN")
SCORE = 0.04 * (COHORT["Age"] - 60) + 0.6 * (COHORT["cT"].str[1].astype(int) - 2.5) + COHORT[feature_names(1)[0]]
SEVERITY = (SCORE + RNG.logistic(size=200)).to_numpy()
LEVEL = np.digitize(SEVERITY, [-1, 0, 1.5]).astype(float)
DEATH, CENSORING = RNG.exponential(40 * np.exp(-SCORE)), RNG.uniform(10, 100, 200)
TIME, EVENT = np.ceil(np.minimum(DEATH, CENSORING)), (DEATH < CENSORING) * 1.0
NOISE = RNG.normal(size=200)
OUTCOMES = {
    "ordered": Ordered(LEVEL, OutcomeLabels(name="N", positive="N3", negative="N0", levels=("N0", "N1", "N2", "N3"))),
    "survival": Survival(
        TIME, EVENT, OutcomeLabels(name="Status", positive="1", negative="0", follow_up=FollowUp(columns=("OS",)))
    ),
}
COLUMNS = {"ordered": {"N": [f"N{level:.0f}" for level in LEVEL]}, "survival": {"Status": EVENT, "OS (months)": TIME}}
OPTIONS = {"ordered": {"outcome": "N", "ordered": True}, "survival": {"outcome": "Status", "time": "OS (months)"}}
QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}


def study(kind, table, **changes):
    return train(table.assign(**COLUMNS[kind]), **OPTIONS[kind], recipe=QUICK | changes, jobs=1)


def guard(kind, column, *, levels=(), keep=()):
    """The column is the last of many features, unless it has levels."""
    features = [Input(name=name, radiomic=True) for name in feature_names(40)]
    item = Input(name="x", kind="categorical", levels=levels) if levels else Input(name="x", radiomic=True)
    x = np.c_[np.random.default_rng(0).normal(size=(200, 40)), column]
    refuse_leaks(Sample((*features, item), x, OUTCOMES[kind], np.arange(200)), keep=keep)


@pytest.mark.parametrize(
    ("kind", "column", "levels"),
    [
        ("ordered", SEVERITY, ()),
        ("ordered", LEVEL // 2, ()),
        ("ordered", (LEVEL > 0) * np.exp(NOISE), ()),
        ("ordered", (LEVEL + 2) % 4, tuple("abcd")),
        ("survival", TIME * 30.4, ()),
        ("survival", TIME // 12, ()),
        ("survival", np.where(EVENT, TIME, np.nan), ()),
        ("survival", EVENT * (TIME < 24), ()),
        ("survival", 1 - EVENT, ()),
        ("survival", EVENT * np.exp(NOISE), ()),
        ("survival", EVENT * (1 + (NOISE > 0)), ("none", "cancer", "other")),
    ],
)
def test_a_column_that_restates_any_part_of_the_outcome_is_refused(kind, column, levels):
    with pytest.raises(InputError, match=r'^x \(.*all but equals the outcome.*--ignore "x"'):
        guard(kind, column, levels=levels)
    guard(kind, column, levels=levels, keep=["x"])


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("ordered", SEVERITY + NOISE),
        ("ordered", SEVERITY + NOISE > 0),
        ("ordered", np.sort(SEVERITY)[-5] <= SEVERITY),
        ("survival", np.log(DEATH) + NOISE),
        ("survival", np.sort(DEATH)[5] > DEATH),
        ("survival", np.where(np.arange(200) < 8, TIME, np.nan)),
    ],
)
def test_a_strong_predictor_or_a_rare_sign_is_no_leak(kind, column):
    guard(kind, column)


@pytest.fixture(scope="module", params=OUTCOMES)
def clinical(request):
    return study(request.param, COHORT[["ID", "Age", "Sex", "cT"]])


def test_the_equation_gives_each_risk_of_predict(clinical):
    patients = COHORT.head(40).assign(ID=lambda rows: "new" + rows["ID"], Age=np.linspace(45, 75, 40))
    for model, terms in clinical.tables["equation"].groupby("model"):
        total = terms.query("kind == 'intercept'")["weight"].item()
        for term in terms.dropna(subset="input").itertuples():
            total += term.weight * (
                patients[term.input] == term.level if term.kind == "level" else patients[term.input]
            )
        risks = [expit(total + threshold) for threshold in terms.query("kind == 'threshold'")["weight"]]
        risks += [1 - baseline ** np.exp(total) for baseline in terms.query("kind == 'baseline_survival'")["weight"]]
        found = predict(clinical.predictor, patients, model=model)
        columns = [f"risk{suffix}" for suffix in clinical.predictor.outcome.suffixes]
        assert_allclose(np.column_stack([total, *risks]), found[["score", *columns]], atol=1e-9)


def test_tables_are_named_for_the_kind_and_binary_formulas_are_left_out(clinical):
    odds = {"odds-ratios", "odds-ratios-side-by-side", "proportional-odds"}
    hazards = {"hazard-ratios", "hazard-ratios-side-by-side", "proportional-hazards"}
    own = hazards if clinical.predictor.outcome.kind == "survival" else odds
    assert set(clinical.tables) & {*odds, *hazards, "sample-size"} == own
    (ratios,) = (clinical.tables[name] for name in own if name.endswith("side-by-side"))
    assert ("univariable_ridge" in ratios, "univariable_firth" in ratios) == (own is odds, own is hazards)
    tests = clinical.tables[max(own)]
    assert tests["variable"].tolist() == [*clinical.predictor.models["nomogram"].input_names, "(all inputs)"]
    assert tests["df"].iloc[-1] == tests["df"].iloc[:-1].sum() and tests["p"].between(0.001, 1).all()


def test_shapley_values_add_up_to_the_score_and_name_its_scale(clinical):
    final, tables = clinical.predictor.final, clinical.tables
    values = tables["shap-values"].query("model == @final").groupby("ID")
    scores = tables["predictions"].query("model == @final and set == 'test'").set_index("ID")["score"]
    assert_allclose(values["shap"].sum() + values["base"].first(), scores.sort_index(), atol=1e-9)
    scale = {"ordered": "relative log-odds", "survival": "log relative hazard"}[clinical.predictor.outcome.kind]
    assert clinical.explanations.models[final].scale == scale


def test_the_test_of_proportional_hazards_is_that_of_r(data):
    table = pd.read_csv(data / "r-reference/survival/in_gastric_survival.csv").query("set == 'train'")
    x = pd.get_dummies(table[["age", "sex", "stage"]], drop_first=True).to_numpy(float)
    outcome = Survival(table["time"].to_numpy(float), table["event"].to_numpy(float), OUTCOMES["survival"].labels)
    tests = outcome.proportionality_tests(x, [slice(0, 1), slice(1, 2), slice(2, 5)])
    assert [freedom for _, freedom, _ in tests] == [1, 1, 3, 5] and tests[1][2] == pytest.approx(0.089, abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize("kind", OUTCOMES)
def test_permutations_optimism_and_reruns_take_either_kind(kind):
    tables = study(
        kind,
        COHORT[["ID", "Sex"]].assign(Marker=SCORE),
        design={"folds": 2, "split_seeds": [1]},
        evaluation={"bootstraps": 100, "permutations": 6, "optimism_draws": 6},
        supplement={"bootstrap_auc": True},
        clinical={"selection": "univariable-multivariable"},
        variants={"more folds": {"design": {"folds": 3}}},
    ).tables
    test, optimism = tables["permutation-test"].iloc[0], tables["optimism"].iloc[0]
    assert tables["permutations"]["c_index"].notna().all() and test["c_index"] > 0.6 and "auc" not in test
    assert test["as_good"] == 0 and test["null_mean"] == pytest.approx(0.5, abs=0.05)
    apparent = tables["apparent-metrics"].query("model == 'nomogram' and metric == 'c_index'")["value"].item()
    assert optimism["apparent"] == pytest.approx(apparent) and abs(optimism["optimism"]) < 0.05
    assert "c_index" in set(tables["splits-summary"]["metric"]) & set(tables["variants"]["metric"])
    aucs = tables["metrics"].query("model == 'final' and set == 'test' and metric.str.startswith('auc')")["value"]
    assert tables["bootstrap-auc"]["auc"].mean() == pytest.approx(aucs.iloc[0], abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "nearly"), [("ordered", SEVERITY), ("survival", np.log(TIME))])
def test_a_near_copy_of_the_outcome_is_named_in_a_caution(kind, nearly):
    table = COHORT[["ID", "Age"]].assign(Marker=nearly + 0.12 * nearly.std() * NOISE)
    cautions = study(kind, table, tables={"keep": ["Marker"]}).cautions
    assert "C-index of" in cautions[0] and '--ignore "Marker"' in cautions[0]
