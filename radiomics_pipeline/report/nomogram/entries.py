"""A patient's values as the sheet writes them: what the table said, and what the model took if that differs."""

import math
from contextlib import suppress

from radiomics_pipeline.predictor import Input
from radiomics_pipeline.study.apply.sheets import Entry
from radiomics_pipeline.tables.cells.categories import level_key

_LONGEST_CELLS = 60
# Six significant digits are printed, so a smaller difference would not show.
_SAME = 1e-6


def entry_text(item: Input, entry: Entry, unit: str, *, scored: bool) -> str:
    """Write an entry as "3.2 ng/mL", "<0.5, counted as 0.25 ng/mL" or "not done, filled in as 3.6 ng/mL".

    Nothing was filled in or counted for a patient who was not `scored`, so the table's own words stand alone.
    """
    # Words that were not read as a category could be anything, even a name, so they are not printed.
    words = any(letter.isalpha() for cell in entry.typed for letter in cell)
    typed = "" if words and (math.isnan(entry.given) or not item.levels) else " and ".join(entry.typed)
    if len(typed) > _LONGEST_CELLS:
        typed = f"{typed[:_LONGEST_CELLS]}…"
    if math.isnan(entry.given) and entry.typed and not scored:
        return f"“{typed}”" if typed else "no usable value"
    if math.isnan(entry.given):
        stated = "not measured" if item.radiomic else "not known" if item.levels else "not done"
        stated += f" (“{typed}”)" if typed else ""
    elif not typed or _says(typed, item, entry.given):
        stated = _value(item, entry.given, unit)
    else:
        stated = typed
    if not scored or (math.isnan(entry.used) and math.isnan(entry.given)):
        return stated
    if math.isnan(entry.used):
        return f"{stated}, not used"
    used = _value(item, entry.used, unit)
    if entry.filled:
        return f"{stated}, {'filled in as' if math.isnan(entry.given) else 'not used, filled in as'} {used}"
    return used if used == stated else f"{stated}, counted as {used}"


def _says(typed: str, item: Input, value: float) -> bool:
    """Whether the cell is the value itself, and not a limit, a synonym or one of several results."""
    if item.levels:
        return level_key(typed) == level_key(item.levels[int(value)])
    with suppress(ValueError):
        return math.isclose(float(typed), value, rel_tol=_SAME)
    return False


def _value(item: Input, value: float, unit: str) -> str:
    if item.levels:
        # The median of an ordered input can lie between two of its levels.
        below, above = item.levels[math.floor(value)], item.levels[math.ceil(value)]
        return below if below == above else f"between {below} and {above}"
    number = f"{value:z.{4 if item.radiomic else 6}g}".replace("-", "−")
    return f"{number} {unit}".rstrip()
