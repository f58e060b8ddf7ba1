"""ComBat, and a rad-score for each region."""

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts import FEW_FOLDS, feature_names, metric, risks, signal_cohort
from drawing import drawing_only

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.batch.synthetic import write_synthetic_cohort
from radiomics_pipeline.stats.combat import fit_combat

FEATURES = feature_names(30)


def adjusted(x, site, **options):
    fit, result = fit_combat(x, site, **options), x.copy()
    result[:, fit.columns] = (
        fit.centre + fit.spread * (x[:, fit.columns] - fit.site_centres[site]) / fit.site_spreads[site]
    )
    return result


@pytest.mark.parametrize(("name", "reference"), [("plain", None), ("ref_HarvardRT", "HarvardRT")])
def test_combat_matches_sva(data, name, reference):
    table = pd.read_csv(data / "r-reference/in_combat.csv")
    centres, site = np.unique(table["centre"], return_inverse=True)
    ours = adjusted(table.iloc[:, 2:].to_numpy(), site, reference=reference and list(centres).index(reference))
    np.testing.assert_allclose(ours, pd.read_csv(data / f"r-reference/combat_{name}.csv.gz"), rtol=1e-8)


def test_constant_features_and_gaps_pass_through():
    rng, site = np.random.default_rng(0), np.arange(90) % 3
    x = rng.normal(size=(90, 6)) + 3 * site[:, None]
    x[:, 0], x[site == 1, 1], x[5, 2] = 7, 2, np.nan
    result = adjusted(x, site)
    np.testing.assert_array_equal(result[:, :2], x[:, :2])
    assert np.argwhere(np.isnan(result)).tolist() == [[5, 2]]
    assert np.ptp([result[site == number, 3].mean() for number in range(3)]) < 0.5


def three_hospitals():
    """Each scanner shifts and stretches every feature."""
    table, rng = signal_cohort(patients=450), np.random.default_rng(7)
    table = table[["ID", "LN", *FEATURES]].assign(Hospital=np.resize(["North", "South", "West"], 450))
    for at, name in enumerate(["North", "South", "West"]):
        own = table["Hospital"] == name
        table.loc[own, FEATURES] = table.loc[own, FEATURES] * (1 + at) + rng.normal(size=30) * 6
    return table


def fit(table, tmp_path, combat="{}", **options):
    (tmp_path / "mine.yaml").write_text(f"combat: {combat}\ndesign: {{folds: 3}}\n{yaml.safe_dump(FEW_FOLDS)}")
    return train(table, outcome="LN", site="Hospital", recipe=tmp_path / "mine.yaml", jobs=1, **options)


def test_combat_recovers_the_signal_and_travels_in_the_model(tmp_path):
    table = three_hospitals()
    with drawing_only():
        results = fit(table, tmp_path, output=tmp_path / "out")
    assert metric(results, "nomogram") > metric(fit(table, tmp_path, "null"), "nomogram") + 0.05
    expected, by_id = risks(results), table.set_index("ID")
    predicted = predict(
        tmp_path / "out/model.zip", by_id.loc[expected.index[:1]].assign(Hospital=lambda t: t["Hospital"].str.upper())
    )
    assert predicted["risk"][0] == pytest.approx(expected.iloc[0], abs=1e-9)
    for patients, message in [
        (table.assign(Hospital="East"), 'does not know the site "East".* North, South, West'),
        (table.drop(columns="Hospital"), 'no column "Hospital".* harmonises'),
        (table.assign(Hospital=""), "P000 has no site"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(results.predictor, patients)


def test_combat_sees_no_outcome_and_no_test_patient(tmp_path):
    table = three_hospitals().assign(set=["train"] * 300 + ["test"] * 150)
    changed = table.assign(LN=table["LN"][::-1].to_numpy())
    changed.loc[300:, FEATURES] *= 5
    one, other = (fit(t, tmp_path, split="set").predictor.harmoniser for t in (table, changed))
    assert one.model_dump() == other.model_dump()


def test_a_new_site_is_estimated_only_on_request(tmp_path):
    table = three_hospitals()
    table["set"] = np.where(table["Hospital"] == "West", "external", "train")
    with pytest.raises(InputError, match=r'site "West".*new_sites: estimate'):
        fit(table, tmp_path, split="set")
    results = fit(table, tmp_path, "{new_sites: estimate}", split="set")
    assert metric(results, "final", within="external") > 0.75
    west = table[table["set"] == "external"].assign(Hospital="Elsewhere")
    assert predict(results.predictor, west)["risk"].to_numpy() == pytest.approx(
        risks(results, within="external").to_numpy()
    )
    with pytest.raises(InputError, match=r'"Elsewhere".* 4 patients are too few'):
        predict(results.predictor, west[:4])


def test_a_small_or_missing_site_is_refused(tmp_path):
    table = three_hospitals()
    table.loc[:5, "Hospital"] = "Cottage"
    with pytest.raises(InputError, match='"Cottage" has 6 training patients, and ComBat needs 10'):
        fit(table, tmp_path, split="none")
    with pytest.raises(InputError, match="--site"):
        train(table, outcome="LN", recipe=tmp_path / "mine.yaml", jobs=1)


def test_each_region_has_its_own_score(tmp_path):
    table = signal_cohort(patients=500)[["ID", "LN", *FEATURES]]
    regions = {0: "venous", 1: "arterial", 2: "venous"}
    table = table.rename(columns={name: f"{regions.get(at, 'plain')}_{name}" for at, name in enumerate(FEATURES)})
    with drawing_only("*venous*", "roc-cv", "nomogram"):
        results = train(table, outcome="LN", recipe=FEW_FOLDS, jobs=1, output=tmp_path)
    alone = [metric(results, f"rad-score {region}", within="cv") for region in ("venous", "arterial", "plain")]
    assert metric(results, "rad-score", within="cv") > max(alone) and alone[2] < 0.56
    assert results.predictor.model("nomogram").input_names[:2] == ["rad_score_venous", "rad_score_arterial"]
    predicted = predict(tmp_path / "model.zip", table, model="nomogram")
    ready = predict(tmp_path / "model.zip", predicted.filter(regex="ID|rad_score_")).set_index("ID")["risk"]
    expected = risks(results, "nomogram")
    assert ready[expected.index].to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.slow
def test_a_raw_scan_gives_the_test_risk_of_a_model_with_a_rim_and_combat(tmp_path):
    manifest, clinical = write_synthetic_cohort(tmp_path / "cohort")
    labs = pd.read_csv(clinical).assign(Scanner=lambda table: np.resize(["A", "B"], len(table)))
    (tmp_path / "mine.yaml").write_text("rim: {width: 3}\ncombat: {}")
    options = {"recipe": tmp_path / "mine.yaml", "params": "ct-107", "output": tmp_path / "out"}
    results = train([manifest, labs], outcome="LN", site="Scanner", **options)
    assert any(name.startswith("rim_") for name in results.predictor.harmoniser.features)
    assert {"rad-score tumour", "rad-score rim", "rad-score"} <= set(results.models)
    for model in ("final", "nomogram"):
        expected = risks(results, model)
        predicted = predict(tmp_path / "out/model.zip", [manifest, labs], model=model).set_index("ID")["risk"]
        assert predicted[expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-9)
