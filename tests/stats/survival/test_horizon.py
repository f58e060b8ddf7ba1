import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline.stats.estimate import Estimate
from radiomics_pipeline.stats.metrics.roc import paired_comparison, roc_curve
from radiomics_pipeline.stats.survival.calibration import calibration_slope, slope_to_horizon, smooth_calibration
from radiomics_pipeline.stats.survival.censoring import Censoring
from radiomics_pipeline.stats.survival.cox import fit_cox, hazard_ratios
from radiomics_pipeline.stats.survival.horizon import Horizon
from radiomics_pipeline.stats.survival.kaplan_meier import risks_by

HORIZONS = (12, 36, 60)


def near(expected):
    return pytest.approx(expected, abs=1e-8, rel=0)


def test_auc_and_brier_score_with_errors_and_contrasts_equal_risk_regression(from_r, gastric):
    name, time, event, columns = gastric
    r = from_r("survival/time_auc_brier.json")["sets"][name]
    curve = pd.DataFrame(r["censoring_survival"])
    assert Censoring(time, event).followed_beyond(curve["time"].to_numpy()) == near(curve["G"].to_numpy())
    at = {horizon: Horizon(time, event, horizon) for horizon in HORIZONS}
    assert [np.sum((h.weights > 0) & (h.reached == 0)) for h in at.values()] == r["at_risk_after"]

    def figure(metric, model, horizon):
        null = np.full(len(time), at[horizon].observed.value)
        return getattr(at[horizon], metric)(columns.get(f"risk_{model}_{horizon}", null))

    for metric, key in {"auc": "AUC", "brier": "Brier"}.items():
        for row in r[metric]:
            found = figure(metric, row["model"], row["times"])
            assert [*found.estimate(), found.error()] == near([row[key], row["lower"], row["upper"], row["se"]])
            if metric == "brier":
                assert 1 - found.value / figure(metric, "Null model", row["times"]).value == near(row["IPA"])
        for row in r[f"{metric}_contrasts"]:
            gap = figure(metric, row["model"], row["times"]).minus(figure(metric, row["reference"], row["times"]))
            difference, p = paired_comparison(gap.value, gap.error())
            assert [*difference, p] == near([row[f"delta.{key}"], row["lower"], row["upper"], row["p"]])


def test_the_weighted_roc_curve_encloses_the_auc(gastric):
    _, time, event, columns = gastric
    at, risk = Horizon(time, event, 36), columns["risk_base_36"]
    curve = roc_curve(at.reached, risk, at.weights)
    assert np.trapezoid(curve.sensitivity, curve.specificity) == near(at.auc(risk).value)


def test_net_benefit_equals_the_reference_where_the_treated_are_followed(from_r, gastric):
    name, time, event, columns = gastric
    reference = from_r("survival/survival_dca.csv")
    for (horizon, model), r in reference[reference["set"] == name].groupby(["horizon", "model"]):
        risk, thresholds = columns.get(f"risk_{model}_{horizon}", np.ones(len(time))), r["threshold"].to_numpy()
        found = np.array([figure.value for figure in Horizon(time, event, horizon).net_benefits(risk, thresholds)])
        observed = risks_by(time, event, horizon, risk >= thresholds[:, None])[0]
        followed, treated = r["followed_to_horizon"].to_numpy() > 0, r["treated"].to_numpy() > 0
        known = followed | ~treated | (r["risk_if_treated"].to_numpy() == 1)
        assert found[known] == near(r["net_benefit"].to_numpy()[known])
        assert observed[followed] == near(r["risk_if_treated"].to_numpy()[followed])
        assert np.isnan(found[~known]).all()


def test_observed_risks_overall_and_by_quartile_equal_r(from_r, gastric):
    name, time, event, columns = gastric
    for r in from_r("survival/survival_calibration.json")["sets"][name]["horizons"]:
        at, risk = Horizon(time, event, r["horizon"]), columns[f"risk_full_{r['horizon']}"]
        assert at.observed_over_expected(risk).value == near(r["observed_over_expected"])
        assert np.linalg.norm(at.observed.influence) == near(r["overall"]["se"])
        overall = [r["overall"] | {"predicted": r["expected"], "n": len(time)}]
        for groups in (overall, r["quartiles"]):
            expected = pd.DataFrame(groups)[["predicted", "observed", "lo", "hi", "n"]].to_numpy(float)
            assert np.column_stack(at.calibration_points(risk, len(groups))) == near(expected)


def test_slopes_and_the_smooth_calibration_curve_equal_r(from_r, gastric):
    name, time, event, columns = gastric
    reference = from_r("survival/survival_calibration.json")["sets"][name]
    slope = calibration_slope(time, event, columns["lp_full"])
    assert slope == near(Estimate.normal(reference["slope"], reference["slope_se"]))
    for r in reference["horizons"]:
        risk = columns[f"risk_full_{r['horizon']}"]
        slope = slope_to_horizon(time, event, risk, r["horizon"])
        assert slope == near(Estimate.normal(r["slope_to_horizon"], r["slope_se"]))
        observed, ici, knots = smooth_calibration(time, event, risk, r["horizon"])
        assert [*observed, *knots, ici.value] == near([*r["smoothed"], *r["knots"], r["ici"]])
        assert np.quantile(abs(observed - risk), [0.5, 0.9]) == near([r["e50"], r["e90"]])


def test_the_hazard_ratio_of_the_risk_groups_equals_r(from_r, gastric):
    name, time, event, columns = gastric
    reference = from_r("survival/kaplan_meier.json")
    x = (columns["lp_full"] > reference["median_cut"] + 1e-12)[:, None].astype(float)
    (r,) = reference["sets"][name]["hazard_ratio"]
    assert np.ravel(hazard_ratios(fit_cox(x, time, event), x, time, event)) == near(
        [r["hr"], r["hr_lo"], r["hr_hi"], r["p"]]
    )
