import numpy as np
import pytest
from scipy.special import expit, logit

from radiomics_pipeline.predictor import Coding, Linear, Model
from radiomics_pipeline.predictor.links import LogisticLink
from radiomics_pipeline.predictor.parts import HardVote, SoftVote, Trees
from radiomics_pipeline.predictor.updating import updated

pytestmark = pytest.mark.filterwarnings("error")

X = np.array([-2.0, 0.5, 2])


def stump(threshold):
    nodes = {"column": [0, -1, -1], "left": [1, -1, -1], "right": [2, -1, -1]}
    return Trees(output="risk", roots=[0], threshold=[threshold, 0, 0], value=[0, 0, 1.0], **nodes)


STUMPS = {"a": stump(0.0), "b": stump(1.0), "c": stump(1.5)}
CASES = [
    (Linear(intercept=1, weights=[2.0]), expit(1 + 2 * X)),
    (stump(0.0), np.array([0.0, 1, 1])),
    (SoftVote(members=STUMPS), np.array([0, 1 / 3, 1])),
    (HardVote(members=STUMPS, threshold=0.5), np.array([0, 1 / 3, 1])),
]


@pytest.mark.parametrize(("part", "risks"), CASES)
def test_the_link_turns_the_score_into_the_risk(part, risks):
    model = Model(codings=[Coding(input="x", fill=0)], part=part)
    np.testing.assert_allclose(model.score({"x": X}, 3), logit(risks), rtol=1e-12)
    np.testing.assert_allclose(model.risk({"x": X}, 3), risks, rtol=1e-14)
    assert (model.risk({"x": X}, 3)[risks == 1] == 1).all()


@pytest.mark.parametrize(("part", "risks"), CASES[1:])
def test_recalibration_moves_risks_of_0_and_1(part, risks):
    model = updated(Model(codings=[Coding(input="x", fill=0)], part=part), intercept=-1, slope=0.5)
    np.testing.assert_allclose(model.risk({"x": X}, 3), expit(-1 + 0.5 * logit(0.005 + 0.99 * risks)), rtol=1e-12)


def test_the_link_can_be_run_backwards():
    risks = [0, 1e-12, 0.3, 1]
    np.testing.assert_allclose(LogisticLink().score_at(risks), logit(risks), rtol=1e-12)
