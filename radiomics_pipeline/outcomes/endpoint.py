"""One yes-or-no question about the patients, to which every kind of outcome can be reduced."""

from dataclasses import dataclass

from radiomics_pipeline.predictor.record import Floats


@dataclass(frozen=True)
class Endpoint:
    """Who reached an endpoint, and how much each answer counts. Both arrays are [rows].

    `reached` is 1 or 0. A weight is 1 unless follow-up is incomplete: a patient whose answer is unknown then weighs 0,
    and those who stand in for them weigh more.
    """

    reached: Floats
    weights: Floats

    def unweighted(self) -> Floats:
        """Return `reached` for a method that knows no weights, and refuse if that would give a wrong number."""
        if (self.weights != 1).any():
            raise ValueError("This method takes no weights, but the endpoint's follow-up is incomplete.")
        return self.reached
