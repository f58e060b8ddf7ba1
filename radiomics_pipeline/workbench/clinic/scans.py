"""A patient's scans and masks, from the forms to a manifest's rows.

A region is plain data: its `name` and `image`, the `series` and `outlines` on offer, and, once settled, the `chosen`
mask, label, series and title.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_hexdigest

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.clinic.patients import Patient
from radiomics_pipeline.workbench.store import Study

if TYPE_CHECKING:
    from radiomics_pipeline.batch.measure.entry import Entry
    from radiomics_pipeline.recipe.protocol import Protocol

type Region = dict[str, Any]

# A clinic has no manifest to correct.
_MANIFEST_ADVICE = re.compile(r"(?<=\. )[^.]*(manifest|--label)[^.]*\.")


def offer(study: Study, protocol: Protocol, number: int, name: str, image: Path, mask: Path | None) -> Region:
    """List what a region's files hold. Where that leaves no choice, the region is settled."""
    from radiomics_pipeline.batch.correct.offering import masks_within, offered_outlines, offered_series

    within = mask or image
    masks = masks_within(within) if within.is_dir() else []
    masks = [study.allowed(one) for one in masks] or ([mask] if mask else [])
    if not masks:
        raise InputError("No RTSTRUCT or SEG lies with this scan. Choose the mask's file.", option=f"mask-{number}")
    with at_fault(f"image-{number}"):
        series = offered_series(image, masks)
    outlines = [
        {"mask": study.relative(one.mask), "label": one.label, "title": one.title} for one in offered_outlines(masks)
    ]
    region = {"name": name, "image": study.relative(image), "series": series, "outlines": outlines}
    if len(series) > 1 or len(outlines) > 1:
        return region
    with suppress(InputError):
        return settled(study, protocol, region, outlines[0] | {"label": ""}, "")
    # A lone structure that `predict` would not take unasked, such as BODY, is left for the person to choose.
    try:
        settled(study, protocol, region, outlines[0], "")
    except InputError as error:
        of_scan = str(error).lower().startswith(("the image", "the scan"))
        raise InputError(str(error), option=f"{'image' if of_scan else 'mask'}-{number}") from None
    return region


def settled(study: Study, protocol: Protocol, region: Region, outline: dict[str, str], series: str) -> Region:
    """The region with this outline and series, once they are known to be readable together."""
    from radiomics_pipeline.batch.quality.viewing import ViewedScan

    region = region | {"chosen": outline | {"series": series}}
    try:
        ViewedScan(entry_of(study, "", region), protocol).near()
    except InputError as error:
        message = _MANIFEST_ADVICE.sub("Choose another.", str(error))
        raise InputError(message[0].upper() + message[1:]) from None
    return region


def entry_of(study: Study, case: str, region: Region) -> Entry:
    """A settled region as a manifest's row."""
    from radiomics_pipeline.batch.measure.entry import Entry

    chosen = region["chosen"]
    image, mask = study.folder / region["image"], study.folder / chosen["mask"]
    return Entry(case, image, mask, chosen["label"] or None, chosen["series"] or None, region=region["name"])


def files_version(study: Study, patient: Patient) -> str:
    """A text that changes with any file of the scans or masks, as when the next export goes to the same folder."""
    from segmentation_io import ScanError, source_files

    paths = {region["image"] for region in patient.regions}
    paths |= {outline["mask"] for region in patient.regions for outline in region["outlines"]}
    try:
        states = [file.stat() for path in sorted(paths) for file in source_files(study.folder / path)]
    except ScanError, OSError:
        return "absent"
    return xxh3_64_hexdigest(repr([(state.st_size, state.st_mtime_ns) for state in states]).encode())
