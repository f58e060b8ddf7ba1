"""How the calculator reads gaps, limits, codes and mistakes, against `predict`."""

import numpy as np
import pandas as pd
from browser.calculators import CEA, assert_equals_predict, cohort, trained, typed, variants, with_final

from radiomics_pipeline import predict
from radiomics_pipeline.predictor import Predictor

CLINICAL = ["Age", "Sex", "cT", CEA, "albumin"]


def test_not_done_is_imputed_as_in_predict(calculator, blend):
    gaps = [*({name: None} for name in CLINICAL), {CEA: None, "albumin": 45}, {CEA: None, "albumin": 35}, {CEA: "/"}]
    shown = assert_equals_predict(calculator(blend), blend, variants(typed(blend, cohort().head(1)), *gaps))
    assert all(f"Not done: {next(iter(gap))[:3]}" in answer for gap, answer in zip(gaps, shown["answer"], strict=True))


def test_too_many_gaps_give_no_risk(calculator, blend):
    gaps = [dict.fromkeys(CLINICAL[:count]) for count in range(len(CLINICAL) + 1)]
    patients = variants(typed(blend, cohort().head(1)), *gaps)
    withheld = len(CLINICAL) - blend.known.gaps[blend.final].most
    shown = assert_equals_predict(calculator(blend), blend, patients, withheld=withheld)
    assert "too little is known" in shown["answer"].iloc[-1]


def test_a_limit_falls_on_its_side_of_an_edge(calculator, blend):
    limits = [*({CEA: text} for text in ["5", ">5", "＞ 5", "<5", "<0.5", "≤0.5"]), {"Age": "<50"}, {"Age": "50"}]
    patient = typed(blend, cohort().head(1)).assign(albumin=39)
    shown = assert_equals_predict(calculator(blend), blend, variants(patient, *limits))["risk"]
    assert abs(shown[0] - shown[1]) > 1e-6 and shown[1] == shown[2] and abs(shown[6] - shown[7]) > 1e-6


def test_codes_are_read_as_in_predict(calculator, blend):
    predictor = blend.model_copy(update={"missing": ("albumin=41", "Age!=99")})
    codes = [{"Age": 999}, {"albumin": 0}, {"albumin": 41}, {"albumin": -1}, {"Age": 99}, {"albumin": 42}]
    shown = assert_equals_predict(calculator(predictor), predictor, variants(typed(blend, cohort().head(1)), *codes))
    assert list(shown["answer"].str.contains("is a code for unknown")) == [True] * 4 + [False] * 2


def test_an_undefined_derived_column_is_imputed_as_in_predict(calculator, blend):
    old = blend.model_copy(update={"limits": None, "known": None})
    shown = assert_equals_predict(calculator(old), old, variants(typed(blend, cohort().head(1)), {CEA: 0}))
    assert "log CEA: It needs a value above zero" in shown["answer"][0]


def test_a_risk_is_withheld_just_beyond_the_known_range(calculator, blend):
    bounds = blend.known.bounds["dense_score"]
    scores = [{"dense_score": end + step} for end in (bounds.low, bounds.high) for step in (-1e-6, 1e-6)]
    patients = variants(typed(blend, cohort().head(1)), *scores, {"Age": 650}, {"Age": -3}, {"albumin": 4})
    shown = assert_equals_predict(calculator(blend), blend, patients, withheld=5)
    assert "Age: Far outside the training range, 35 to 84" in shown["answer"][4]


def test_a_fraction_is_not_taken_for_a_percentage(calculator, blend):
    inputs = tuple(one.model_copy(update={"unit": "%"}) if one.name == "albumin" else one for one in blend.inputs)
    predictor = Predictor(**{key: getattr(blend, key) for key in Predictor.model_fields} | {"inputs": inputs})
    predictor = predictor.model_copy(update={"limits": None, "known": None})
    patients = variants(typed(blend, cohort().head(1)), *({"albumin": text} for text in ["0.41", "41", "0.41%"]))
    shown = assert_equals_predict(calculator(predictor), predictor, patients, withheld=1)
    assert "looks like a fraction of 1" in shown["answer"][0]


def test_unreadable_entries_are_refused_by_name(calculator, blend):
    page, patient = calculator(blend), typed(blend, cohort().head(1))
    not_numbers = ["abc", "1.2.3", "0x10", "Infinity", "1e999", "10²", "1 000", "1.234,5", "4 g/L", "<", "<>4"]
    for column, text, message in [
        *(("albumin", text, f"albumin: “{text}” is not a number") for text in not_numbers),
        ("Age", " ", "Still empty: Age"),
        ("Sex", "Choose…", "Still empty: Sex"),
        (CEA, "1,234", "“1,234” could be 1.234 or 1234"),
        ("dense_score", "/", "the model cannot do without it"),
    ]:
        good, bad = page.fill_in(variants(patient, {}, {column: text})).itertuples()
        assert 0 < good.risk < 1 and np.isnan(bad.risk) and not bad.effects
        assert message in bad.answer


def test_a_value_beyond_its_cap_counts_as_in_predict(calculator, blend):
    limits = blend.limits.of("albumin")
    beyond = [limits["cap"] + 1, limits["most"] - 1]
    patients = pd.concat([typed(blend, cohort().head(1))] * 2).assign(albumin=beyond)
    shown = assert_equals_predict(calculator(blend), blend, patients)
    assert shown["risk"].nunique() == 1
    assert shown["answer"].str.contains("it counts as").all()


def test_a_column_of_noughts_and_ones_is_a_choice(calculator, tmp_path):
    table = cohort().assign(Male=lambda table: table.pop("Sex").factorize()[0])
    predictor = trained(tmp_path, table, extends="default")
    page = calculator(predictor)
    assert page.page.get_by_label("Male").locator("option").all_inner_texts()[1:3] == ["0", "1"]
    assert_equals_predict(page, predictor, typed(predictor, table.head(3)).assign(Male=[0, 1, None]))


def test_a_decimal_comma_and_full_width_digits_are_understood(calculator, blend):
    patient = typed(blend, cohort().head(1))
    spellings = pd.concat(
        [patient.assign(**{CEA: text}) for text in ["0.125", "0,125", ",125", "０．１２５", "125e-3"]]
    )
    shown = calculator(blend).fill_in(spellings)["risk"]
    np.testing.assert_allclose(shown, predict(blend, patient.assign(**{CEA: 0.125}), jobs=1)["risk"][0], atol=1e-9)


def test_a_category_that_no_training_patient_had_gets_no_risk(calculator, blend):
    predictor = blend.model_copy(update={"known": blend.known.model_copy(update={"unseen": {"cT": (0,)}})})
    patients = typed(blend, cohort().iloc[[0, 0]].assign(ID=["a", "b"], cT=["T1", "T3"]))
    assert "No training patient had “T1”" in str(
        assert_equals_predict(calculator(predictor), predictor, patients, withheld=1).iloc[0].tolist()
    )


def test_extrapolation_and_unseen_levels_are_flagged(calculator, blend):
    codings = [
        c.model_copy(update={"unseen": (0,), "fill": 1}) if c.input == "cT" else c for c in blend.model("final").codings
    ]
    predictor = with_final(blend, codings=tuple(codings))
    patients = typed(blend, cohort().iloc[[0, 0]].assign(ID=["a", "b"], Age=[60, 120], cT=["T1", "T3"]))
    unseen, old = assert_equals_predict(calculator(predictor), predictor, patients)["answer"]
    assert "cT: No training patient had “T1”, so it counts as “T2”" in unseen and "Age:" not in unseen
    assert "Age: Outside the training range, 35 to 84" in old and "cT:" not in old
