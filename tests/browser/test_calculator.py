"""The calculator in headless Chromium, against `predict`."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from browser.pages import LABELS
from cohorts import signal_cohort
from scipy.special import logit

from radiomics_pipeline import predict, train, validate
from radiomics_pipeline.explain import explain
from radiomics_pipeline.predictor.parts import Calibrated, HardVote, SoftVote, Trees
from radiomics_pipeline.predictor.steps.preparing import prepare

CEA = "CEA (ng/mL)"
LEARNERS = ["logistic", "random-forest", "lightgbm", "mlp", "kan"]
MORE_LEARNERS = ["decision-tree", "adaboost", "extra-trees", "gbdt", "xgboost", "catboost"]
DERIVED = {
    "per albumin": {"ratio": [CEA, "albumin"]},
    "total": {"sum": [CEA, "albumin", "Age"]},
    "average": {"mean": [CEA, "per albumin"]},
    "spread": {"sd": [CEA, "albumin", "Age"]},
    "log CEA": {"log": CEA},
    "age band": {"bands": "Age", "at": [50, 65]},
    "raised": {"threshold": CEA, "at": 5, "predictor": False},
    "low albumin": {"threshold": "albumin", "at": 40, "predictor": False},
    "either": {"any": ["raised", "low albumin"]},
}


def cohort(markers=0):
    table, rng = signal_cohort(features=6), np.random.default_rng(5)
    table[CEA] = (table[CEA] * (1 + 2 * table["LN"]) + 0.01).round(2)
    return table.assign(**{name: rng.normal(40, 4, len(table)) for name in ["albumin", *"ABCDEFGHIJKL"[:markers]]})


def trained(folder, table, **settings):
    quick = {"design": {"folds": 2}, "rad_score": {"cross_fit_folds": 2, "lasso_folds": 3}}
    (folder / "quick.yaml").write_text(
        yaml.safe_dump(quick | {"evaluation": {"bootstraps": 200}} | settings, sort_keys=False)
    )
    return train(table, outcome="LN", recipe=folder / "quick.yaml", jobs=1).predictor


def stacked(folder, table, learners, **settings):
    return trained(folder, table, learners={"use": learners, "ensembles": ["stacking"]}, final="stacking", **settings)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return stacked(tmp_path_factory.mktemp("stack"), cohort(), LEARNERS)


@pytest.fixture(scope="module")
def blend(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("blend"), cohort(), extends="default", derived=DERIVED)


def with_final(predictor, **changes):
    final = predictor.model("final").model_copy(update=changes)
    return predictor.model_copy(update={"models": predictor.models | {predictor.final: final}})


def typed(predictor, table):
    """The columns that a user has at hand: the scores from `predict`, and not their features."""
    scores = predict(predictor, table, jobs=1)[[score.name for score in predictor.rad_scores]]
    return table.filter(regex="^(?!original_glcm|LN)").reset_index(drop=True).join(scores)


def assert_equals_predict(page, predictor, patients, model="final"):
    patients = patients.assign(ID=range(len(patients)))
    shown, expected = page.fill_in(patients), predict(predictor, patients, model=model, jobs=1)
    np.testing.assert_allclose(shown["risk"], expected["risk"], rtol=0, atol=1e-9, equal_nan=False)
    assert list(shown["answer"].str.contains("At or above")) == list(expected["predicted"] == 1)
    return shown


def assert_every_kind_equals_predict(calculator, stack):
    members = stack.model("final").part.members
    bare = [member.part for member in members.values() if isinstance(member, Calibrated)]
    patients = typed(stack, cohort().head(12))
    for part in [stack.model("final").part, SoftVote(members=members), *members.values(), *bare]:
        predictor = with_final(stack, part=part)
        assert_equals_predict(calculator(predictor), predictor, patients)


def explained(predictor, patients):
    given = {
        item.name: np.array(patients[item.name].map(item.levels.index if item.levels else float), dtype=float)
        for item in predictor.inputs
        if item.name in patients
    }
    explanation = explain(
        predictor, "final", prepare(given, predictor.limits, None, None, predictor.derived, ()), len(patients)
    )
    return pd.DataFrame(explanation.shapley, columns=[LABELS.get(name, name) for name in explanation.inputs])


def test_every_kind_of_model_equals_predict(calculator, stack):
    assert_every_kind_equals_predict(calculator, stack)


@pytest.mark.slow
def test_the_other_learners_equal_predict(calculator, tmp_path):
    stack = stacked(tmp_path, cohort(), MORE_LEARNERS, clinical={"ordered_as": "rank"})
    assert_every_kind_equals_predict(calculator, stack)


@pytest.mark.parametrize("learner", ["lightgbm", "random-forest"])
def test_trees_agree_on_either_side_of_their_thresholds(calculator, stack, learner):
    model = stack.model("final")
    trees = model.part.members[learner].part
    assert isinstance(trees, Trees)
    patient, rows = typed(stack, cohort().head(1)).iloc[0].to_dict(), []
    for column, coding in enumerate(c for c in model.codings for _ in range(c.width)):
        if not coding.indicators and not stack.by_name[coding.input].levels:
            at = pd.unique(trees.threshold[trees.column == column])[:4]
            at = at if coding.log_offset is None else np.exp(at) - coding.log_offset
            rows += [patient | {coding.input: x + step * np.spacing(x)} for x in at for step in (-2, -1, 0, 1, 2)]
    assert any(coding.log_offset for coding in model.codings)
    predictor = with_final(stack, part=trees)
    shown = assert_equals_predict(calculator(predictor), predictor, pd.DataFrame(rows))
    assert (np.ptp(shown["risk"].to_numpy().reshape(-1, 5), axis=1) > 1e-6).sum() > 5


def test_both_linear_models_equal_predict_at_band_edges(calculator, blend):
    assert {"dense_score", "age band", "either", "spread", "log CEA"} <= set(blend.model("final").input_names)
    patients = typed(blend, cohort().head(18)).assign(Age=[49.999, 50, 50.001, 64.999, 65, 65.001] * 3, albumin=40.0)
    patients[CEA] = [5, np.nextafter(5, 6), 4.99] * 6
    page = calculator(blend)
    assert_equals_predict(page, blend, patients)
    assert page.page.get_by_text("copy dense_score from the output of radiomics-pipeline predict").is_visible()
    page.choose("nomogram")
    assert page.page.locator("#risk").count() == 0
    assert assert_equals_predict(page, blend, patients, "nomogram")["answer"].str.contains("by nomogram").all()


def test_effects_equal_the_reports(calculator, stack, blend):
    members = stack.model("final").part.members
    parts = [members["random-forest"], members["lightgbm"].part, members["mlp"].part, SoftVote(members=members)]
    for predictor in (blend, stack, *(with_final(stack, part=part) for part in parts)):
        patients = typed(predictor, cohort().head(3))
        shown, expected = calculator(predictor).fill_in(patients), explained(predictor, patients)
        np.testing.assert_allclose(pd.DataFrame(list(shown["effects"]))[expected.columns], expected, atol=1e-9)
        np.testing.assert_allclose(shown["base"] + expected.sum(axis=1), logit(shown["risk"]), atol=1e-9)


@pytest.mark.slow
def test_sampled_effects_add_up_repeat_and_are_close(calculator, tmp_path):
    predictor = stacked(tmp_path, cohort(markers=9), ["lightgbm", "mlp"])
    patients = typed(predictor, cohort(markers=9).iloc[[0, 1, 0]].assign(ID=list("abc")))
    page = calculator(predictor)
    shown, expected = assert_equals_predict(page, predictor, patients), explained(predictor, patients)
    effects = pd.DataFrame(list(shown["effects"]))[expected.columns]
    assert page.page.get_by_text("estimated by sampling").is_visible()
    assert shown["effects"][0] == shown["effects"][2]
    np.testing.assert_allclose(shown["base"] + effects.sum(axis=1), logit(shown["risk"]), atol=1e-9)
    np.testing.assert_allclose(effects, expected, atol=0.02)


def test_impossible_entries_are_refused_by_name(calculator, blend):
    page, patient = calculator(blend), typed(blend, cohort().head(1))
    not_numbers = ["abc", "1.2.3", "0x10", "Infinity", "1e999", "10²", "1 000", "1.234,5", "4 g/L"]
    for column, text, message in [
        *(("albumin", text, f"albumin: “{text}” is not a number") for text in not_numbers),
        (CEA, "<0.5", f"{CEA}: “<0.5” is a limit"),
        ("Age", " ", "Age: Enter a number"),
        ("Sex", "Choose…", "Sex: Choose a category"),
        ("Age", "-3", "Age: No training value was negative"),
        (CEA, "1,234", f"{CEA}: “1,234” could be 1.234 or 1234"),
        ("albumin", "0", "albumin: Far outside the training range"),
        ("Age", "650", "Age: Far outside the training range"),
        (CEA, "0", f"{CEA}: log CEA needs a value above zero"),
    ]:
        good, bad = page.fill_in(pd.concat([patient, patient.assign(**{column: text})])).itertuples()
        assert 0 < good.risk < 1 and np.isnan(bad.risk) and not bad.effects
        assert message in bad.answer


def test_a_model_without_limits_still_refuses_a_division_by_zero(calculator, blend):
    patient = typed(blend, cohort().head(1)).assign(albumin=0)
    shown = calculator(blend.model_copy(update={"limits": None})).fill_in(patient)
    assert "albumin: per albumin would be a division by zero" in shown["answer"][0]


def test_a_value_beyond_its_cap_counts_as_in_predict(calculator, blend):
    limits = blend.limits.of("albumin")
    beyond = [limits["cap"] + 1, limits["most"] - 1]
    patients = pd.concat([typed(blend, cohort().head(1))] * 2).assign(albumin=beyond)
    shown = assert_equals_predict(calculator(blend), blend, patients)
    assert shown["risk"].nunique() == 1
    assert shown["answer"].str.contains("it counts as").all()


def test_a_column_of_noughts_and_ones_takes_nothing_else(calculator, tmp_path):
    table = cohort().assign(Male=lambda table: table.pop("Sex").factorize()[0])
    predictor = trained(tmp_path, table, extends="default")
    patients = typed(predictor, table.head(4)).assign(Male=[0, 1, 0.5, 2])
    assert calculator(predictor).fill_in(patients)["risk"].isna().tolist() == [False, False, True, True]


def test_a_decimal_comma_and_full_width_digits_are_understood(calculator, blend):
    patient = typed(blend, cohort().head(1))
    spellings = pd.concat(
        [patient.assign(**{CEA: text}) for text in ["0.125", "0,125", ",125", "０．１２５", "125e-3"]]
    )
    shown = calculator(blend).fill_in(spellings)["risk"]
    np.testing.assert_allclose(shown, predict(blend, patient.assign(**{CEA: 0.125}), jobs=1)["risk"][0], atol=1e-9)


def test_extrapolation_and_unseen_levels_are_flagged(calculator, blend):
    codings = [
        c.model_copy(update={"unseen": (0,), "fill": 1}) if c.input == "cT" else c for c in blend.model("final").codings
    ]
    predictor = with_final(blend, codings=tuple(codings))
    patients = typed(blend, cohort().iloc[[0, 0]].assign(ID=["a", "b"], Age=[60, 120], cT=["T1", "T3"]))
    unseen, old = assert_equals_predict(calculator(predictor), predictor, patients)["answer"]
    assert "cT: No training patient had “T1”, so it counts as “T2”" in unseen and "Age:" not in unseen
    assert "Age: Outside the training range, 35 to 84" in old and "cT:" not in old


def test_it_works_by_keyboard_on_a_phone_and_shows_no_stale_risk(calculator, blend):
    page, patient = calculator(blend).page, typed(blend, cohort().head(1))
    cells = {LABELS.get(name, name): str(cell) for name, cell in patient.iloc[0].items()}
    page.set_viewport_size({"width": 320, "height": 640})
    page.keyboard.press("Tab")
    for _ in range(page.locator(".field:visible").count()):
        page.keyboard.press("Tab")
        page.keyboard.type(cells[page.evaluate("document.activeElement.labels[0].textContent")])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert f"{predict(blend, patient, jobs=1)['risk'][0]:.1%}" in page.get_by_role("status").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert all(text in page.inner_text("header") for text in (blend.fingerprint, str(blend.trained), "research use"))
    page.get_by_label("Age").press("1")
    assert page.get_by_role("status").inner_text() == "" and page.locator("#effects").is_hidden()


def test_no_training_row_is_in_the_file(calculator, tmp_path):
    table = cohort(markers=3)
    table.loc[::9, "A"] = np.nan
    settings = {"learners": {"use": ["knn"]}, "final": "knn", "clinical": {"imputation": "knn"}, "keep_rows": True}
    predictor = trained(tmp_path, table, **settings)
    assert predictor.imputer and predictor.model("final").part.needs_rows
    page = calculator(predictor)
    assert "nomogram only" in page.page.inner_text("#left-out") and page.page.get_by_role("radio").count() == 1
    assert_equals_predict(page, predictor, typed(predictor, table.dropna().head(5)), "nomogram")
    assert_holds_only_summaries(page, table)


def test_the_features_knots_are_not_in_the_file(calculator, blend):
    assert any(score.knots for score in blend.rad_scores)
    assert_holds_only_summaries(calculator(blend), cohort())


def assert_holds_only_summaries(page, table):
    text = page.page.text_content("#predictor")
    assert json.loads(text)["models"] and not re.search(r'"(rows|knots)"|original_glcm|P\d{3}', text)
    numbers = np.array(re.findall(r"-?\d+\.\d+(?:e[-+]?\d+)?", text), dtype=float)
    # A column's two ends and its median are some patient's value.
    assert table.select_dtypes(float).drop(columns=CEA).isin(numbers).sum().max() <= 3


def test_recalibrated_models_equal_predict(calculator, stack):
    part, table = stack.model("final").part, cohort()
    parts = [part, SoftVote(members=part.members), HardVote(members=part.members, threshold=0.5)]
    for predictor in (with_final(stack, part=one) for one in parts):
        update = validate(predictor, table, outcome="LN", recalibrate=True, jobs=1).recalibrated
        shown = assert_equals_predict(calculator(update), update, typed(update, table.head(4)))
        totals = shown["base"] + [sum(effects.values()) for effects in shown["effects"]]
        np.testing.assert_allclose(totals, logit(shown["risk"]), atol=1e-8)
