"""Patients as numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

from radiomics_pipeline.outcomes.outcome import Mask, Outcome, Rows
from radiomics_pipeline.predictor import Derived, Input
from radiomics_pipeline.predictor.record import Floats


@dataclass(frozen=True)
class Sample:
    """The inputs and outcomes of some patients, who may have several rows each."""

    inputs: tuple[Input, ...]
    x: Floats  # [patients, inputs]; a category is its position among the levels, and NaN is missing
    outcome: Outcome
    groups: Rows  # rows of one patient share a number
    derived: tuple[Derived, ...] = ()  # how some of the inputs come from others
    auxiliary: frozenset[str] = frozenset()  # inputs that are not predictors
    rereadings: Floats | None = None  # [patients, readings, inputs]: the features again, from other masks
    site: str | None = None  # the auxiliary input that tells each patient's site
    id_ranks: Rows | None = None  # each row's place among the IDs in their natural order, where P2 comes before P10

    def __len__(self) -> int:
        return len(self.x)

    @property
    def predictors(self) -> list[Input]:
        """The inputs that a model may take."""
        return [item for item in self.inputs if item.name not in self.auxiliary]

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Each input's column of `x`, by its name."""
        return {item.name: self.x[:, column] for column, item in enumerate(self.inputs)}

    def take(self, rows: Rows | Mask) -> Sample:
        """Return the sample of these rows, in this order."""
        rereadings = None if self.rereadings is None else self.rereadings[rows]
        id_ranks = None if self.id_ranks is None else self.id_ranks[rows]
        outcome, groups = self.outcome.take(rows), self.groups[rows]
        return replace(self, x=self.x[rows], outcome=outcome, groups=groups, rereadings=rereadings, id_ranks=id_ranks)
