"""What a model says about itself, and the recipe's `about`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radiomics_pipeline import InputError, predict, train
from radiomics_pipeline.files import shipped
from radiomics_pipeline.predictor import Input, OutcomeLabels, Predictor, load, save
from radiomics_pipeline.predictor.model import Recalibration
from radiomics_pipeline.predictor.performance import Measurement
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.report.calculator.fields import field_data
from radiomics_pipeline.report.description import describe
from radiomics_pipeline.report.output.terminal import training_summary
from radiomics_pipeline.report.track_record import performance_text

ABOUT = {
    "outcome": "cancer in the lymph nodes",
    "population": "adults before\ngastrectomy",
    "scan": "portal venous CT",
    "labels": {"cea": "Serum CEA"},
    "units": {"Age": "years", "CEA": "µg/L"},
}


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=90)
    columns = {"Age": rng.integers(40, 80, 90), "CEA (ng/mL)": np.exp(signal).round(2)}
    return pd.DataFrame({"ID": range(90), **columns, "LNM": signal + 0.5 * rng.normal(size=90) > 0})


@pytest.fixture(scope="module")
def plain(patients):
    return train(patients, outcome="LNM", jobs=1)


def test_about_changes_words_and_no_number(patients, plain, tmp_path):
    worded = train(patients, outcome="LNM", recipe={"about": ABOUT}, jobs=1)
    assert worded.recipe.model_copy(update={"about": None}) == plain.recipe
    pd.testing.assert_frame_equal(worded.predictions, plain.predictions, check_exact=True)
    save(worded.predictor, tmp_path / "model.zip")
    saved = load(tmp_path / "model.zip")
    assert saved.fingerprint == plain.predictor.fingerprint
    words = describe(saved)
    assert words.title == "Risk of cancer in the lymph nodes"
    assert "adults before gastrectomy." in words.population and "portal venous CT." in words.scan
    assert (words.label("CEA (ng/mL)"), words.unit("CEA (ng/mL)"), words.unit("Age")) == ("Serum CEA", "µg/L", "years")
    hints = [sum("`about`" in line for line in training_summary(one, tmp_path)) for one in (plain, worded)]
    assert hints == [1, 0]


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ({"labels": {"Agee": "Age"}}, r'no column "Agee" \(nearest: Age\).*about.labels'),
        ({"units": {"rad_score": "points"}}, 'no column "rad_score".*about.units'),
        ({"units": {"CEA": "mg/L"}}, "in mg/L, but its values are in ng/mL"),
        ({"units": {"CEA": "drops"}}, "in drops, but its values are in ng/mL"),
        ({"labels": {"CEA": "Marker (mg/L)"}}, "in mg/L, but its values are in ng/mL"),
        ({"labels": {"CEA": "Age"}}, "would print both"),
        ({"labels": {"Age": "A", "age": "B"}}, 'both "Age" and "age"'),
        ({"outcome": "x" * 151}, "about.outcome: the text has 151 characters, so shorten it to 150"),
        ({"scan": " "}, "about.scan: the text is empty"),
    ],
)
def test_a_faulty_about_is_refused(patients, about, message):
    with pytest.raises(InputError, match=message):
        train(patients, outcome="LNM", recipe={"about": about}, jobs=1)


def test_no_shipped_recipe_speaks_for_the_users_data():
    assert all(Recipe.load(name).about is None for name in shipped("models"))


@pytest.mark.parametrize(
    ("positive", "negative", "title"),
    [("TRUE", "FALSE", "Risk of LNM"), ("0", "1", "Risk that LNM is “0”"), ("1", "2", "Risk that LNM is “1”")],
)
def test_the_title_names_the_event(plain, positive, negative, title):
    outcome = OutcomeLabels(name="LNM", positive=positive, negative=negative)
    predictor = plain.predictor.model_copy(update={"outcome": outcome})
    assert describe(predictor).title == title
    update = {"recalibration": Recalibration(patients=50, events=20, of="")}
    assert describe(predictor.model_copy(update=update)).title == f"{title} (recalibrated)"


def test_the_figures_are_those_counted_in_the_test_set(results, table):
    held_out = table[table["centre"] != "train"]
    event = held_out["$y^$ <b>"].to_numpy() == 1
    final, simpler = (
        predict(results.predictor, held_out, model=name, extrapolate=True)["predicted"].to_numpy(bool)
        for name in ("final", "nomogram")
    )
    words = describe(results.predictor)
    assert "80 patients held out" in words.performance and words.stand_in is None and words.warning is None
    assert f"{100 * final[event].mean():.0f} reached the cut-off (sensitivity)" in words.performance
    assert f"{100 * (~final)[~event].mean():.0f} stayed below (specificity)" in words.performance
    assert f"{100 * event[final].mean():.0f} had the outcome (PPV)" in words.performance
    assert f"{100 * (~event)[~final].mean():.0f} did not (NPV)" in words.performance
    assert f"for {(final != simpler).sum()} of 80 test patients" in describe(results.predictor, "nomogram").stand_in


@pytest.mark.parametrize(("lower", "said"), [(0.48, True), (0.9, False)])
def test_a_figure_that_rests_on_few_patients_says_how_low_it_could_be(plain, lower, said):
    metrics = {"ppv": Measurement(value=1, lower=lower, upper=1)}
    measured = plain.predictor.performance[plain.predictor.final].model_copy(update={"metrics": metrics})
    assert ("the PPV could be as low as 48 of 100" in performance_text(plain.predictor, measured, [])) == said
    assert ("few patients" in performance_text(plain.predictor, measured, [])) == said


def test_a_model_of_noise_says_that_it_does_not_predict(patients):
    noise = patients.assign(LNM=np.random.default_rng(1).permutation(patients["LNM"]))
    words = describe(train(noise, outcome="LNM", jobs=1).predictor)
    assert "not" in words.warning and "did not show that it does better than chance" in words.performance


def test_a_format_1_model_claims_nothing_that_it_did_not_record():
    words = describe(load(Path(__file__).parents[1] / "predictor/format-1/demo.zip"), "nomogram")
    assert all("not record" in text for text in (words.population, words.scan, words.performance))
    assert words.warning is None and "simpler model" in words.stand_in and "disagreed" not in words.stand_in


def test_rounding_never_contradicts_the_side_of_the_cutoff(plain):
    words = describe(plain.predictor)
    assert "at or above" in words.result(words.cutoff) and "just below" in words.result(words.cutoff - 1e-9)
    assert words.result(0.0001, (0, 0.02)).startswith("The risk is under 0.1% (95% interval under 0.1% to 2.0%), below")


@pytest.mark.parametrize(
    ("header", "unit", "beside_the_field", "on_a_ruler"),
    [
        ("AFP (ng/mL)", "ng/mL", "AFP", "AFP (ng/mL)"),
        ("CEA（ng/ml）（0-5）", "ng/ml", "CEA", "CEA（ng/ml）（0-5）"),
        ("淋巴细胞(%)", "%", "淋巴细胞", "淋巴细胞(%)"),
        ("LYM%", "%", "LYM%", "LYM%"),
        ("Size (longest)", "mm", "Size (longest)", "Size (longest) (mm)"),
    ],
)
def test_a_unit_is_neither_doubled_nor_dropped(plain, header, unit, beside_the_field, on_a_ruler):
    item = Input(name=header, unit=unit)
    fields = {name: getattr(plain.predictor, name) for name in Predictor.model_fields}
    predictor = Predictor(**fields | {"inputs": (*plain.predictor.inputs, item)})
    field = field_data(predictor, item, [], words := describe(predictor))
    assert (field["label"], field["unit"], words.label_with_unit(header)) == (beside_the_field, unit, on_a_ruler)
