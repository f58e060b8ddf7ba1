import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from cohorts import metric, risks, signal_cohort
from drawing import drawing_only

from radiomics_pipeline import InputError, predict, train, validate


def fit(table, tmp_path=None, recipe=None, outcome="LN", **options):
    if recipe:
        options["recipe"] = tmp_path / "recipe.yml"
        options["recipe"].write_text(yaml.safe_dump(recipe, sort_keys=False), encoding="utf-8")
    return train(table, outcome=outcome, jobs=1, **options)


def labs():
    rng = np.random.default_rng(5)
    table = signal_cohort()[["ID", "LN", "Age", "cT", "CEA (ng/mL)"]].copy()
    return table.assign(**{"NEU#": rng.uniform(2, 8, 200), "Lymphocytes": rng.uniform(1, 3, 200), "MONO": 0.4})


def test_awkward_tables(shared, tmp_path):
    subprocess.run([sys.executable, shared / "tools/awkward_tables.py", tmp_path], check=True)
    clean = fit(tmp_path / "clean.csv")
    expected = predict(clean.predictor, tmp_path / "clean.csv")
    causes = {
        "duplicate-id.csv": "column ID: this ID is in rows 2 and 3",
        "mixed-units.csv": "column Albumin .* is in g/dL",
        "text-in-numbers.csv": "column CEA .* is not a number",
    }
    for name, expect in pd.read_csv(tmp_path / "expected.csv")[["file", "expect"]].to_numpy():
        if expect == "same":
            pd.testing.assert_frame_equal(predict(clean.predictor, tmp_path / name), expected, check_exact=True)
            pd.testing.assert_series_equal(risks(fit(tmp_path / name)), risks(clean), check_exact=True)
        elif name == "column-missing.csv":
            with pytest.raises(InputError, match=f'{name}.*no column "cT"'):
                predict(clean.predictor, tmp_path / name)
        else:
            found = predict(clean.predictor, tmp_path / name)
            reasons = found["note"][found["withheld"] == "bad-input"]
            assert len(reasons) > 0
            assert reasons.str.contains(causes[name]).all()


def test_mistyped_values_are_named_and_a_high_marker_is_not():
    table = labs()
    table["CA19-9"] = np.exp(np.random.default_rng(0).normal(2.5, 1.2, 200))
    table.loc[3, "Age"], table.loc[5, "CA19-9"] = 650, 12000
    clean = fit(labs())
    assert not [note for note in clean.notes if "far from" in note]
    # A copy has no record of the study's patients, and so can be applied to them.
    for results in (fit(table), validate(clean.predictor.model_copy(), table, outcome="LN")):
        [note] = [note for note in results.notes if "far from" in note]
        assert f"Age 650 for {table['ID'][3]}" in note
        assert "CA19-9" not in note


@pytest.mark.slow
def test_derived_columns_reach_predict(tmp_path):
    table = labs()
    table.loc[0, "Lymphocytes"] = 0
    recipe = {
        "derived": {
            "NLR": {"ratio": ["neutrophil count", "lymphocyte count"]},
            "Decade": {"bands": "age", "at": [50, 70], "replace": True},
            "High CEA": {"threshold": "CEA", "at": 5.2},
        }
    }
    with drawing_only("nomogram"):
        results = fit(table, tmp_path, recipe, ignore=["NEU#", "Lymph*", "MONO"], output=tmp_path / "out")
    assert results.predictor.model("nomogram").input_names == ["cT", "CEA (ng/mL)", "NLR", "Decade", "High CEA"]
    assert results.predictor.by_name["Decade"].levels == ("< 50", "50 to < 70", "≥ 70")
    by_hand = table[["ID", "LN", "cT", "CEA (ng/mL)"]].assign(
        NLR=(table["NEU#"] / table["Lymphocytes"]).replace(np.inf, np.nan),
        Decade=pd.cut(table["Age"], [0, 50, 70, 200], right=False, labels=["a", "b", "c"]),
        High=table["CEA (ng/mL)"] > 5.2,
    )
    predicted = predict(tmp_path / "out/model.zip", table).set_index("ID")
    expected = risks(fit(by_hand))
    assert predicted["risk"][expected.index].to_numpy() == pytest.approx(expected.to_numpy())
    assert "imputed: NLR" in predicted["note"]["P000"]
    again = train(table, outcome="LN", recipe=tmp_path / "out/recipe.yaml", ignore=["NEU#", "Lymph*", "MONO"], jobs=1)
    assert again.predictor.fingerprint == results.predictor.fingerprint


def test_extras_apply_where_their_columns_are(tmp_path):
    signs = dict.fromkeys(["Atrophy", "IM", "Diffuse redness", "Nodularity"], np.arange(200) % 2)
    table = labs().assign(**signs, **{"Enlarged folds": 1, "CA199 (U/L)": 5.0})
    results = fit(table, tmp_path, {"extras": ["lab-ratios", "marker-limits", "kyoto-score"]})
    read, skipped = (dict(results.tables[name].iloc[:, :2].to_numpy()) for name in ("columns", "skipped"))
    assert read["neutrophils/lymphocytes"] == "ratio of NEU#, Lymphocytes"
    assert read["CEA raised"] == "threshold of CEA (ng/mL)"
    assert results.tables["baseline-by-set"].query("variable == 'Kyoto score'")["summary"].tolist() == ["1", "5"]
    assert skipped["monocytes/lymphocytes"] == "MONO could be a count or a percentage"
    assert "is in U/L" in skipped["CA19-9 raised"]
    percentages = labs().rename(columns={"NEU#": "Neutrophils"}).assign(Neutrophils=65.0)
    assert "percentages" in fit(percentages, tmp_path, {"extras": ["lab-ratios"]}).tables["skipped"].to_string()


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"derived": {"x": {"ratio": ["Age"]}}}, r"derived\.x: .*ratio takes 2"),
        ({"derived": {"x": {"eval": "1+1"}}}, r"derived\.x\.eval is not a setting"),
        ({"derived": {"x": {"log": "cT"}}}, "cT holds categories"),
        ({"derived": {"x": {"log": "LN"}}}, 'cannot derive "x": no LN'),
        ({"tables": {"types": {"Agee": "continuous"}}}, 'no column "Agee"'),
    ],
)
def test_bad_recipes_name_the_key(tmp_path, recipe, message):
    with pytest.raises(InputError, match=message):
        fit(labs(), tmp_path, recipe)


def test_types_can_be_declared(tmp_path):
    table = labs()[["ID", "LN"]].assign(Site=np.arange(200) % 3, Depth=["deep", "shallow"] * 100)
    results = fit(table, tmp_path, {"tables": {"types": {"site": "categorical", "Depth": ["shallow", "deep"]}}})
    assert [(item.kind, item.levels) for item in results.predictor.inputs] == [
        ("categorical", ("0", "1", "2")),
        ("ordered", ("shallow", "deep")),
    ]


def test_a_measurement_that_is_the_outcome_stops_the_run(tmp_path):
    table = labs().assign(Uptake=lambda t: -5 * t["LN"] + np.arange(200) / 100)
    with pytest.raises(InputError, match=r'Uptake \(AUC 1.000\) all but equals .* --ignore "Uptake"'):
        fit(table)
    assert metric(fit(table, tmp_path, {"tables": {"keep": ["UPTAKE"]}}), "final") == 1


def test_identity_reaches_no_output(tmp_path):
    table = labs().assign(
        Name=[f"Secret{i % 3}" for i in range(200)],
        MRN=np.arange(200) * 7 + 987650000,
        Seen="1999-12-31",
        Remark=[f"Secret remark {i}" for i in range(200)],
    )
    with drawing_only():
        results = fit(table, output=tmp_path, radiomics="M*")
    assert {item.name for item in results.predictor.inputs}.isdisjoint({"Name", "MRN", "Seen", "Remark"})
    for path in (*tmp_path.rglob("*.csv"), tmp_path / "report.html"):
        assert not any(text in path.read_text(encoding="utf-8") for text in ("Secret", "987650", "1999-12"))


def test_rows_of_one_patient_are_noticed():
    table = labs().drop(columns="ID").assign(patient_id=np.arange(200) // 2)
    with pytest.raises(InputError, match='--patient "patient_id"'):
        fit(table)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "options", "recipe", "analysed", "least_auc"),
    [
        ("gastric-lymph-nodes.csv", {"outcome": "LNM"}, None, 500, 0.75),
        ("gastric-elderly-labs.csv", {"outcome": "Death (180 days)"}, None, 182, 0.55),
        ("ovarian-labs/raw_data.xlsx", {"outcome": "TYPE", "positive": 0, "id": "SUBJECT_ID"}, None, 349, 0.85),
        ("pancreas-fistula/*", {"outcome": "cr_popf", "id": "patient_id"}, None, 195, 0.5),
        ("lung-six-centres/*", {"outcome": "surv2yr", "ignore": "logit_*"}, None, 973, 0.55),
        (
            "repeated-labs-chinese.xlsx",
            {"outcome": "出院方式", "id": "PATIENT_ID"},
            {"tables": {"repeated": "average"}},
            375,
            0.9,
        ),
    ],
)
def test_real_tables_train_unedited(data, tmp_path, files, options, recipe, analysed, least_auc):
    tables = sorted((data / "tables").glob(files))
    results = fit(tables, tmp_path, recipe, output=tmp_path / "out", **options)
    assert results.tables["flow"]["patients"].iloc[-1] == analysed
    assert metric(results, "final", within="cv") > least_auc
    keys = ["ID", "source"] if "source" in results.predictions else ["ID"]
    tested = results.predictions.query("model == 'final' and set == 'test'")
    both = tested.merge(predict(tmp_path / "out/model.zip", tables, id=options.get("id")), on=keys)
    assert both["risk_y"].to_numpy() == pytest.approx(tested["risk"].to_numpy(), abs=1e-9)
