"""The patients whom the user excludes, each with a reason."""

from collections.abc import Mapping

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, listed
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.cells.table import ID
from radiomics_pipeline.tables.headers.privacy import code_for
from radiomics_pipeline.tables.join.joined import Joined

REASON = "reason"
EXCLUDED = "Excluded: "  # how the flow's step for each reason begins
_IDS_SHOWN = 5


def read_exclusions(table: Table, joined: Joined, id_column: str | None = None) -> dict[str, str]:
    """Return the reason for each patient whom the table excludes, by their ID among the `joined` tables."""
    remedy = f"A table of exclusions has the columns {ID} and {REASON}."
    ids = (id_column and table.find(id_column)) or table.require(ID, remedy)
    reasons = table.require(REASON, remedy)
    known, excluded, unknown = set(joined.ids), dict[str, str](), []
    for row, (case, typed) in enumerate(zip(table.text(ids), table.text(reasons), strict=True)):
        reason = " ".join(typed.split())
        if not case or not reason:
            empty = reasons if case else ids
            raise InputError(f"{table.where(row, empty)} is empty. Give each excluded patient an ID and a reason.")
        if case not in known and code_for(case) in known:  # The patient's folder was called by this name.
            case = code_for(case)
        if case in known:
            if excluded.setdefault(case, reason) != reason:
                raise InputError(f'{table.where(row, ids)}: "{case}" is excluded for two reasons. Keep the chief one.')
        elif meant := [own[case] for own in joined.renamed if case in own]:
            raise InputError(f'{table.where(row, ids)}: "{case}" could be {listed(meant)}. Write the one you mean.')
        else:
            unknown.append(f'"{case}"')
    if unknown:
        raise InputError(
            f"{table.name} excludes {abridged(unknown, _IDS_SHOWN)}, but no table has such an ID. "
            "Write each ID exactly as the tables do, or remove its row."
        )
    return excluded


def exclusion_steps(excluded: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Group the exclusions into steps of the flow, the commonest first. Letter case makes no new reason."""
    alike: dict[str, dict[str, str]] = {}
    for case, reason in sorted(excluded.items()):
        alike.setdefault(reason.casefold(), {})[case] = reason
    groups = sorted(alike.values(), key=len, reverse=True)
    return {EXCLUDED + min(group.values()): group for group in groups}
