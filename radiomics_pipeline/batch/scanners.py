"""The scanners and settings behind a cohort's scans."""

from collections.abc import Mapping

import pandas as pd

from radiomics_pipeline.batch.measure.measurement import Preview

# The fields of segmentation_io's Scanner, which a study from tables has no other reason to import.
FACTS = ["maker", "model", "kvp", "kernel", "slice_thickness"]
COLUMNS = ["ID", "region", *FACTS]


def scanner_table(previews: Mapping[tuple[str, str], Preview]) -> pd.DataFrame:
    """A row for each patient and region, as text. There is none at all if no file states any of the facts."""
    rows = [
        [case, region, *(_as_text(preview.scanner.get(fact)) for fact in FACTS)]
        for (case, region), preview in previews.items()
        if preview.tumour
    ]
    return pd.DataFrame(rows if any(any(row[2:]) for row in rows) else [], columns=COLUMNS, dtype="str")


def _as_text(value: str | float | None) -> str:
    return value if isinstance(value, str) else "" if value is None else f"{value:g}"
