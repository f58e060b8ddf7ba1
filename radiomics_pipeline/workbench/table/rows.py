"""The columns that `inspect` found, as rows for the page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from radiomics_pipeline.workbench.table.choices import Choices
from radiomics_pipeline.workbench.table.reading import FEATURES, MANIFEST, Reading

if TYPE_CHECKING:
    from radiomics_pipeline.cohort.distributions import Distribution

ROLES = {
    "id": "ID",
    "outcome": "Outcome",
    "clinical": "Predictor",
    "feature": "Image feature",
    "scan": "Scan",
    "left out": "Left out",
}
_WIDTH, _HEIGHT, _WIDEST_BAR = 96, 24, 16
_LEVELS_SHOWN = 6
_UNSETTLED = "You chose it for a purpose that is not settled yet."
# No model can take what these hold, whoever vouches for them.
_NEVER_PREDICTORS = ("IDs", "identifies patients", "dates", "paths", "free text", "empty")


@dataclass(frozen=True)
class Row:
    """One column of the tables."""

    name: str
    role: str
    reason: str
    unit: str
    spread: Distribution | None  # None for an ID column that no longer counts as a column
    can_be_ticked: bool

    @property
    def holds(self) -> str:
        """What the column holds, in a word or two."""
        return self.spread.holds if self.spread else "IDs"

    @property
    def is_shown(self) -> bool:
        """Whether its values may be shown, which those of names and dates may not."""
        return bool(self.spread and self.spread.counts)

    @property
    def has_levels(self) -> bool:
        """Whether it holds a few values that may be shown."""
        return bool(self.spread and self.spread.levels)

    @property
    def values(self) -> str:
        """Its first levels with their counts, or else its range."""
        if not (self.spread and self.spread.counts):
            return ""
        levels, span = self.spread.levels, self.spread.span
        if span and not 0 < len(levels) <= _LEVELS_SHOWN:
            return f"{span[0]:.6g} to {span[1]:.6g} {self.unit}".strip()
        named = [
            f"{level}\N{NO-BREAK SPACE}({count:,})" for level, count in zip(levels, self.spread.counts, strict=True)
        ]
        more = f" and {len(named) - _LEVELS_SHOWN} more" if len(named) > _LEVELS_SHOWN else ""
        return ", ".join(named[:_LEVELS_SHOWN]) + more

    @property
    def bars(self) -> str:
        """Its distribution as an SVG path. A bar that holds anybody is high enough to be seen."""
        counts = self.spread.counts if self.spread else ()
        step, highest = min(_WIDTH // max(len(counts), 1), _WIDEST_BAR), max(counts, default=1)
        width = step - 1 if step < _WIDEST_BAR / 2 else step - 3
        return "".join(
            f"M{place * step} {_HEIGHT}v-{max(round(_HEIGHT * count / highest), 2)}h{width}V{_HEIGHT}z"
            for place, count in enumerate(counts)
            if count
        )


def rows_of(reading: Reading, choices: Choices) -> list[Row]:
    """Return a row for each column, in the tables' order."""
    if reading.found is None:
        return []
    purposes = choices.purposes()
    # "It is not ticked" says less than the reason for which a column was not ticked in the first place.
    first = (reading.unvouched or reading.found).columns
    advice = {name: (role, why) for name, role, why in first[["column", "role", "reason"]].itertuples(index=False)}
    rows = []
    for found in reading.found.columns.astype({"unit": object}).fillna({"unit": ""}).itertuples(index=False):
        name, role, spread = str(found.column), str(found.role), reading.found.distributions.get(str(found.column))
        advised_role, why = advice.get(name, ("", ""))
        if name in purposes and role == "clinical":
            role, advised_role, why = "left out", "left out", _UNSETTLED
        if name == choices.outcome and role != "outcome":
            role, advised_role, why = "outcome", "outcome", _UNSETTLED
        usable = spread is not None and spread.holds not in _NEVER_PREDICTORS and name not in purposes
        free = role == "clinical" or (role == "left out" and usable)
        rows.append(Row(name, role, why if advised_role == role else str(found.reason), str(found.unit), spread, free))
    return rows


def absentees(reading: Reading) -> dict[str, list[str]]:
    """Group the patients who are left out by the reason, with any ID that another table spells almost alike."""
    groups: dict[str, list[str]] = {}
    for case, reason in (reading.found.left_out if reading.found else {}).items():
        why, _, alike = reason.partition(", which has ")
        why = {f"not in {FEATURES}": "no measured scan", f"not in {MANIFEST}": "no scan"}.get(why, why)
        why = why.replace("not in ", "no row in ", 1) if why.startswith("not in ") else why
        groups.setdefault(why[:1].upper() + why[1:], []).append(f"{case} (there it is {alike})" if alike else case)
    return groups
