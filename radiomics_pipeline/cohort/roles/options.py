"""What the user says of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from radiomics_pipeline.predictor.outcome_labels import OutcomeKind
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.headers.lookup import ColumnLookup
from radiomics_pipeline.tables.headers.names import spelling_key
from radiomics_pipeline.tables.join.joined import Joined


@dataclass(frozen=True)
class ColumnOptions:
    """The command line's options of the same names."""

    outcome: str  # empty if `inspect` is given none
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    radiomics: Sequence[str] = ()
    ignore: Sequence[str] = ()
    split: str | None = None
    patient: str | None = None
    site: str | None = None
    missing: Sequence[str] = ()
    predictors: Sequence[str] = ()
    folds: object = None  # a column, a splitter, or pairs of row numbers
    time: Sequence[str] = ()  # a column of times, or two of dates
    horizon: Sequence[float] = ()
    ordered: bool = False
    follow_up: Sequence[str] = ()  # a time and a status, or nothing

    @property
    def kind(self) -> OutcomeKind:
        """The kind of outcome that the options ask for."""
        if self.time:
            return "survival"
        return "ordered" if self.ordered else "binary"

    def refuse_contradictions(self) -> None:
        """Refuse the options of a study's outcome that do not go together."""
        if self.time and not self.outcome:
            raise InputError("--time needs the status beside it. Give --outcome STATUS too.", option="outcome")
        if self.time and self.ordered:
            raise InputError("--time is for survival, and --ordered for levels. Give one of them.", option="ordered")
        if self.horizon and not self.time:
            raise InputError("--horizon is for survival. Give --outcome STATUS --time COLUMN too.", option="horizon")
        if self.ordered and (self.positive or self.negative):
            raise InputError(
                "--ordered predicts every level, while --positive and --negative make two groups of them. Give one "
                "or the other.",
                option="ordered",
            )
        if self.follow_up and self.time:
            raise InputError(
                "--follow-up is for a model of another outcome. With --time, the report shows survival by risk group "
                "already. Give one of them.",
                option="follow_up",
            )


def matching(table: ColumnLookup, patterns: Sequence[str], option: str) -> set[str]:
    """Return the columns that these names or globs stand for. Each must stand for one at least."""
    columns: set[str] = set()
    for pattern in patterns:
        matches = [column for column in table.columns if fits(column, pattern)] if is_glob(table, pattern) else []
        remedy = f"Give {option} a column's name or a pattern that fits one."
        columns.update(matches or [table.require(pattern, remedy, option=option.removeprefix("--"))])
    return columns


def is_glob(table: ColumnLookup, pattern: str) -> bool:
    """Tell whether the pattern is a glob, and not a column's name. A header may hold * or brackets itself."""
    return pattern not in table.cells and bool(set(pattern) & set("*?["))


def fits(column: str, pattern: str) -> bool:
    """Tell whether a column has this name or matches it as a glob, comparing both by `spelling_key`."""
    return spelling_key(column) == spelling_key(pattern) or fnmatchcase(spelling_key(column), spelling_key(pattern))


def follow_up_named(joined: Joined, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the columns that --follow-up names, and the event's value if the status is given as STATUS=VALUE."""
    columns, event = list(names), []
    if columns and not joined.find(columns[-1]):
        status, _, value = columns[-1].rpartition("=")
        if status and joined.find(status):
            columns[-1], event = status, [value]
    remedy = "Give --follow-up the names of two columns."
    return [joined.require(name, remedy, option="follow_up") for name in columns], event
