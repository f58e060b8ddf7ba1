"""Models of survival and of ordered levels: their links, and what `predict` writes."""

import numpy as np
import pandas as pd
import pytest
from hand_made import LEVELS, PATIENTS, ordered_model, survival_model
from pydantic import ValidationError
from scipy.special import expit

from radiomics_pipeline import predict
from radiomics_pipeline.predictor import Predictor, load, save
from radiomics_pipeline.predictor.links import LogisticLink, SurvivalLink, ThresholdLink

SCORES = np.array([-2.1, -0.4, 0.9, 2.3])


def test_survival_gives_the_score_each_horizons_risk_and_the_group(tmp_path):
    save(survival_model(), tmp_path / "model.zip")
    found = predict(load(tmp_path / "model.zip"), PATIENTS, jobs=1)
    np.testing.assert_allclose(found["score"][:4], SCORES)
    for column, baseline in {"risk": 0.7, "risk_36": 0.7, "risk_12": 0.9, "risk_60": 0.55}.items():
        np.testing.assert_allclose(found[column][:4], 1 - baseline ** np.exp(SCORES))
    assert found["predicted"][:4].tolist() == [0, 0, 1, 1]
    assert found.loc[4, ["score", "risk", "risk_12", "risk_36", "risk_60", "predicted"]].isna().all()


@pytest.mark.parametrize("levels", [LEVELS, ("0", "1", "2", "10"), ("无", "<b>", "a, b", "3 or 4")])
def test_ordered_levels_give_the_most_probable_one_as_it_is_spelt(levels, tmp_path):
    found = predict(ordered_model(levels), PATIENTS, tmp_path / "risks.csv", jobs=1)
    for level, intercept in zip(levels[1:], (1.5, 0, -1.6), strict=True):
        np.testing.assert_allclose(found[f"risk_{level}"][:4], expit(SCORES + intercept))
    assert found["predicted"][:4].tolist() == list(levels)
    written = pd.read_csv(tmp_path / "risks.csv", dtype=str)
    assert written["predicted"][:4].tolist() == list(levels)
    assert written.filter(regex="^(risk|score|predicted)").loc[4].isna().all()


def test_a_level_named_upper_is_not_taken_for_the_interval():
    found = predict(ordered_model(("none", "lower", "middle", "upper")), PATIENTS.head(4), jobs=1)
    np.testing.assert_allclose(found["risk_upper_or_more"], expit(SCORES - 1.6))
    assert found[["risk_lower", "risk_upper"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("predictor", "link", "finding"),
    [
        (survival_model(), LogisticLink(), "does not fit"),
        (survival_model(), ThresholdLink(intercepts=(1, 0, -1)), "does not fit"),
        (survival_model(), SurvivalLink(log_hazards=(-1, -2)), "does not fit"),
        (survival_model(), SurvivalLink(log_hazards=(-2, -1, 0)), "falls from one horizon"),
        (ordered_model(), ThresholdLink(intercepts=(1, 0)), "does not fit"),
    ],
)
def test_a_link_must_fit_the_outcome(predictor, link, finding):
    models = {"nomogram": predictor.model("nomogram").model_copy(update={"link": link})}
    with pytest.raises(ValidationError, match=finding):
        Predictor(**predictor.model_dump() | {"models": models})


def test_horizons_with_no_event_between_them_share_a_hazard():
    predictor = survival_model()
    model = predictor.model("nomogram").model_copy(update={"link": SurvivalLink(log_hazards=(-1, -2, -1))})
    found = predict(Predictor(**predictor.model_dump() | {"models": {"nomogram": model}}), PATIENTS.head(4), jobs=1)
    assert found["risk_36"].equals(found["risk_60"])


def test_a_legend_says_what_the_columns_hold():
    legend = predict(survival_model(), PATIENTS, jobs=1).attrs["legend"]
    assert legend[1] == "risk_36 and risk: the risk of death by 36 months (3 years)"
