"""Ordinary habits of spreadsheets that could each give a wrong risk without a word."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from cohorts import signal_cohort
from drawing import drawing_only

from radiomics_pipeline import InputError, predict, train, validate
from radiomics_pipeline.learn.folds import stratified_holdout
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.cells.numbers import read_numbers
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.join.matching import join

QUICK = {"design": {"folds": 2}, "evaluation": {"bootstraps": 200}}


@pytest.fixture(scope="module")
def table():
    return signal_cohort()[["ID", "LN", "Age", "CEA (ng/mL)"]]


def fit(table, recipe=None, **options):
    return train(table, outcome="LN", recipe=QUICK | (recipe or {}), jobs=1, **options)


def from_text(folder, text):
    (folder / "labs.csv").write_text(text, encoding="utf-8")
    return read_table(folder / "labs.csv")


def described(cells, header="x"):
    joined = join([read_table(pd.DataFrame({"ID": range(len(cells)), header: cells}))], None)
    return joined, describe(joined, header)


def test_percentages_are_read_as_a_workbook_shows_them(tmp_path):
    cells = [(0.84, "0%"), (0.075, "0.0%"), (0.29, "0.00%"), (12, '0"%"'), (35, "General")]
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("Labs")
    for row, (value, code) in enumerate([("Ki67 (%)", "General"), *cells], start=2):
        new.active.cell(row + 1, 2, value).number_format = code
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=code))
    for book, name in [(new, "labs.xlsx"), (old, "labs.xls")]:
        book.save(tmp_path / name)
        assert read_numbers(read_table(tmp_path / name), "Ki67 (%)").values.tolist() == [84, 7.5, 29, 12, 35]


def test_fractions_and_percentages_are_never_mixed(table, tmp_path):
    with pytest.raises(InputError, match=r"row 4.* could be 0.35% or 35%"):
        read_numbers(from_text(tmp_path, "ID,x\na,20%\nb,30%\nc,0.35\n"), "x")
    model = fit(table.assign(Share=table["Age"] / 100).drop(columns="Age"), {"extends": "default"})
    with pytest.raises(InputError, match="learned from fractions"):
        predict(model.predictor, table.head(2).assign(Share=["61%", "45%"]))


def test_percentages_that_lost_their_sign_are_refused(table):
    signed = table.drop(columns="Age").assign(Share=table["Age"].map("{}%".format))
    bare = signed.assign(Share=table["Age"] / 100)
    model = fit(signed, {"extends": "default"}).predictor
    assert "look like fractions" in predict(model, bare.head(1))["note"][0]
    for run in (lambda: predict(model, bare.head(5)), lambda: fit([bare.head(100), signed.tail(100)])):
        with pytest.raises(InputError, match="look like fractions"):
            run()
    assert predict(model, signed.head(1).assign(Share=1.4), extrapolate=True)["risk"].notna().all()
    assert predict(model, signed.head(2).assign(Share=["0.5%", "0.7%"]), extrapolate=True)["risk"].notna().all()


def test_points_that_may_group_thousands(tmp_path):
    for cells in (["7.500", "917"], ["7.512", "6800"], ["12", "25", "8", "1.200"]):
        with pytest.raises(InputError, match="thousands separator"):
            read_numbers(from_text(tmp_path, "ID;x\n" + "".join(f"P{c};{c}\n" for c in cells)), "x")
    for text, last in [("a;7.512\nb;9\nc;12.041", 12.041), ("a;7.5\nb;917\nc;12.040", 12.04)]:
        assert read_numbers(from_text(tmp_path, f"ID;x\n{text}\n"), "x").values[-1] == last


def test_a_limit_falls_on_its_own_side_of_an_edge(table):
    derived = {
        "high": {"threshold": "CEA", "at": 5, "replace": True},
        "band": {"bands": "Age", "at": [50], "replace": True},
    }
    recipe = {"extends": "default", "derived": derived}
    cea, age = table["CEA (ng/mL)"], table["Age"]
    typed = table.assign(
        **{"CEA (ng/mL)": cea.astype(str).mask(cea > 5, ">5"), "Age": age.astype(str).mask(age < 50, "<50")}
    )
    clean = fit(table, recipe)
    assert (cea > 5).any() and (age < 50).any()
    assert fit(typed, recipe).predictions.equals(clean.predictions)
    assert predict(clean.predictor, typed)["risk"].equals(predict(clean.predictor, table)["risk"])


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (["≥60", "<60"], [1, 0]),
        (["> 5 cm", "≤5 cm"], [1, 0]),
        (["≥10", "<5", "≥5"], [2, 0, 1]),
        (["50–70", ">70", "<50"], [1, 2, 0]),
        (["≥2,5", "<2,5", "0"], [2, 1, 0]),
        (["大于等于60", "小于60", ">=60"], [1, 0, 1]),
        (["≤5", ">5cm", "≤5 cm"], [0, 1, 0]),
        (["I", "Stage I", "II期", "2", "IIIa"], [0, 0, 1, 1, 2]),
        (["T1", "T2", "T2", "pT2"], [0, 1, 1, 1]),
        (["T1", "ypT1", "T2"], [0, 1, 2]),
        (["pII", "ypII", "pIII", "ypIII"], [0, 1, 2, 3]),
        (["Class I", "cI", "II"], [0, 0, 1]),
        (["<60", "≥60", "≥60", "≥60岁"], [0, 1, 1, 1]),
        (["-", "+", "+", "1+"], [0, 1, 1, 1]),
        (["–", "++", "+", "—"], [0, 2, 1, 0]),
        (["-", "1+", "+", "++", "2+"], [0, 1, 1, 2, 2]),
        (["T1", "cT1", "cT2", "T2", "T3"], [0, 0, 1, 1, 2]),
    ],
)
def test_bands_and_spellings_of_one_level(cells, codes):
    joined, item = described(cells * 10)
    assert item.kind == "ordered"
    assert joined.read("x", item).values.tolist() == codes * 10


def test_limits_among_results_are_no_bands():
    for cells in (
        ["<0.5", "<1"],
        ["<0.5", ">1000", "12"],
        ["<400", "400-1,000", ">1,000"],
        ["<500 mL", "500-1000 mL", ">1 L"],
    ):
        assert described(cells * 10)[1].kind == "continuous"


def test_record_numbers_and_remarks_are_no_predictors():
    numbers = np.random.default_rng(0).integers(400_001, 499_999, 50)
    assert described([f"{number}.0" for number in numbers], "NHS")[1] == "identifies patients"
    assert described(["son of John Doe", "seen twice"] * 25, "Remarks")[1] == "free text"
    assert described(range(1, 51), "Pt")[1] == "labels"
    assert described(numbers, "Platelet count")[1].kind == "continuous"


def test_stray_quotation_marks_lose_no_patient(tmp_path):
    for notes in (['"big', "", 'mass 2"'], ["same", '"', '"']):
        rows = "".join(f"P{row},6{row},{note}\n" for row, note in enumerate([*notes, ""]))
        with pytest.raises(InputError, match="quotation mark"):
            from_text(tmp_path, f"ID,Age,Note\n{rows}")
    assert len(from_text(tmp_path, 'ID,Age,Note\nP1,60,"stations 3,4,6\nhard, big, fixed"\nP2,61,\n')) == 2


def test_summary_rows_are_no_patients(tmp_path):
    head = "ID,Age\nP1,60\nP2,50\n"
    assert from_text(tmp_path, head + "Total (n=2),110\nAverage,55\nSD,7\nMin,50\nMax,60\n").ids() == ["P1", "P2"]
    assert from_text(tmp_path, head + "Max,61\n").ids() == ["P1", "P2", "Max"]


def test_negative_alone_names_the_other_value_as_the_event(table):
    reversed_sense = fit(table, negative="1").predictor
    assert (reversed_sense.outcome.positive, reversed_sense.outcome.negative) == ("0", "1")
    # A copy has no record of the study's patients, and so can be applied to them.
    judged = validate(fit(table).predictor.model_copy(), table, outcome="LN", negative="1", jobs=1)
    assert judged.tables["sets"]["events"].item() == (table["LN"] == 0).sum()
    with pytest.raises(InputError, match="both --positive and --negative"):
        fit(table, positive="1", negative="1")


def test_a_wild_or_empty_row_of_features_does_not_pass_the_blend():
    cohort = signal_cohort(features=6)
    model = fit(cohort, {"extends": "default"}).predictor
    features = next(score for score in model.rad_scores if score.name == "rad_score").features
    new = cohort.head(2).copy()
    new.loc[0, features[0]], new.loc[1, new.filter(like="original_").columns[1:]] = 1e4, np.nan
    scored = predict(model, new)
    assert model.final == "blend"
    assert "outside the training range: dense_score, rad_score" in scored["note"][0]
    assert np.isnan(scored["risk"][1])


def test_patients_with_rows_of_both_outcomes_are_held_out_like_any_other():
    y, groups = np.array([0, 0] * 50 + [0, 1] * 70 + [1, 1] * 30, float), np.repeat(np.arange(150), 2)
    for seed in range(5):
        held = stratified_holdout(y, groups, 0.3, seed)
        assert (held.mean(), y[held].mean()) == pytest.approx((0.3, y.mean()))


@drawing_only()
def test_an_edited_recipe_in_the_output_folder_is_not_overwritten(table, tmp_path):
    fit(table, output=tmp_path)
    record = tmp_path / "recipe.yaml"
    train(table, outcome="LN", recipe=record, output=tmp_path, jobs=1)
    record.write_text(edited := f"# why we chose this\n{record.read_text()}")
    with pytest.raises(InputError, match="would be overwritten"):
        train(table, outcome="LN", recipe=record, output=tmp_path, jobs=1)
    assert record.read_text() == edited


def test_a_stage_and_other_units_are_not_taken_for_the_tests_of_a_ratio(table):
    rng = np.random.default_rng(0)
    names = ["APTT ratio", "prothrombin time", "RDW (fL)", "HCT", "Neutrophils (/uL)", "Lymphocytes (10^9/L)"]
    labs = table.assign(pT=rng.integers(1, 5, 200), **{name: rng.uniform(1, 3, 200) for name in names})
    made = " ".join(fit(labs, {"extras": ["lab-ratios"]}).tables["columns"]["read_as"])
    assert "APTT ratio, prothrombin time" in made
    assert not [name for name in ("pT", "RDW", "Neutrophils") if name in made]


def test_the_sources_of_derived_columns_are_checked(table):
    parts = ["atrophy", "intestinal metaplasia", "diffuse redness", "nodularity", "enlarged folds"]
    scores = table.assign(**dict(zip(parts, np.random.default_rng(0).integers(0, 2, (5, 200)), strict=True)))
    recipe = {"extends": "default", "extras": ["kyoto-score", "age-and-bmi-bands"]}
    model = fit(scores, recipe).predictor
    assert "outside the training range: Age" in predict(model, scores.head(1).assign(Age=450))["note"][0]
    assert "cannot be over 8" in " ".join(fit(scores.assign(atrophy=6), recipe).tables["skipped"]["reason"])
