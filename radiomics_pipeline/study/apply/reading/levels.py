"""New patients' categories, read as the levels that a saved model knows."""

import re
from collections.abc import Collection, Sequence

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, level_position, level_ranks, missing_levels
from radiomics_pipeline.tables.cells.values import exact_number
from radiomics_pipeline.tables.headers.names import spelling_key

# A stage and its last subdivision, as in T4|b, III|B, N1|mi or IA|2.
_SUBSTAGE = re.compile(r"(.*[\divx])(?:[a-d]|mi)([期级型]?)|(.*[\divx][a-d])\d([期级型]?)")
_STAGE_HEADER = re.compile(r"(?:y?[cp])?[tnm]|.*(?:stage|分期).*")


def broader_stage(cell: str, item: Input) -> str | None:
    """Return the stage that the model knows and that this substage is part of, or None if there is none.

    >>> stages = Input(name="cT", kind="ordered", levels=("T3", "T4"))
    >>> [broader_stage(cell, stages) for cell in ("cT4b", "4a", "pT4b", "T2a")]
    ['T4', 'T4', None, None]
    """
    key = level_key(cell)
    while match := _SUBSTAGE.fullmatch(key):
        key = "".join(filter(None, match.groups()))
        if (stage := _known_stage(key, item)) is not None:
            return stage
    return None


def _known_stage(key: str, item: Input) -> str | None:
    if not item.levels:
        # Stages that were typed as 1 to 4 may have been learned as a number.
        staged = _STAGE_HEADER.fullmatch(spelling_key(item.name)) and item.high is not None and item.high <= 4
        return key if staged and key in list("01234") else None
    if level_ranks([level_key(level) for level in item.levels]) is None:
        return None
    spellings = [key, *(f"{letter}{key}" for letter in "tnm" if key[0].isdigit())]
    found = (level_position(spelling, item.levels) for spelling in spellings)
    return next((item.levels[at] for at in found if at is not None), None)


def judge_levels(cells: Collection[str], item: Input) -> tuple[dict[str, str], dict[str, str]]:
    """Return two findings by cell: the level that it is read as ("" if it is missing), or else what is wrong."""
    read, faults = {}, {}
    keys = {level_key(cell) for cell in cells}
    for cell in cells:
        key = level_key(cell)
        unknown = key in missing_levels({key, *map(level_key, item.levels)}) or exact_number(cell) in item.codes
        if unknown and key == "-" and (no := level_position(cell, item.levels)) is not None:
            # A dash is a result in a column of + and -, and a gap in a column of words.
            signs, words = "+" in keys, bool(keys & (YES | NO) - {"+", "-"})
            if signs == words:
                faults[cell] = f"may mean {item.levels[no]} or unknown. Write {item.levels[no]}, or empty the cell."
            else:
                read[cell] = item.levels[no] if signs else ""
        elif unknown and cell not in item.levels:
            read[cell] = ""
        elif (position := level_position(cell, item.levels)) is not None:
            read[cell] = item.levels[position]
        elif stage := broader_stage(cell, item):
            read[cell] = stage
        else:
            faults[cell] = _unknown_level(cell, item)
    return read, faults


def _unknown_level(cell: str, item: Input) -> str:
    whole = Input(name=item.name, kind="ordered", levels=(cell,))
    if parts := [level for level in item.levels if broader_stage(level, whole)]:
        return f"does not say which substage it is, and the model knows {listed(parts)}. Give the substage."
    return (
        f"is a category that the model never saw. Use one of {', '.join(item.levels)}, or leave the cell empty. "
        "If it means unknown, name it with --missing."
    )


def is_shifted(cells: Collection[str], levels: Sequence[str]) -> bool:
    """Tell whether numbered categories count from another start, as 0/1 beside 1/2. Then the known ones are wrong."""
    known = {exact_number(level) for level in levels}
    found = {number for cell in cells if (number := exact_number(cell)) is not None}
    if None in known or len(found) < 2 or found <= known:
        return False
    return any({number + step for number in found} <= known for step in (-1, 1))
