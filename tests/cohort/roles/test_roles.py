"""Each guard on a column's role, with the ordinary column that looks most like its fault."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from radiomics_pipeline import InputError, Note, Run, inspect, train
from radiomics_pipeline.cli import app

N = 160
RNG = np.random.default_rng(0)
SIZE = RNG.normal(45, 12, N).round(1)
LN = (RNG.random(N) < 1 / (1 + np.exp((45 - SIZE) / 9))).astype(int)
MEASURED, COMPUTED = RNG.normal(12, 2, N).round(1), RNG.normal(size=N)
SMALL, YES_NO = RNG.integers(0, 4, N), RNG.choice(["yes", "no"], N)
QUICK = {"design": {"folds": 3}, "evaluation": {"bootstraps": 100}}


def cohort(**columns):
    return pd.DataFrame({"ID": [f"P{i:03}" for i in range(N)], "Size": SIZE, "LN": LN, **columns})


def among(*levels):
    return np.resize(levels, N)


def flipped(share, seed=1):
    return LN ^ (np.random.default_rng(seed).permutation(N) < share * N)


def roles(table, outcome="LN", **options):
    return inspect(table, outcome=outcome, **options).set_index("column")


def read_as(header, cells, outcome="LN"):
    table = cohort(**{header: cells}).rename(columns={"LN": outcome})
    return roles(table, outcome).loc[header, "read_as"].removeprefix("not a predictor: ")


PATHOLOGY = {
    "pT": among("T1", "T2", "T3"),
    "ypTNM": among("I", "II", "III"),
    "PT": SMALL,
    "pn_stage": SMALL,
    "pStage": among("IA", "IIB"),
    "Depth": among("pT1a", "pT2", "pT3"),
    "Pathologic tumour size": MEASURED,
    "AJCC_PATHOLOGIC_TUMOR_STAGE": among("I", "II"),
    "Nodes harvested": SMALL,
    "No. of metastatic LNs": SMALL,
    "pTstage": SMALL,
    "pCR": SMALL,
    "TRG": SMALL,
    "术后病理分期": among("I", "II"),
    "pN分期": SMALL,
}
LATER = {
    "AdjuvantChemo": ("postoperative", YES_NO),
    "Post-op CEA": ("postoperative", MEASURED),
    "CRP_POD3": ("postoperative", MEASURED),
    "Length of stay": ("postoperative", SMALL),
    "术后化疗": ("postoperative", YES_NO),
    "DFS (days)": ("follow-up", MEASURED),
    "Clinical follow-up": ("follow-up", MEASURED),
    "futime": ("follow-up", MEASURED),
    "time": ("follow-up", MEASURED),
    "Vital status": ("follow-up", among("Alive", "Dead")),
    "OSmonths": ("follow-up", MEASURED),
    "survtime": ("follow-up", MEASURED),
    "FU (mo)": ("follow-up", MEASURED),
    "Outcome": ("follow-up", among("NED", "DOD", "AWD")),
    "Chemo": ("postoperative", among("Adjuvant", "None given")),
    "CEA_post": ("postoperative", MEASURED),
    "随访时间": ("follow-up", MEASURED),
}
KNOWN_BEFORE = {
    "PT": MEASURED,
    "PT (s)": MEASURED,
    "pt_age": SMALL,
    "pH": MEASURED,
    "p53": YES_NO,
    "PNI": MEASURED,
    "cN": among("N0", "N1"),
    "Neoadjuvant chemotherapy": YES_NO,
    "Neo-adjuvant cycles": SMALL,
    "新辅助化疗": YES_NO,
    "Recurrent pancreatitis": YES_NO,
    "Post-contrast HU": MEASURED,
    "Chemo": among("Neoadjuvant", "None given"),
    "TTP": MEASURED,
    "Voxel count": RNG.integers(10_000, 90_000, N),
    "5-FU": YES_NO,
    "Postmenopausal": YES_NO,
    "Weight loss": MEASURED,
    "Prothrombin time": MEASURED,
    "Symptom duration (months)": MEASURED,
    "Positive nodes on CT": SMALL,
    "Biopsy pathology": among("Intestinal", "Diffuse"),
    "病理类型": among("腺癌", "印戒细胞癌"),
    "Family history of cancer death": YES_NO,
    "Lymphocyte ratio": MEASURED,
}


@pytest.mark.parametrize("header", PATHOLOGY)
def test_pathology_is_left_out_unless_the_outcome_comes_later(header):
    assert read_as(header, PATHOLOGY[header]) == "pathology"
    for outcome in ("Death", "recurrence_2y", "复发"):
        assert read_as(header, PATHOLOGY[header], outcome) in ("continuous", "ordered")


@pytest.mark.parametrize("header", LATER)
def test_later_care_and_follow_up_are_left_out_for_any_outcome(header):
    holds, cells = LATER[header]
    assert read_as(header, cells) == read_as(header, cells, "Death") == holds


@pytest.mark.parametrize("header", KNOWN_BEFORE)
def test_what_only_sounds_postoperative_stays(header):
    assert read_as(header, KNOWN_BEFORE[header]) in ("continuous", "ordered", "categorical")


def test_a_bare_status_with_its_time_is_a_prognosis():
    table = cohort(time=MEASURED, pT=SMALL, TTP=MEASURED + 1).rename(columns={"LN": "status"})
    assert list(roles(table, "status")["role"][3:]) == ["left out", "clinical", "left out"]


def test_numbers_of_records_and_patients_measure_nothing():
    assert read_as("Chart", RNG.integers(20_000, 990_000, N)) == "identifies patients"
    lesions = inspect(cohort(Subject=np.repeat(RNG.permutation(500)[: N // 2], 2)).drop(columns="ID"), outcome="LN")
    assert lesions["role"].iloc[-1] == "left out" and '--patient "Subject"' in lesions.attrs["refusals"][0]
    assert not inspect(cohort(Case=among("index", "relative")), outcome="LN").attrs["refusals"]


def test_a_title_above_the_header_marks_its_columns(tmp_path):
    rows = cohort(CEA=MEASURED, CRP=MEASURED + 1).to_csv(index=False, header=False)
    (tmp_path / "t.csv").write_text("ID,Size,LN,Postoperative,\n,,,CEA,CRP\n" + rows)
    assert list(roles(tmp_path / "t.csv")["role"]) == ["id", "clinical", "outcome", "left out", "left out"]


def test_unmarked_stage_and_histology_stay_with_a_caution():
    table = cohort(T=among("T1", "T2"), Grade=among("G1", "G2", "G3"), cT=among("T2", "T3", "T4"), Age=MEASURED)
    found = inspect(table, outcome="LN")
    assert list(found["role"]).count("clinical") == 5
    assert any('known: "T", "Grade". If' in note for note in found.attrs["notes"])
    vouched = inspect(table, outcome="LN", predictors=["T", "Grade"])
    assert not any("Nothing marks" in note for note in vouched.attrs["notes"])


@pytest.mark.parametrize(
    "cells",
    [
        flipped(0.04) * RNG.integers(1, 30, N),
        np.where(LN, RNG.integers(3, 30, N), RNG.integers(0, 3, N)),
        np.where(flipped(0.03), among("B", "C"), "A"),
        (LN * RNG.random(N)).round(3),
        np.where(LN, MEASURED, 60),
        np.where(LN, MEASURED, np.nan),
    ],
    ids=["count", "count from three", "category", "ratio", "censored", "only in cases"],
)
def test_the_outcome_in_other_words_is_left_out_under_any_header(cells):
    assert read_as("X7", cells) == "restates the outcome"
    assert roles(cohort(X7=cells), predictors=["X7", "Size"]).loc["X7", "role"] == "clinical"


@pytest.mark.parametrize("cells", [flipped(0.13), (MEASURED + 6 * LN).round(1), (10 * MEASURED + 60 * LN).round()])
def test_a_strong_test_or_measurement_stays(cells):
    assert read_as("X7", cells) == "continuous"


def test_a_stage_that_is_made_from_the_nodes_is_left_out_and_a_clinical_one_stays():
    made = np.where(LN, among("III", "III", "III", "II"), among("I", "II"))
    assert read_as("Stage", made) == "restates the outcome"
    assert read_as("Clinical stage", made) == "ordered"
    assert read_as("Stage", np.where(flipped(0.25), "III", among("I", "II"))) == "ordered"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("arm", among("Training set", "Validation 1", "Validation 2")),
        ("分组", among("训练集", "验证集")),
        ("is_train", SMALL % 2),
        ("fold", SMALL),
    ],
)
def test_a_column_of_sets_is_no_predictor(header, cells):
    assert read_as(header, cells) == "training and test sets"


def test_groups_that_are_no_sets_stay():
    assert read_as("Group", among("A", "B", "O")) == read_as("Drain", among("internal", "external")) == "categorical"


NAMES = {
    "Operator": among("QV", "ZT"),
    "Seen by": among("qaanik", "zubrek"),
    "K3": among("Qaanik", "Xolvar", "Zubrek"),
    "Referral": among("GP", "GP", "Dr Xolvar"),
    "Team": among("Ilse Qaanik", "Ward 3"),
    "Group": among("Wang", "Zhang", "Okoro"),
    "治疗组": among("王建国", "李娜", "陈伟"),
    "Reply to": among("a@example.org", "b@example.org"),
    "Extra": ["Xolvar", *[""] * (N - 1)],
    "Surgeon": SMALL,
    "分组": among("王建国组", "李明组", "张伟组"),
    "Urologist": among("okafor", "lindqvist"),
    "K4": among("OKAFOR J", "LINDQVIST P"),
}
CATEGORIES = {
    "K3": among("Antrum", "Korpus", "Kardia"),
    "Raucher": among("Ja", "Nein"),
    "Radiologist's diagnosis": among("Benign", "Malignant"),
    "Drug name": among("Oxaliplatin", "Docetaxel", "Capecitabine"),
    "Regimen": among("FLOT", "SOX", "XELOX"),
    "Reconstruction": among("Billroth I", "Billroth II", "Roux-en-Y"),
    "Ethnicity": among("Han", "Hui", "Manchu"),
    "合并症": among("高血压", "糖尿病", "冠心病"),
}


@pytest.mark.parametrize("header", NAMES)
def test_people_are_no_categories(header):
    assert read_as(header, NAMES[header]) == "may be names"


@pytest.mark.parametrize("header", CATEGORIES)
def test_categories_that_look_like_names_stay(header):
    assert read_as(header, CATEGORIES[header]) == "categorical"


def test_only_its_exact_name_lets_a_column_of_names_in():
    table = cohort(Surgeon=among("Qaanik", "Xolvar"), pT=SMALL)
    assert list(roles(table, predictors="*")["role"][3:]) == ["left out", "clinical"]
    assert list(roles(table, predictors="Surgeon")["role"][1:]) == ["left out", "outcome", "clinical", "left out"]
    with pytest.raises(InputError, match="--predictors"):
        roles(table, predictors="Surgeons initials")


def test_bands_that_became_dates_are_refused_and_real_dates_left_out():
    with pytest.raises(InputError, match=r'column Polyps: "2-Jan" is a date .* Format the column as text'):
        train(cohort(Polyps=among("0", "2-Jan", "6-Mar", "16-30")), outcome="LN")
    assert read_as("Polyps", among("0", "1-2", "3-6", "16-30")) == "categorical"
    assert read_as("Seen", ["0", *pd.date_range("2020-01-01", periods=N - 1).astype(str)]) == "dates"
    assert read_as("Seen", among("yes", "no", "no", "2021-03-04")) == "dates"


@pytest.mark.parametrize(
    "headers",
    [
        ["morph_volume", "stat_mean", "cm_contrast_d1_3d_avg_fbs_w25"],
        ["CONVENTIONAL_HUmean", "HISTO_Skewness", "GLZLM_SZE"],
        ["Haralick contrast", "Sphericity"],
        [f"V{i}" for i in range(60)],
    ],
    ids=["MIRP", "LIFEx", "plain words", "numbered"],
)
def test_other_programs_features_are_features(headers):
    table = cohort(**{header: RNG.normal(size=N) for header in headers}, BMI=COMPUTED + 25)
    found = roles(table)
    assert list(found.index[found["role"] == "feature"]) == headers
    assert list(found.index[found["role"] == "clinical"]) == ["Size", "BMI"]


def test_clinical_columns_that_sound_like_features_are_clinical():
    columns = {"tumor_shape_irregular": SMALL % 2, "Morphological type": SMALL, "stat_troponin": MEASURED}
    columns |= {"Mean corpuscular volume": COMPUTED, **{f"Q{i}": RNG.integers(1, 6, N) for i in range(60)}}
    assert set(roles(cohort(**columns))["role"][3:]) == {"clinical"}


def test_features_that_radiomics_does_not_name_are_not_clinical():
    found = roles(cohort(deep_1=COMPUTED, original_glcm_Id=COMPUTED), radiomics="deep_*")
    assert list(found["role"][3:]) == ["feature", "left out"]


def test_predictors_governs_derived_columns():
    table, recipe = cohort(A=MEASURED, B=MEASURED + SMALL), {"derived": {"AB": {"ratio": ["A", "B"]}}}

    def clinical(*names):
        found = roles(table, recipe=recipe, predictors=names)
        return list(found.index[found["role"] == "clinical"])

    assert clinical("AB", "Size") == ["Size", "AB"]
    assert clinical("A", "Size") == ["Size", "A"]
    assert clinical("A", "B") == ["A", "B", "AB"]


def test_a_formula_is_no_way_around_the_timing():
    found = roles(cohort(pT=SMALL), recipe={"derived": {"Deep": {"threshold": "pT", "at": 1}}})
    assert found.loc["Deep", "role"] == "left out" and "derived from pT" in found.loc["Deep", "reason"]


def test_train_does_what_inspect_says_and_tells_it_first():
    table, told = cohort(Age=MEASURED, pT=SMALL, Surgeon=among("Qaanik", "Xolvar")), []
    results = train(table, outcome="LN", recipe=QUICK, jobs=1, run=Run(listener=told.append))
    assert [item.name for item in results.predictor.inputs] == ["Size", "Age"]
    assert {"Clinical predictors: Size, Age.", "Left out (pathology): pT."} <= {
        event.text for event in told if isinstance(event, Note)
    }
    shown = ["column", "role", "read_as", "reason"]
    assert results.tables["columns"][shown].to_dict("records") == inspect(table, outcome="LN")[shown][1:].to_dict(
        "records"
    )


def test_inspect_lists_every_unreadable_column(tmp_path):
    table = cohort(CEA=["see note", *MEASURED[1:]], AFP=[*MEASURED[1:], "3-5"])
    table.to_csv(tmp_path / "t.csv", index=False)
    done = CliRunner().invoke(
        app, ["inspect", str(tmp_path / "t.csv"), "--outcome", "LN", "-o", str(tmp_path / "c.csv")]
    )
    assert done.exit_code == 1 and done.output.count("train would stop") == 2
    assert f"160 patients of 160 can be analysed, {LN.sum()} of them with the event." in done.output
    assert list(pd.read_csv(tmp_path / "c.csv")["read_as"][3:]) == ["unreadable"] * 2


def test_no_information_is_missing_beside_stages_and_a_level_elsewhere():
    assert read_as("cT", among("T1", "T2", "NI")) == "ordered"
    assert roles(cohort(Hospital=among("MSK", "MDA"))).loc["Hospital", "missing"] == 0
