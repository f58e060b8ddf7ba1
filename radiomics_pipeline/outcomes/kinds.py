"""The kinds of outcome that a study can have."""

from collections.abc import Sequence

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.tables.join.joined import Joined

KINDS: dict[str, type[Outcome]] = {"binary": Binary, "ordered": Ordered}


def read_outcome(
    joined: Joined, column: str, *, kind: str = "binary", positive: Sequence[str] = (), negative: Sequence[str] = ()
) -> Outcome:
    """Read every row's outcome from the tables, as one of the `KINDS`."""
    return KINDS[kind].read(joined, column, positive=positive, negative=negative)
