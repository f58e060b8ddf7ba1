"""One bad cell costs one patient, and no patient's risk depends on the others."""

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, predict, train, validate
from radiomics_pipeline.predictor import Input
from radiomics_pipeline.study.apply.reading.levels import broader_stage, is_shifted, judge_levels


def cohort(count, seed):
    rng = np.random.default_rng(seed)
    stage, size = rng.integers(1, 5, count), rng.normal(45, 10, count).round(1)
    marker = np.minimum(rng.lognormal(3, 2, count).round(2) + 0.5, 1000)
    risk = 1 / (1 + np.exp(-(stage - 2.5 + (size - 45) / 10 + (np.log(marker) - 3) / 2)))
    columns = {"Size": size, "CA19-9": marker, "cT": [f"T{one}" for one in stage], "LN": rng.binomial(1, risk)}
    return pd.DataFrame({"ID": [f"s{seed}p{row}" for row in range(count)], **columns})


@pytest.fixture(scope="module")
def model():
    return train(cohort(150, 0), outcome="LN", split="none", jobs=1).predictor


def batch(count=8):
    return cohort(count, 1).astype(str)


@pytest.mark.parametrize(
    ("column", "cell", "reason"),
    [
        ("cT", "gastric", "a category that the model never saw"),
        ("cT", "ypT4b", "a category that the model never saw"),
        ("CA19-9", "ask Dr Jane Doe", "the text is not a number"),
        ("CA19-9", "inf", "is not a number"),
        ("Size", "-45", "far outside the training range"),
        ("Size", "4.5 cm", "has a unit"),
    ],
)
def test_a_bad_cell_costs_its_patient_alone(model, column, cell, reason):
    table = batch()
    sound = predict(model, table)
    table.loc[2, column] = cell
    found = predict(model, table, extrapolate=True)
    pd.testing.assert_frame_equal(found.drop(2), sound.drop(2))
    assert found.loc[2, ["risk", "predicted", "risk_lower", "risk_upper"]].isna().all()
    assert found["withheld"][2] == "bad-input"
    assert column in found["note"][2]
    assert reason in found["note"][2]
    assert "Doe" not in found["note"][2]


def test_a_fault_of_a_whole_column_is_refused(model):
    with pytest.raises(InputError, match=r"column cT: .* 8 of the column's 8 cells"):
        predict(model, batch().assign(cT="advanced"))
    with pytest.raises(InputError, match='no column "cT"'):
        predict(model, batch().drop(columns="cT"))
    assert is_shifted(["0", "1"], ["1", "2"])
    assert not is_shifted(["0", "1", "2"], ["1", "2"])


def test_a_repeated_id_costs_that_patient(model):
    table = batch()
    table.loc[5, "ID"] = table["ID"][1]
    found = predict(model, table).set_index("ID")
    assert list(found.index[found["risk"].isna()]) == [table["ID"][1]]
    assert "this ID is in rows" in found["note"][table["ID"][1]]
    with pytest.raises(InputError, match="is also in row"):
        predict(model, pd.concat([batch(), batch()]))


def test_an_empty_row_gets_no_risk(model):
    table = batch()
    table.loc[1, ["Size", "CA19-9", "cT"]] = ["", "not done", "Tx"]
    table.loc[2, ["Size", "CA19-9"]] = ""
    assert np.flatnonzero(predict(model, table, extrapolate=True)["risk"].isna()).tolist() == [1]


def test_a_patient_alone_has_the_risk_that_they_have_in_a_batch(model):
    sizes = ["45,5", "45.5", "45", "45.5", "45,5", "45", "45", "45", "45"]
    markers = ["1,234", "0,5", "1,234", "1.234", "12", ">9999", "9999", "<0.5", "not done"]
    table = pd.DataFrame({"ID": list("abcdefghi"), "Size": sizes, "CA19-9": markers, "cT": "T3"})
    together = predict(model, table, extrapolate=True)["risk"].to_numpy()
    alone = np.array([predict(model, table.iloc[[row]], extrapolate=True)["risk"][0] for row in table.index])
    assert np.isnan(together[2])
    assert np.isnan(alone[2])
    assert together[0] == pytest.approx(together[3]), "The row's own comma shows that 1,234 is 1.234."
    # Beside >9999, a bare 9999 may be a measurement. It then has no risk, and never another one.
    np.testing.assert_allclose(np.delete(together, 6), np.delete(alone, 6), rtol=1e-12)
    assert np.isnan(together[6]) or together[6] == pytest.approx(alone[6])


def test_a_limit_is_its_number_and_not_done_is_a_gap(model):
    table = pd.DataFrame({"ID": list("abcdef"), "Size": 45, "cT": "T2"})
    risk = predict(model, table.assign(**{"CA19-9": [">1000", "1000", "<0.6", "0.6", "not done", ""]}))["risk"]
    assert risk[::2].tolist() == pytest.approx(risk[1::2].tolist(), abs=1e-14)


def test_a_substage_is_read_as_its_stage(model):
    table = pd.DataFrame({"ID": list("abcd"), "Size": 45, "CA19-9": 20, "cT": ["T4", "T4b", "cT4a", "4b"]})
    found = predict(model, table)
    assert found["risk"].tolist() == pytest.approx([found["risk"][0]] * 4)
    assert found["note"].tolist()[:2] == ["", "cT T4b was read as T4"]


@pytest.mark.parametrize(
    ("levels", "cell", "stage"),
    [
        ("N0 N1 N2 N3", "N3a", "N3"),
        ("I II III", "IIIB", "III"),
        ("I II III", "Stage IA2", "I"),
        ("1 2 3 4", "4b", "4"),
        ("T3 T4a", "T4b", None),
        ("T3 T4", "N3a", None),
        ("antrum cardi", "cardia", None),
    ],
)
def test_only_a_stage_takes_in_its_substages(levels, cell, stage):
    assert broader_stage(cell, Input(name="x", kind="ordered", levels=tuple(levels.split()))) == stage


def test_a_stage_is_not_taken_for_one_of_its_substages():
    read, faults = judge_levels({"T4", "T4b"}, Input(name="cT", kind="ordered", levels=("T3", "T4a", "T4b")))
    assert read == {"T4b": "T4b"}
    assert "the model knows T4a and T4b" in faults["T4"]


def test_validate_leaves_out_the_patient_with_a_bad_cell(model):
    table = batch(40)
    table.loc[2, "Size"], table.loc[5, "ID"] = "see note", table["ID"][4]
    left_out = validate(model, table, outcome="LN", extrapolate=True).tables["left-out"]
    assert set(left_out["ID"]) == {table["ID"][2], table["ID"][4]}
