"""A page's fields: what was typed into them, and which one an error belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from radiomics_pipeline.commands.options.registry import OPTIONS

_FLAG = re.compile(r"(?<![\w/\\-])--([a-z]+(?:-[a-z]+)*)(?![\w-])(?: (?:NAME|COLUMN|VALUE|FILE|DIR|FOLDER|N)\b)?")
_OPTION_NAMES = {name for options in OPTIONS.values() for name in options.model_fields}
# For options whose own name would mean little, on a page that has no field for them.
_LABELS = {
    "id": "ID column",
    "label": "Structure",
    "params": "Features",
    "positive": "Event",
    "negative": "No event",
    "missing": "Codes for unknown",
    "jobs": "Workers",
    "time": "Follow-up time",
}


def reworded(message: str, labels: Mapping[str, str] | None = None) -> str:
    """A command's message, with each flag replaced by the label of its field.

    >>> reworded("Name the event with --positive VALUE.", {"positive": "The event"})
    'Name the event with “The event”.'
    """
    known = {**_LABELS, **(labels or {})}

    def label(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"“{known.get(name, name.replace('_', ' ').capitalize())}”" if name in _OPTION_NAMES else flag[0]

    return _FLAG.sub(label, message)


@dataclass
class Form:
    """What a page's components know of the last attempt. They fill in `labels` as they are drawn."""

    message: str = ""
    option: str | None = None
    typed: dict[str, list[str]] = field(default_factory=dict)
    notice: str = ""
    labels: dict[str, str] = field(default_factory=dict)

    def error(self, name: str, label: str) -> str:
        """Note that the page has this field, and return the message if it belongs there."""
        self.labels[name] = label
        return reworded(self.message, self.labels) if name == self.option else ""

    @property
    def unplaced(self) -> str:
        """The message, if no field of the page takes it."""
        return "" if self.option in self.labels else reworded(self.message, self.labels)

    def value(self, name: str, saved: Any = "") -> str:
        """What was typed into a field before the error, or else its saved value."""
        if self.typed.get(name):
            return self.typed[name][-1]
        return "" if saved is None else str(saved)

    def ticked(self, name: str, value: str, saved: bool) -> bool:
        """Whether a box was ticked before the error, or else whether it is in the saved choices."""
        return value in self.typed[name] if name in self.typed else bool(saved)
