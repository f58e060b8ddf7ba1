"""How well a saved model did, as measured when it was trained or recalibrated."""

from pydantic import NonNegativeInt, PositiveInt

from radiomics_pipeline.predictor.record import Record


class Measurement(Record):
    """A metric's value, with its 95% interval unless the patients were too few to give one."""

    value: float
    lower: float | None = None
    upper: float | None = None


class Performance(Record):
    """One model's metrics in one set of patients. Those that need a cut-off use the model's own."""

    set: str  # The set's name, as in the report.
    cross_validated: bool  # If so, these are the training patients, who also chose the cut-off.
    patients: PositiveInt
    events: NonNegativeInt
    metrics: dict[str, Measurement]  # By their names in metrics.csv. One that the set leaves undefined is absent.
    beats_chance: bool | None = None  # The study's verdict, which rests on all of its test sets.
    # Of a model other than the final one: the patients whom the two put on opposite sides of their cut-offs.
    opposite_to_final: NonNegativeInt | None = None
