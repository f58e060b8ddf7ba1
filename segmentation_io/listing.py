"""The CT series and phases of a DICOM folder, for callers that choose among them."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from segmentation_io.errors import ScanError
from segmentation_io.formats.opening import files_under, is_dicom
from segmentation_io.provenance import Provenance


@dataclass(frozen=True)
class SeriesListing:
    """One CT series or phase of a folder."""

    name: str  # what `read_case` takes as `series`, and the manifest in its Series column
    description: str  # without the patient's name, ID or dates; it may be empty
    slices: int
    provenance: Provenance = field(default_factory=Provenance, repr=False)
    other_instances: frozenset[str] = field(default=frozenset(), repr=False)  # of the folder's other series and phases

    def is_cited_by(self, mask: str | os.PathLike[str]) -> bool:
        """Whether a SEG or RTSTRUCT file refers to this series or phase. Any other file refers to none."""
        from segmentation_io.dicom.masks import DicomMask

        try:
            cited = DicomMask(Path(mask)).provenance
        except ScanError:
            return False
        # Phases can share a series UID, so the slices that a mask cites say more than the series does.
        if cited.instances & self.provenance.instances:
            return True
        return bool(cited.series & self.provenance.series) and not cited.instances & self.other_instances


def series_in(path: str | os.PathLike[str]) -> list[SeriesListing]:
    """The CT series and phases in a folder or a multi-frame file, by series number.

    Scouts, reports, masks and other modalities are passed over, so the list may be empty. So are spectral maps and
    projections, if there is a scan in Hounsfield units beside them.
    """
    paths = files_under(Path(path))
    if not any(map(is_dicom, paths)):
        return []
    from segmentation_io.dicom.choice import candidates_among, provenance
    from segmentation_io.dicom.phases import stacks
    from segmentation_io.dicom.slices import find_slices

    found = [(one, provenance(one.slices)) for one in candidates_among(stacks(find_slices(paths)[0]))]
    instances = frozenset[str]().union(*(links.instances for _, links in found))
    scans = [(one, links) for one, links in found if one.slices[0].modality == "CT"]
    scans = [(one, links) for one, links in scans if not one.slices[0].not_hounsfield] or scans
    return [
        SeriesListing(one.name, one.description, len(one.slices), links, instances - links.instances)
        for one, links in scans
    ]
