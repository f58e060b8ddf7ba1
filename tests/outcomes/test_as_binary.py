"""A method for 0/1 outcomes must never quietly run on anything else."""

import numpy as np
import pytest

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.endpoint import Endpoint
from radiomics_pipeline.predictor import OutcomeLabels

Y = np.array([0.0, 1, 1, 0])


def two_endpoints(y):
    return Binary(y, OutcomeLabels(name="N", positive="N2", negative="N0", levels=("N0", "N1", "N2")))


class Censored(Binary):
    def at(self, endpoint):
        return Endpoint(self.y, np.array([0.0, 1, 1, 2]))


def test_a_binary_outcome_gives_its_values():
    assert Binary(Y).as_binary().tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(("kind", "message"), [(two_endpoints, "is ordered"), (Censored, "takes no weights")])
def test_other_outcomes_are_refused(kind, message):
    with pytest.raises(ValueError, match=message):
        kind(Y).as_binary()
