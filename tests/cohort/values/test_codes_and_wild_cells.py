"""Codes, words for unknown and wild cells, from a synthetic table to a risk."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import predict, train, validate
from radiomics_pipeline.cohort.values.reading import read_values
from radiomics_pipeline.learn.fitting import fit_recipe
from radiomics_pipeline.learn.limits import limits_of
from radiomics_pipeline.learn.sample import Sample
from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.kinds import read_outcome
from radiomics_pipeline.predictor import Derived, Input, load, save
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables import read_table
from radiomics_pipeline.tables.cells.missing_codes import without_codes
from radiomics_pipeline.tables.columns.kinds import describe
from radiomics_pipeline.tables.join.matching import join

QUICK = {"evaluation": {"bootstraps": 100}}


def cohort(seed=1, n=160):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"ID": [f"S{seed}-{i}" for i in range(n)], "Age": rng.integers(35, 85, n).astype(float)})
    table["Size"] = rng.normal(45, 12, n).clip(8).round(1)
    table["Platelets"] = rng.normal(200, 70, n).clip(20).round()
    table["cT"] = rng.choice(["T1", "T2", "T3", "T4"], n)
    return table.assign(LN=(rng.random(n) < 1 / (1 + np.exp((45 - table["Size"]) / 7))).astype(int))


def with_cells(table, column, cells):
    table = table.astype({column: object})
    table.loc[: len(cells) - 1, column] = cells
    return table


def joined(*tables, missing=(), repeats=False):
    return join(without_codes([read_table(table) for table in tables], missing, None), None, repeats=repeats)


def read(tables, column):
    return read_values(tables, [describe(tables, column)], ())[0]


def fit(table, **options):
    return train(table, outcome="LN", split="none", recipe=QUICK, jobs=1, **options)


@pytest.fixture(scope="module")
def clean():
    return fit(cohort()).predictor


@pytest.mark.parametrize(
    "word",
    [
        *("[Not Available]", "[Discrepancy]", "'--", "not_reported", "Not Assessed", "(pending)", "【未查】"),
        *("9 = Unknown", "Blank(s)", "NASK", "ASKU", "NAVU", "UNK"),
    ],
)
def test_words_for_unknown(word):
    for column in ("Size", "cT"):
        found = read(joined(with_cells(cohort(), column, [word] * 15)), column)
        assert np.flatnonzero(np.isnan(found.values)).tolist() == list(range(15))
        assert found.input.kind == {"Size": "continuous", "cT": "ordered"}[column]
    assert np.isnan(read_outcome(joined(with_cells(cohort(), "LN", [word] * 15)), "LN").as_binary()).sum() == 15


@pytest.mark.parametrize(
    "word", ["None", "Not invaded", "indeterminate", "未分化", "unknown primary", "(-)", "MSK", "NI"]
)
def test_a_level_that_sounds_unknown_stays(word):
    table = cohort().assign(Finding=["(+)", word] * 80)
    assert not np.isnan(read(joined(table), "Finding").values).any()


@pytest.mark.parametrize("count", [1, 15, 110])
def test_a_numeric_code_among_stages(count):
    found = read(joined(with_cells(cohort(), "cT", ["9"] * count)), "cT")
    assert (found.input.kind, found.input.levels) == ("ordered", ("T1", "T2", "T3", "T4"))
    assert np.isnan(found.values).sum() == count


def test_a_code_goes_before_repeated_rows_are_averaged():
    table = cohort()[["ID", "Size"]]
    both = joined(pd.concat([table, table.head(30).assign(Size=999)]), repeats=True)
    np.testing.assert_array_equal(read(both, "Size").values, table["Size"])


def test_a_code_in_one_of_two_stacked_tables():
    found = read(joined(cohort(), cohort(2, 40).assign(Size=-99)), "Size")
    assert np.isnan(found.values).sum() == 40


def test_an_age_of_zero_is_unknown():
    assert np.isnan(read(joined(with_cells(cohort(), "Age", [0])), "Age").values[0])


def test_a_doubtful_code_is_refused_until_the_user_says_which():
    table = with_cells(cohort(), "Age", [99] * 20)
    with pytest.raises(InputError, match=r'Age: 99 \(20 cells\).*--missing "Age=99".*--missing "Age!=99"'):
        read(joined(table), "Age")
    for said, gaps in [("Age=99", 20), ("99", 20), ("age!=99", 0)]:
        assert np.isnan(read(joined(table, missing=[said]), "Age").values).sum() == gaps


def test_missing_takes_every_spelling_and_spares_what_is_measured():
    table = with_cells(cohort(), "Size", ["99", "99.0", "99,0", "99.00", "lost", ">99"])
    table = with_cells(with_cells(table, "LN", [99]), "Platelets", [99]).assign(original_glcm_Idn=99.0)
    table["ID"] = [str(number) for number in range(160)]
    tables = joined(table, missing=["99", "LOST"])
    assert np.flatnonzero(np.isnan(read(tables, "Size").values)).tolist() == [0, 1, 2, 3, 4]
    assert np.isnan(read_outcome(tables, "LN").as_binary()[0])
    assert (tables.ids[99], tables.text("original_glcm_Idn")[0], tables.text("Platelets")[0]) == ("99", "99", "99")
    assert "99 in Platelets" in " ".join(tables.notes)
    assert joined(table, missing=["Platelets=99"]).text("Platelets")[0] == ""
    with pytest.raises(InputError, match='no column "Sise"'):
        joined(table, missing=["Sise=99"])


def test_a_code_in_the_outcome_is_refused_naming_the_option():
    with pytest.raises(InputError, match="--missing"):
        read_outcome(joined(with_cells(cohort(), "LN", [9] * 5)), "LN")


def test_the_model_reads_its_codes_as_training_did(tmp_path):
    table = with_cells(with_cells(cohort(), "Size", [999] * 20), "Age", [99] * 10)
    save(fit(table, missing="99").predictor, tmp_path / "model.zip")
    emptied = fit(with_cells(with_cells(cohort(), "Size", [None] * 20), "Age", [None] * 10)).predictor
    new = cohort(2, 1).assign(Platelets=99)
    risks = predict(load(tmp_path / "model.zip"), new.assign(Size=999, Age=99))
    assert risks["risk"][0] == predict(emptied, new.assign(Size=None, Age=None))["risk"][0]


@pytest.mark.parametrize(("column", "code"), [("Size", 999), ("Size", -1), ("Age", 0), ("cT", "9")])
def test_a_code_first_met_in_a_new_patient_is_unknown(clean, column, code):
    new = cohort(2, 1)
    risks = predict(clean, new.assign(**{column: code}))
    assert risks["risk"][0] == predict(clean, new.assign(**{column: None}))["risk"][0]
    assert f"{column} {code} was read as unknown" in risks["note"][0]


def test_a_doubtful_code_in_new_patients_gives_no_risk(clean):
    table = with_cells(cohort(2), "Age", [99] * 20)
    assert predict(clean, table)["risk"].isna().tolist() == [True] * 20 + [False] * 140
    assert predict(clean, table.head(1))["risk"].notna().all()
    left_out = validate(clean, table, outcome="LN").tables["left-out"]
    assert left_out["reason"].str.contains("Age 99 may be a code").sum() == 20


@pytest.mark.parametrize("wild", [191953, 450, -45])
def test_one_wild_cell_counts_as_an_empty_one(wild):
    spoilt, emptied = (fit(with_cells(cohort(), "Size", [cell])) for cell in (wild, None))
    assert spoilt.predictor.fingerprint == emptied.predictor.fingerprint
    np.testing.assert_allclose(spoilt.predictions["risk"], emptied.predictions["risk"])


def test_an_impossible_value_gives_no_risk_unless_it_is_declared_true(clean):
    new = with_cells(cohort(2, 3), "Size", [2300, 90, -45])
    risks = predict(clean, new)
    assert risks["risk"].isna().tolist() == [True, False, True]
    assert "Size is 2300" in risks["note"][0]
    assert predict(clean, new, missing="Size!=2300")["risk"][0] > 0.99


@pytest.mark.slow
def test_a_wild_feature_or_ratio_does_not_move_the_models():
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(160, 6)), rng.lognormal(1, 0.3, (160, 2))]
    y = (x[:, 0] + 3 * np.log(x[:, 6] / x[:, 7]) + rng.normal(size=160) > 0).astype(float)
    ratio = Derived(name="r", operation="ratio", of=("a", "b"))
    inputs = (*(Input(name=f"f{i}", radiomic=True) for i in range(6)), *(Input(name=name) for name in "abr"))

    def sample(cells):
        return Sample(
            inputs, np.c_[cells, cells[:, 6] / cells[:, 7]], Binary(y), np.arange(160), (ratio,), frozenset("ab")
        )

    wild = x.copy()
    wild[0, 0], wild[1, 7] = 1e6, 1e-4
    before, after = (fit_recipe(sample(cells), Recipe.load("default")).risks(sample(x)) for cells in (x, wild))
    for name in ("rad-score", "clinical", "nomogram", "blend"):
        assert np.abs(before[name] - after[name]).mean() < 0.05, name


def test_heavy_tails_and_rare_answers_are_left_as_they_are():
    rng = np.random.default_rng(0)
    x = np.c_[
        rng.lognormal(2, np.linspace(0.3, 2.5, 50), (200, 50)),
        rng.lognormal(4, 2.2, 200).clip(max=1000),
        np.arange(200) < 2,
        rng.normal(0, 3, 200),
        rng.negative_binomial(1, 0.2, 200) * (rng.random(200) < 0.3),
    ]
    inputs = [Input(name=f"c{i}") for i in range(x.shape[1])]
    assert not limits_of(inputs, x).changed({item.name: column for item, column in zip(inputs, x.T, strict=True)})


@pytest.mark.parametrize("word", ["NI", "NAV", "MSK"])
def test_a_null_flavour_among_numbers_is_missing(word):
    found = read(joined(with_cells(cohort(), "Size", [word] * 15)), "Size")
    assert np.flatnonzero(np.isnan(found.values)).tolist() == list(range(15))
