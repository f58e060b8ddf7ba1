"""Tables that open safely in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from radiomics_pipeline.files import replacing

# A spreadsheet would run these; a signed number, or a lone run of signs such as "++", is harmless.
_FORMULA = re.compile(r"\s*(?![+-]+$|[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$)[=+\-@]")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write at full precision. Text that would run as a formula gains a leading apostrophe."""
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(_as_plain_text)
    with replacing(path) as scratch:
        safe.rename(columns=_as_plain_text).to_csv(scratch, index=False, lineterminator="\n")


def _as_plain_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
