"""Cross-validated intervals cover, and the headline keeps its rate of false claims."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohorts import signal_cohort
from numpy.testing import assert_allclose
from scipy import stats

from radiomics_pipeline import train, validate
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.report.answer import headline
from radiomics_pipeline.stats.metrics.calibration import brier_score
from radiomics_pipeline.stats.metrics.roc import auc, lead_over_chance
from radiomics_pipeline.stats.metrics.significance import corrected_t_test
from radiomics_pipeline.study.evaluate.chance import predicting_models
from radiomics_pipeline.study.evaluate.curves import curves_of
from radiomics_pipeline.study.evaluate.metrics import evaluate, measure
from radiomics_pipeline.study.evaluate.prediction_set import Choices, PredictionSet
from radiomics_pipeline.study.evaluate.sites import by_site
from radiomics_pipeline.study.model_roles import describe_models

QUICK = {"extends": "default", "design": {"folds": 2}, "evaluation": {"bootstraps": 100}}
NAMED = Choices("blend", final_was_chosen=False)


def scored(name, y, risks, folds=None):
    labels, validated = pd.DataFrame({"ID": np.arange(len(y))}), folds is not None
    folds = [folds] if validated else []
    return PredictionSet(
        name, labels, Binary(y), np.arange(len(y)), [risks], folds, draws=100, cross_validated=validated
    )


def learned_from_noise(rng, y, folds, columns=4):
    """Out-of-fold risks of a linear discriminant."""
    x, score = rng.normal(size=(len(y), columns)), np.empty(len(y))
    for held in (folds == fold for fold in range(folds.max() + 1)):
        score[held] = x[held] @ ((y[~held] - y[~held].mean()) @ x[~held]) / len(y)
    return 1 / (1 + np.exp(-score))


def outcomes(patients):
    return (np.arange(patients) < 0.4 * patients).astype(float)


def test_on_noise_the_interval_holds_chance_where_delongs_does_not():
    rng, y, folds = np.random.default_rng(0), outcomes(100), np.arange(100) % 5
    usual, ours = [], []
    for _ in range(300):
        risk = learned_from_noise(rng, y, folds)
        usual.append(auc(y, risk))
        ours.append(measure(scored("cv", y, {"blend": risk}, folds), "blend", None)["auc"])
    assert np.mean([lower <= 0.5 <= upper for _, lower, upper in usual]) < 0.88
    assert np.mean([lower <= 0.5 <= upper for _, lower, upper in ours]) >= 0.95


def test_repeats_do_not_make_a_difference_between_noise_models_significant():
    rng, y, p = np.random.default_rng(0), np.arange(100) % 2 * 2 - 1.0, []
    for _ in range(300):
        x, differences = rng.normal(size=(2, 100, 5)), []
        for _ in range(10):
            for held in np.hstack([2 * rng.permutation(50).reshape(5, 10) + side for side in (0, 1)]):
                score = np.einsum("mij,mj->mi", x[:, held], y @ x - y[held] @ x[:, held])
                first, second = (score[:, 10:, None] > score[:, None, :10]).mean(axis=(1, 2))
                differences.append(first - second)
        p.append(corrected_t_test(np.array(differences), folds=5).p)
    assert np.mean(np.less(p, 0.05)) < 0.09


def test_every_cross_validated_interval_is_wider_about_the_same_value():
    rng, y, folds = np.random.default_rng(1), outcomes(400), np.arange(400) % 5
    risks = {model: 1 / (1 + np.exp(1 - y - rng.normal(size=400))) for model in ("clinical", "nomogram")}
    validated = scored("cv", y, risks, folds)
    choices = Choices("nomogram", False, cutoffs=dict.fromkeys(risks, 0.4), compared=describe_models(list(risks)))

    def tables(patients):
        found = evaluate([patients], choices) | by_site([(patients, np.arange(400) % 2)], ["A", "B"]).tables
        found["net-benefit"] = found["net-benefit"].query("model != 'treat-all'")
        curves = curves_of(patients, "nomogram", patients.outcome.endpoints[0])
        points = curves.calibration.rename(columns={"observed": "value"})
        return found | {"points": points.query("0.3 < value < 0.7")}

    ours, usual = tables(validated), tables(replace(validated, cross_validated=False))
    for name in ("metrics", "net-benefit", "reclassification", "sites", "within-sites", "points"):
        assert ours[name]["value"].equals(usual[name]["value"])
        for limit in ("lower", "upper"):
            reach = usual[name][limit] - usual[name]["value"]
            assert_allclose(ours[name][limit] - ours[name]["value"], np.sqrt(2) * reach, atol=1e-12)
    assert_allclose(ours["confusion"]["p"], stats.chi2.sf(usual["confusion"]["chi_square"] / 2, 1))


def test_only_what_was_cross_validated_is_widened():
    table = signal_cohort(features=3).assign(Site=["A", "B"] * 100)
    recipe = QUICK | {"evaluation": {"bootstraps": 100, "comparators": ["Age"]}}
    results = train(table, outcome="LN", recipe=recipe, site="Site", jobs=1)

    def stretch(row, usual):
        return (row["value"].item() - row["lower"].item()) / (usual.value - usual.lower)

    for name, expected in [("cv", np.sqrt(2)), ("test", 1)]:
        rows = results.predictions.query(f"model == 'blend' and set == '{name}'")
        found = results.metrics.query(f"model == 'blend' and set == '{name}' and metric == 'auc'")
        assert stretch(found, auc(rows["outcome"], rows["risk"])) == pytest.approx(expected)

    trained = table[table["ID"].isin(results.predictions.query("set == 'cv'")["ID"])]
    found = results.tables["comparator-metrics"].query("set != 'test' and model == 'comparator' and metric == 'auc'")
    assert stretch(found, auc(trained["LN"], trained["Age"])) == pytest.approx(1)

    rows = results.tables["predictions-site-left-out"].query("model == 'blend' and site == 'A'")
    found = results.tables["sites"].query("set == 'site-left-out' and model == 'blend' and site == 'A'")
    usual = brier_score(rows["outcome"], rows["risk"])
    assert stretch(found.query("metric == 'brier'"), usual) == pytest.approx(np.sqrt(2))

    # A copy has no record of the study's patients, and so can be applied to them.
    tables = validate(results.predictor.model_copy(), table, outcome="LN", recalibrate=True, jobs=1).tables
    rows = tables["recalibration-predictions"].query("model == 'blend'")
    found = tables["recalibration-metrics"].query("model == 'blend' and metric == 'brier'")
    assert stretch(found, brier_score(rows["outcome"], rows["risk"])) == pytest.approx(np.sqrt(2))


def test_a_clear_lead_is_tested_as_mann_and_whitney_would():
    y = outcomes(50)
    score = (np.random.default_rng(0).normal(size=50) + 2 * y).round()
    lead, error = lead_over_chance(y, score)
    expected = stats.mannwhitneyu(score[y == 1], score[y == 0], alternative="greater", use_continuity=False).pvalue
    assert stats.norm.sf(lead / error) == pytest.approx(expected)


@pytest.mark.parametrize(("test_sets", "candidates"), [(1, 2), (5, 2), (0, 2), (0, 10)])
@pytest.mark.slow
def test_noise_is_seldom_said_to_predict(test_sets, candidates):
    rng, y, folds, claims = np.random.default_rng(2), outcomes(100), np.arange(100) % 5, []
    models = ["nomogram", "blend", *map(str, range(candidates - 2))]
    for _ in range(300):
        risks = {model: learned_from_noise(rng, y, folds) for model in models}
        tests = [scored("test", outcomes(30), {model: rng.random(30) for model in models}) for _ in range(test_sets)]
        luckiest = Choices(max(models, key=lambda model: risks[model] @ (y - y.mean())), final_was_chosen=True)
        choices = NAMED if candidates == 2 else luckiest
        claims.append(bool(predicting_models([scored("cv", y, risks, folds), *tests], choices)))
    assert np.mean(claims) <= 0.04


@pytest.mark.slow
def test_the_held_out_patients_decide_the_headline():
    table = signal_cohort(patients=300, features=3).assign(set=["train"] * 180 + ["A"] * 100 + ["B"] * 20)

    def said(patients):
        return headline(train(patients, outcome="LN", recipe=QUICK, split="set", jobs=1))

    table.loc[280:, "LN"] = [0, 1] * 10
    assert "It predicts" in (text := said(table)) and "but not in test set “B” alone" in text
    table.loc[180:, "LN"] = [0, 1] * 60
    assert (text := said(table)).startswith("Nothing was confirmed") and "do not confirm it" in text


@pytest.mark.slow
@pytest.mark.parametrize("split", [None, "none"])
def test_whole_studies_of_noise(split):
    covered, claimed = [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(120, 4))).add_prefix("lab").assign(LN=rng.binomial(1, 0.4, 120))
        results = train(table, outcome="LN", recipe=QUICK | {"design": {"folds": 5}}, split=split, jobs=1)
        aucs = results.metrics.query("set == 'cv' and metric == 'auc'")
        covered.append((aucs["lower"] <= 0.5).to_numpy() & (aucs["upper"] >= 0.5).to_numpy())
        claimed.append(not headline(results).startswith("Nothing"))
    assert np.mean(covered, axis=0).min() >= 0.93 and np.mean(claimed) <= 0.04
