"""What a model predicts, as the user's tables spell it, and the names that outputs derive from that."""

from typing import Literal

from pydantic import PositiveFloat

from radiomics_pipeline.predictor.record import Floats, Record

OutcomeKind = Literal["binary", "ordered", "survival"]
# The columns `risk_lower` and `risk_upper` hold a risk's interval, so levels of these names need another suffix.
_INTERVAL_ENDS = ("lower", "upper")


class FollowUp(Record):
    """How the time to an event was recorded, and when its risks are given."""

    columns: tuple[str, ...]  # the time, or the first and the last date
    unit: Literal["days", "weeks", "months", "years"] | None = None  # None if the table did not say
    horizons: tuple[PositiveFloat, ...] = ()  # in that unit; the first is the main one

    def span(self, time: float) -> str:
        """Return a time with its unit, as in "36 months"."""
        if self.unit is None:
            return f"time {time:g}"
        return f"{time:g} {self.unit.removesuffix('s') if time == 1 else self.unit}"


class OutcomeLabels(Record):
    """The outcome's column, and how it spells the event and its absence."""

    name: str  # of survival, the status
    positive: str  # the value that counts as the event; of ordered levels, the highest
    negative: str
    levels: tuple[str, ...] | None = None  # of an ordered outcome, from the lowest
    follow_up: FollowUp | None = None  # of survival

    @property
    def kind(self) -> OutcomeKind:
        """The kind of outcome."""
        if self.follow_up:
            return "survival"
        return "ordered" if self.levels else "binary"

    @property
    def endpoints(self) -> tuple[str, ...]:
        """The yes-or-no questions that a model gives a risk for. The first is the main one."""
        if self.follow_up:
            return tuple(f"event by {self.follow_up.span(horizon)}" for horizon in self.follow_up.horizons)
        if self.levels:
            return (*(f"{level} or more" for level in self.levels[1:-1]), self.levels[-1])
        return (f"{self.name} = {self.positive}",)

    @property
    def suffixes(self) -> tuple[str, ...]:
        """What ends the name of each endpoint's column or metric, as in `risk_36` and `auc_N2`."""
        if self.follow_up:
            return tuple(f"_{horizon:g}" for horizon in self.follow_up.horizons)
        if self.levels:
            return tuple(f"_{level}_or_more" if level in _INTERVAL_ENDS else f"_{level}" for level in self.levels[1:])
        return ("",)

    @property
    def concordance_metric(self) -> str:
        """The name in metrics.csv of the share of pairs that a model ranks rightly."""
        return "auc" if self.kind == "binary" else "c_index"

    @property
    def concordance_name(self) -> str:
        """The same metric's name in a sentence."""
        return "AUC" if self.kind == "binary" else "C-index"

    def prediction_columns(self, prediction: Floats) -> dict[str, Floats]:
        """Return a link's `prediction` as a table's columns. `risk` is that of the main endpoint."""
        if self.kind == "binary":
            return {"risk": prediction}
        risks = {f"risk{suffix}": risk for suffix, risk in zip(self.suffixes, prediction.T[1:], strict=True)}
        return {"risk": prediction[:, 1], "score": prediction[:, 0], **risks}
