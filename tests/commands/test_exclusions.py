import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, compare, inspect, train, validate
from radiomics_pipeline.report.sections.paper.flow import flow_charts
from radiomics_pipeline.tables.headers.privacy import code_for

QUICK = {"outcome": "LN", "jobs": 1}


def patients(seed=0, prefix="P"):
    rng = np.random.default_rng(seed)
    size = rng.uniform(10, 70, 80).round(2)
    return pd.DataFrame({"ID": [f"{prefix}{n}" for n in range(80)], "Size": size, "LN": rng.binomial(1, size / 80)})


def excluding(**reasons):
    return pd.DataFrame(reasons.items(), columns=["ID", "reason"])


THREE = excluding(P3="Wrong organ", P9="Costs $5 or $6", P20="wrong  organ")
STEPS = [["In the tables", 80], ["Excluded: Wrong organ", 2], ["Excluded: Costs $5 or $6", 1], ["Analysed", 77]]


@pytest.fixture(scope="module")
def trained():
    return train(patients(), exclude=THREE, **QUICK)


def test_excluding_patients_equals_deleting_their_rows(trained):
    without = train(patients().query("ID not in @THREE.ID"), **QUICK)
    pd.testing.assert_frame_equal(trained.predictions, without.predictions)


def test_the_excluded_are_counted_by_reason(trained):
    assert trained.tables["flow"].to_numpy().tolist() == STEPS
    assert set(trained.tables["left-out"]["ID"]) == {"P3", "P9", "P20"}
    (chart,) = flow_charts(trained)
    assert {"Excluded: 3", "Wrong organ: 2"} <= {text.get_text() for text in chart.figure.axes[0].texts}


def test_validation_leaves_them_out(trained):
    results = validate(trained.predictor, patients(1), outcome="LN", exclude=THREE, extrapolate=True)
    assert results.tables["flow"].to_numpy().tolist() == STEPS
    assert not set(results.predictions["ID"]) & set(THREE["ID"])


@pytest.mark.slow
def test_a_comparison_leaves_them_out():
    comparison = compare(patients(), recipe=["default", {"final": "nomogram"}], exclude=THREE, **QUICK)
    assert comparison.tables["flow"].to_numpy().tolist() == STEPS


@pytest.mark.parametrize(("rows", "left"), [("", 80), ("P1,Motion\n", 79), ("P1,Motion\nP1,Motion\n", 79)])
def test_inspect_reads_a_file_of_exclusions(tmp_path, rows, left):
    (tmp_path / "exclusions.csv").write_text(f"ID,reason\n{rows}")
    notes = inspect(patients(), outcome="LN", exclude=tmp_path / "exclusions.csv").attrs["notes"]
    assert notes[0].startswith(f"{left} patients of 80")


@pytest.mark.parametrize("typed", ["Zhang San", code_for("Zhang San")])
def test_a_patient_whose_folder_gave_a_code_is_excluded_by_name_or_by_code(typed):
    named, coded = (patients().replace({"ID": {"P3": case}}) for case in ("Zhang San", code_for("Zhang San")))
    tables = [named[["ID", "LN"]], coded[["ID", "Size"]]]
    notes = inspect(tables, outcome="LN", exclude=excluding(**{typed: "Motion"})).attrs["notes"]
    assert notes[0].startswith("79 patients of 80")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (excluding(P03="Motion"), '"P03", but no table has such an ID'),
        (excluding(P3="Motion", P4=""), "column reason is empty"),
        (pd.concat([excluding(P3="Motion"), excluding(P3="Metal")]), "two reasons"),
        (pd.DataFrame({"ID": ["P3"], "why": ["Motion"]}), "the columns ID and reason"),
    ],
)
def test_unusable_exclusions_are_refused(table, message):
    with pytest.raises(InputError, match=message) as refusal:
        train(patients(), exclude=table, **QUICK)
    assert refusal.value.option == "exclude"


def test_an_id_of_two_hospitals_must_name_its_table(tmp_path):
    tables = [tmp_path / "north.csv", tmp_path / "south.csv"]
    for seed, path in enumerate(tables):
        patients(seed).to_csv(path, index=False)
    with pytest.raises(InputError, match="could be north/P3 and south/P3"):
        inspect(tables, outcome="LN", exclude=excluding(P3="Motion"))
    notes = inspect(tables, outcome="LN", exclude=excluding(**{"south/P3": "Motion"})).attrs["notes"]
    assert "Left out (Motion): south/P3." in notes


def test_no_output_replaces_the_exclusions(tmp_path):
    THREE.to_csv(path := tmp_path / "exclusions.csv", index=False)
    with pytest.raises(InputError, match="is an input"):
        inspect(patients(), outcome="LN", exclude=path, output=path)
