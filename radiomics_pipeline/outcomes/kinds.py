"""The kinds of outcome that a study can have."""

from collections.abc import Sequence

from radiomics_pipeline.outcomes.binary import Binary
from radiomics_pipeline.outcomes.follow_up.reading import holds_times
from radiomics_pipeline.outcomes.ordered import Ordered
from radiomics_pipeline.outcomes.outcome import Outcome
from radiomics_pipeline.outcomes.survival import Survival
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.join.joined import Joined

KINDS: dict[str, type[Outcome]] = {"binary": Binary, "ordered": Ordered, "survival": Survival}


def read_outcome(
    joined: Joined,
    column: str,
    *,
    kind: str = "binary",
    time: Sequence[str] = (),
    levels: Sequence[str] = (),
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
) -> Outcome:
    """Read every row's outcome from the tables, as one of the `KINDS`.

    For survival, `column` is the status and `time` a column of times or two of dates. It has no horizons yet.
    `levels` are an ordered outcome's from the lowest, if a recipe or a model lists them.
    """
    if kind == "survival":
        return Survival.read(joined, column, time=time, positive=positive, negative=negative)
    if not negative and holds_times(joined, column):
        raise InputError(
            f"{joined.name}: the outcome {column} holds times or dates. For survival, give --outcome STATUS --time "
            f'COLUMN: the column that says who had the event, and --time "{column}".',
            option="outcome",
        )
    if kind == "ordered":
        return Ordered.read(joined, column, levels=levels, positive=positive, negative=negative)
    return KINDS[kind].read(joined, column, positive=positive, negative=negative)
