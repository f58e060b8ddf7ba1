"""A method for 0/1 outcomes must never quietly run on anything else."""

import numpy as np
import pytest

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.endpoint import Endpoint

Y = np.array([0.0, 1, 1, 0])


class TwoEndpoints(Binary):
    endpoints = ("N1 or more", "N2 or more")


class Censored(Binary):
    def at(self, endpoint):
        return Endpoint(self.y, np.array([0.0, 1, 1, 2]))


def test_a_binary_outcome_gives_its_values():
    assert Binary(Y).as_binary().tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(("kind", "message"), [(TwoEndpoints, "takes one endpoint"), (Censored, "takes no weights")])
def test_other_outcomes_are_refused(kind, message):
    with pytest.raises(ValueError, match=message):
        kind(Y).as_binary()
