"""The printed page and the sheet of survival and of ordered levels."""

import numpy as np
import pandas as pd
import pytest
from acrg import acrg_cells, acrg_model
from hand_made import PATIENTS, ordered_model, survival_model
from pypdf import PdfReader
from report.nomogram.test_printed_page import assert_the_ruler_agrees

from radiomics_pipeline import predict
from radiomics_pipeline.predictor import Coding, Input, Linear, Model, Predictor
from radiomics_pipeline.predictor.background import Background
from radiomics_pipeline.predictor.links import SurvivalLink
from radiomics_pipeline.report.nomogram.printed_page import printed_pages


def sheet_text(predictor, folder):
    predict(predictor, PATIENTS.iloc[[2]], sheets=folder, jobs=1)
    (page,) = PdfReader(folder / "c.pdf").pages
    return " ".join(page.extract_text().split())


@pytest.mark.parametrize("model", [survival_model, ordered_model])
def test_a_ruler_reads_every_scale(model, tmp_path):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame({"ID": range(300), "Age": rng.integers(30, 86, 300), "Size": rng.integers(5, 46, 300)})
    paper = assert_the_ruler_agrees(model(), patients, patients, tmp_path, jobs=1)
    pointers = [scale.value_at(scale.pointer) for scale in paper.risks if scale.pointer]
    if model is survival_model:
        assert paper.name_of(paper.risks[1]) == "Risk (%) of death by 36 months (3 years)"
        assert paper.risks[1].pointer and pointers == pytest.approx([30], abs=0.5)
        assert "odds" not in paper.text and "logistic" not in paper.text
    else:
        assert not pointers and "cut-off" not in paper.text


def test_the_lowest_stage_is_read_at_the_very_end_of_each_scale(tmp_path):
    """With labels at 20% and 30% alone, the eye would continue them to 6% where the risk is 13%."""
    stage = Input(name="Stage", kind="categorical", levels=("I", "II", "III"))
    predictor, coding = survival_model(), Coding(input="Stage", fill=0, indicators=(1, 2))
    changes = {"codings": (coding,), "part": Linear(intercept=-0.95, weights=[1, 2.5])}
    models = {"nomogram": predictor.model("nomogram").model_copy(update=changes)}
    predictor = Predictor(**predictor.model_dump(exclude={"background"}) | {"inputs": (stage,), "models": models})
    patients = pd.DataFrame({"ID": list("abc"), "Stage": stage.levels})
    assert_the_ruler_agrees(predictor, patients, patients, tmp_path, jobs=1)


def test_the_sheet_gives_the_risk_and_the_chance_of_being_alive(tmp_path):
    text, alive = sheet_text(survival_model(), tmp_path), 0.55 ** np.exp(0.9)
    assert f"60 months (5 years) {1 - alive:.1%} {alive:.1%}" in text
    assert "Risk of death by then Chance of being alive then 12 months" in text
    assert "the high-risk group" in text and "odds" not in text


def test_the_sheet_gives_each_level_alone_and_with_those_above(tmp_path):
    text = sheet_text(ordered_model(), tmp_path)
    assert "The most probable level is N2, at 37.9%." in text
    assert "N0 8.3% – N1 20.6% 91.7% N2 37.9% 71.1% N3 33.2% 33.2%" in text and "cut-off" not in text


def crowded_model(inputs):
    """A survival model of four horizons, and one patient for it."""
    names, predictor = [f"Marker {number}" for number in range(inputs)], survival_model()
    follow_up = predictor.outcome.follow_up.model_copy(update={"horizons": (12, 24, 36, 60)})
    model = Model(
        codings=tuple(Coding(input=name, fill=5) for name in names),
        part=Linear(intercept=-inputs, weights=[0.2] * inputs),
        link=SurvivalLink(log_hazards=[-2, -1.5, -1, -0.5]),
        cutoff=0.3,
    )
    changes = {
        "outcome": predictor.outcome.model_copy(update={"follow_up": follow_up}),
        "inputs": tuple(Input(name=name, low=0, high=10) for name in names),
        "models": {"nomogram": model},
        "background": Background(values={name: [5.0] for name in names}, weights=[1.0]),
    }
    crowded = Predictor(**predictor.model_dump(exclude={"background"}) | changes)
    return crowded, pd.DataFrame({"ID": ["c"]} | {name: [6] for name in names})


def test_scales_that_the_sheet_has_no_room_for_go_overleaf(tmp_path):
    predict(*crowded_model(12), sheets=tmp_path, jobs=1)
    front, back = (" ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "c.pdf").pages)
    assert "Total points" not in front and "Patient c, page 2" in back
    assert all(f"Risk (%) of death by {months} months" in back for months in (12, 24, 36, 60))


@pytest.mark.parametrize(("inputs", "pages"), [(2, 1), (10, 2)])
def test_a_crowded_nomogram_has_its_closing_words_overleaf(inputs, pages):
    drawn = printed_pages(crowded_model(inputs)[0])
    assert len(drawn) == pages and "How well it works" in " ".join(text.get_text() for text in drawn[-1].texts)
    assert any(text.get_text().startswith("Risk of death by:") for text in drawn[0].texts)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["survival", "ordered"])
def test_every_patient_of_the_acrg_table(data, kind, tmp_path):
    paper = assert_the_ruler_agrees(acrg_model(data, kind), acrg_cells(data), acrg_cells(data), tmp_path, jobs=1)
    assert len(paper.risks) == 3 and "C-index was" in paper.text and "PPV" not in paper.text
