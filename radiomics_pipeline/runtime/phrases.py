"""Lists and counts within a sentence."""

from collections.abc import Iterable


def counted(count: object, noun: str) -> str:
    """As in "1 patient" or "1,200 patients"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = names
    return " and ".join(filter(None, [", ".join(first), last]))


def abridged(names: Iterable[str], most: int) -> str:
    """As in "a, b, c", or with too many, "a, b and 7 more"."""
    shown = list(names)
    if len(shown) <= most:
        return ", ".join(shown)
    return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
