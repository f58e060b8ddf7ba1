"""Saved models of survival and of ordered levels on new cohorts, and their recalibration."""

import html

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

from radiomics_pipeline import InputError, RecipeClassifier, predict, train, validate
from radiomics_pipeline.commands.outputs.record_file import find_record
from radiomics_pipeline.predictor import load
from radiomics_pipeline.report.answer import headline

QUICK = {"design": {"folds": 2}, "final": "nomogram", "evaluation": {"bootstraps": 100}}
TIME, LEVELS = "OS (months)", np.array(["N0", "N1", "N2", "N3"])


def cohort(seed, patients=200, *, slope=1.0, shift=0.0, longest=90):
    """Synthetic patients, whose hazard and odds of a higher level rise with `slope` times their true score."""
    rng = np.random.default_rng(seed)
    size, age = rng.normal(40, 10, patients).round(2), rng.normal(60, 10, patients).round(1)
    score = slope * (size - 40 + (age - 60) / 2) / 12 + shift
    death, last = rng.exponential(50 * np.exp(-score)), rng.uniform(1, longest, patients)
    return pd.DataFrame({
        "ID": [f"{seed}-{row}" for row in range(patients)],
        "Size": size,
        "Age": age,
        TIME: np.minimum(death, last).round(2),
        "Dead": (death <= last).astype(int),
        "N": LEVELS[np.digitize(score + rng.logistic(size=patients), [-1, 0, 1])],
    })  # fmt: skip


def fit(table, **options):
    return train(table, predictors=["Size", "Age"], recipe=QUICK, split="none", jobs=1, **options)


@pytest.fixture(scope="module")
def survival():
    return fit(cohort(0), outcome="Dead", time=TIME, horizon=[12, 36])


@pytest.fixture(scope="module")
def ordered():
    return fit(cohort(0), outcome="N", ordered=True)


def run(study, table, outcome="Dead", **options):
    return validate(study.predictor, table, outcome=outcome, jobs=1, **options)


def final(results, table="metrics"):
    rows = results.tables[table]
    return rows[rows["model"] == results.predictor.final].set_index("metric")["value"]


def observed_risk(table, horizon):
    times = stats.CensoredData.right_censored(table[TIME], table["Dead"] == 0)
    return float(stats.ecdf(times).cdf.evaluate(horizon))


def test_survival_is_judged_at_the_horizons_of_the_model_with_the_risks_of_predict(survival):
    new = cohort(1, shift=0.8)
    results, risks = run(survival, new), predict(survival.predictor, new)
    time, score = new[TIME].to_numpy(), risks["score"].to_numpy()
    outlives = (time[:, None] < time) | ((time[:, None] == time) & (new["Dead"].to_numpy() == 0))
    pairs = outlives & (new[["Dead"]].to_numpy() == 1)
    assert final(results)["c_index"] == pytest.approx((score[:, None] > score)[pairs].mean())
    assert final(results)["observed_expected_36"] == pytest.approx(observed_risk(new, 36) / risks["risk_36"].mean())
    assert "miscalibrated, being too low on average at 12 months and at 36 months" in headline(results)


def test_a_horizon_that_few_reach_gets_no_verdict_and_no_new_baseline(survival):
    results = run(survival, cohort(1, 300, longest=37), recalibrate=True)
    assert "no clear miscalibration at 12 months. There is no verdict at 36 months" in headline(results)
    assert results.recalibrated.outcome.follow_up.horizons == (12,)
    assert "risk_36" not in predict(results.recalibrated, cohort(2, 20))
    with pytest.raises(InputError, match="event by one of the model's horizons"):
        run(survival, cohort(1, longest=11), recalibrate=True)


def test_times_in_another_unit_are_converted_or_refused(survival):
    new = cohort(1, 100)
    in_days = new.assign(**{TIME: new[TIME] * 365.25 / 12})
    converted = run(survival, in_days.rename(columns={TIME: "OS (days)"}), time="OS (days)")
    assert converted.predictions.query("model == 'final'")["time"].to_numpy() == pytest.approx(new[TIME])
    assert any("from days to months" in note for note in converted.notes)
    for table in (in_days, in_days.assign(**{TIME: in_days[TIME] / 7}), new.assign(**{TIME: new[TIME] / 12})):
        with pytest.raises(InputError, match="seem to be in another unit"):
            run(survival, table.rename(columns={TIME: "OS"}), time="OS")
    unstated = run(survival, cohort(1, 100, longest=30).rename(columns={TIME: "OS"}), time="OS")
    assert any("taken to be in months" in note for note in unstated.notes)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={TIME: "Months"}), {}, "Name the time of follow-up with --time"),
        (lambda t: t.assign(Relapse=t["Dead"]), {"outcome": "Relapse"}, "Name the time of Relapse"),
        (lambda t: t.assign(Dead=t["Dead"] + 1), {}, "--positive"),
        (lambda t: t.rename(columns={"Dead": "Alive"}), {"outcome": "Alive"}, "--positive"),
        (lambda t: t, {"horizon": 60}, "none at 60"),
        (lambda t: t, {"ordered": True}, "another kind"),
        (lambda t: t, {"follow_up": [TIME, "Dead"]}, "Leave --follow-up out"),
    ],
)
def test_follow_up_that_may_mean_something_else_is_refused(survival, change, options, message):
    with pytest.raises(InputError, match=message):
        run(survival, change(cohort(1, 60)), **options)


def test_a_status_in_words_needs_no_option(survival):
    new = cohort(1, 60)
    worded = new.assign(Status=np.where(new["Dead"], "deceased", "alive")).drop(columns="Dead")
    assert run(survival, worded, "Status").tables["sets"]["events"].item() == new["Dead"].sum()


def test_own_patients_are_noticed_by_a_record_without_times(survival):
    later = cohort(0).assign(**{TIME: lambda table: table[TIME] + 6})
    assert run(survival, pd.concat([later, cohort(1, 60)])).validated.trained == 200
    assert {column.name for column in find_record(survival.predictor, None).columns} == {"Size", "Age"}
    assert len(set(find_record(survival.predictor, None).outcomes)) == 2


def test_levels_are_matched_by_name(ordered):
    new = cohort(1, 100).query("N != 'N1'")
    results = run(ordered, new.assign(N=new["N"].replace({"N3": "pN3b"})), "N")
    assert results.predictions.query("model == 'final'")["outcome"].tolist() == new["N"].tolist()
    assert any("pN3b as N3" in note for note in results.notes)
    with pytest.raises(InputError, match="none of N0, N1, N2, N3"):
        run(ordered, new.replace({"N3": "N4"}), "N")
    with pytest.raises(InputError, match="N = N1 has 0"):
        run(ordered, new, "N", recalibrate=True)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "outcome"), [("survival", "Dead"), ("ordered", "N")])
def test_the_update_is_a_regression_on_the_score_and_calibrates_other_patients(request, kind, outcome):
    study = request.getfixturevalue(kind)
    here, later = (cohort(seed, 2000, slope=0.5, shift=0.7) for seed in (1, 2))
    results, before = (
        run(study, here, outcome, recalibrate=True, extrapolate=True),
        predict(study.predictor, here, extrapolate=True),
    )
    if kind == "survival":
        reference = PHReg(here[TIME], before[["score"]], here["Dead"], ties="efron").fit()
    else:
        levels = np.searchsorted(LEVELS, here["N"])
        reference = OrderedModel(levels, before[["score"]], distr="logit").fit(method="newton", disp=False)
    assert results.tables["recalibration"]["slope"].item() == pytest.approx(np.asarray(reference.params)[0], abs=1e-5)
    after = predict(results.recalibrated, here, extrapolate=True)
    cutoffs = (predictor.model("final").cutoff for predictor in (study.predictor, results.recalibrated))
    assert (before["risk"] >= next(cutoffs)).equals(after["risk"] >= next(cutoffs))
    risks = predict(results.recalibrated, later, extrapolate=True)
    for rows in (risks["score"] > 0, risks["score"] <= 0):
        if kind == "survival":
            shares = {f"risk_{horizon}": observed_risk(later[rows], horizon) for horizon in (12, 36)}
        else:
            shares = {f"risk_{level}": (later["N"][rows] >= level).mean() for level in LEVELS[1:]}
        assert risks[rows][list(shares)].mean().to_dict() == pytest.approx(shares, abs=0.05)
    assert not any("calibration" in m or "observed" in m for m in results.recalibrated.performance["nomogram"].metrics)


@pytest.mark.slow
def test_age_sex_and_stage_travel_from_acrg_to_tcga_but_their_risks_do_not(data, tmp_path):
    acrg, tcga = (pd.read_csv(data / f"tables/survival/gastric-{name}.csv") for name in ("acrg", "tcga-stad"))
    study = train(acrg, outcome="os_event", time="os_months", predictors=["age", "sex", "stage"], split="none", jobs=1)
    results = run(study, tcga.assign(stage=tcga["substage"]), "os_event", recalibrate=True, output=tmp_path)
    assert final(results)["c_index"] == pytest.approx(0.64, abs=0.005)
    assert results.tables["flow"].to_numpy().tolist() == [
        ["In the tables", 440],
        ["No follow-up time", 5],
        ["Analysed", 435],
    ]
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "Its risks are miscalibrated, being too low" in page and "no verdict at 60 months" in page
    assert load(tmp_path / "model-recalibrated.zip").outcome.follow_up.horizons == (12, 36)
    assert (tmp_path / "calculator-recalibrated.html").exists() and (tmp_path / "nomogram-recalibrated.pdf").exists()
    assert final(results, "recalibration-metrics")["observed_expected_36"] == pytest.approx(1, abs=0.05)


def test_the_estimators_and_explanations_agree_with_predict(survival, ordered):
    new = cohort(0)
    model, risks = survival.estimator(), predict(survival.predictor, new, extrapolate=True)
    assert model.predict(new) == pytest.approx(risks["score"])
    assert model.risk(new, 36) == pytest.approx(risks["risk_36"])
    with pytest.raises(InputError, match="12 months and 36 months only"):
        model.risk(new, 60)
    model, risks = ordered.estimator(), predict(ordered.predictor, new, extrapolate=True)
    assert model.classes_.tolist() == LEVELS.tolist()
    assert model.predict_proba(new)[:, 2:].sum(axis=1) == pytest.approx(risks["risk_N2"])
    assert model.risk(new, "N2") == pytest.approx(risks["risk_N2"])
    assert model.predict(new).tolist() == risks["predicted"].tolist()


@pytest.mark.slow
def test_shapley_values_sum_to_the_score(survival, ordered):
    for study in (survival, ordered):
        found = study.explanation()
        scores = predict(study.predictor, cohort(0), extrapolate=True).set_index("ID")["score"]
        assert found.base_values + found.values.sum(axis=1) == pytest.approx(
            scores[list(found.instance_names)].to_numpy()
        )


def test_the_recipe_classifier_names_what_takes_other_outcomes():
    table = cohort(0, 40)
    for y in (table["N"], table[[TIME, "Dead"]], table[["Dead", TIME]].to_records(index=False)):
        with pytest.raises(InputError, match=r"ordered=True.*time=COLUMN"):
            RecipeClassifier().fit(table[["Size", "Age"]], y)
