"""What becomes of a column."""

from dataclasses import dataclass
from enum import StrEnum

from radiomics_pipeline.predictor import Input


class Role(StrEnum):
    """What a column is used for. The values are those that `inspect` prints."""

    ID = "id"
    OUTCOME = "outcome"
    CLINICAL = "clinical"
    FEATURE = "feature"
    SCAN = "scan"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class ColumnRole:
    """One column's role, with the reason that the user is shown."""

    role: Role
    holds: str  # in a word or two, such as "dates" or "postoperative"
    reason: str  # in whole sentences, with the option that overrules it
    input: Input | None = None  # how a predictor is read
    named: bool = False  # the user vouches for this predictor
    doubtful: bool = False  # a predictor that may be known only after surgery
    too_late: bool = False  # left out since it is known only with the outcome, or after it
    ingredient: bool = False  # read or derived for the recipe, which makes no predictor of it
    problem: str | None = None  # why the column cannot be read


def left_out(holds: str, reason: str) -> ColumnRole:
    """Return the role of a column that no model takes, with what it holds and why it is left out."""
    return ColumnRole(Role.LEFT_OUT, holds, reason)


IGNORED = left_out("ignored", "--ignore names it.")
NOT_NAMED = left_out("not named", "--predictors does not name it.")
CASES_ONLY = left_out("describes cases only", "The recipe divides the cases by it, or by a column akin to it.")
