"""What the features do not tell of each outline: its slices, their spacing, and the contrast phase."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import Preview
from radiomics_pipeline.tables.headers.phases import (
    ENHANCED,
    sole_phase,
    spelt_out_phase,
    split_enhanced,
    split_phase,
    without_lookalikes,
)

COLUMNS = ["ID", "region", "slices", "slice_spacing", "phase"]
_NEAR_PARTS, _FAR_PARTS = 2, 4  # of a path, counted from its end
_ABDOMEN_AND_PELVIS = re.compile(r"(?<![a-z])(?:ce)?ct[ _-]?ap(?![a-z])", re.IGNORECASE)
_LETTERS_THEN_NUMBER = re.compile(r"[A-Za-z]{2}[ _.-]\d+")  # as in the IDs AP-01 and NC_007
_ONLY_A_PHASE = re.compile(r"arterial|venous|unenhanced|contrast|phase|期|平扫", re.IGNORECASE)


def outline_table(previews: Mapping[tuple[str, str], Preview], phases: Mapping[tuple[str, str], str]) -> pd.DataFrame:
    """A row for each patient and region, as text. The phase is empty where nothing names one."""
    rows = [
        [case, region, str(seen.slice_count), f"{max(seen.spacing):g}", phases.get((case, region), "")]
        for (case, region), seen in previews.items()
        if seen.tumour
    ]
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")


def stated_phase(entry: Entry, description: str | None) -> str:
    """The phase that the series' description names, or else the scan's path, the mask's or the region, or "".

    It is `ENHANCED` if they say only that contrast was given.
    """
    description = _ABDOMEN_AND_PELVIS.sub("", description or "")
    scan, mask = _telling_parts(entry.image, entry.id), _telling_parts(entry.mask, entry.id)
    region = sole_phase(without_lookalikes(entry.region))
    stated = [spelt_out_phase(description), _nearest_phase(scan), _nearest_phase(mask), region]
    if phase := next(filter(None, stated), ""):
        return phase
    # A folder for a whole study of enhanced CT may well hold plain scans too.
    return ENHANCED if any(split_enhanced(name)[0] for name in [description, *scan[:1], entry.region]) else ""


def _telling_parts(path: Path | None, case: str) -> list[str]:
    """A path's last names, from its end. Far from the scan, a word such as "art" or "native" means other things."""
    if path is None:
        return []
    path, home = Path(os.path.normpath(path)), Path(os.path.expanduser("~"))  # noqa: PTH111
    names = (path.relative_to(home) if path.is_relative_to(home) else path).parts[::-1]
    code = match[0] if (match := _LETTERS_THEN_NUMBER.match(case)) else ""
    parts = [without_lookalikes(name.replace(code, "")) for name in names]
    far = [part for part in parts[_NEAR_PARTS:_FAR_PARTS] if _ONLY_A_PHASE.search(part) or not split_phase(part)[1]]
    return [_ABDOMEN_AND_PELVIS.sub("", part) for part in (*parts[:_NEAR_PARTS], *far)]


def _nearest_phase(parts: list[str]) -> str:
    return next((sole_phase(part) for part in parts if split_phase(part)[0]), "")
