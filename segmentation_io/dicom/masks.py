"""A DICOM file as a mask."""

from dataclasses import replace
from pathlib import Path

from pydicom.dataelem import RawDataElement

from segmentation_io.anonymity import without_identity
from segmentation_io.dicom import files
from segmentation_io.dicom.rtstruct import StructureSet
from segmentation_io.dicom.seg import Segmentation
from segmentation_io.errors import ScanError
from segmentation_io.masks.labelled import MaskSource
from segmentation_io.scan import Scan
from segmentation_io.volume import Region

UNDEFINED_LENGTH = 0xFFFFFFFF


class DicomMask:
    """A SEG or RTSTRUCT file, which can give any one of its structures as a region."""

    def __init__(self, path: Path) -> None:
        with files.refusing_damage():
            dataset = files.read_whole(path)
            if files.role(dataset) != "dicom-mask":
                raise ScanError(
                    "is a DICOM file but neither a SEG nor an RTSTRUCT. Check whether Image and Mask are swapped."
                )
            last = dataset.get_item(max(dataset.keys()))
            if isinstance(last, RawDataElement) and len(last.value or b"") < last.length < UNDEFINED_LENGTH:
                raise EOFError  # pydicom would hand over the contours that precede the cut
            self._content = Segmentation(dataset) if files.modality(dataset) == "SEG" else StructureSet(dataset)
            self.provenance = self._content.provenance
            identity = " ".join(files.words(dataset, keyword) for keyword in ("PatientName", "PatientID"))
            self.segments = [
                replace(one, censored=without_identity(one.name, identity)) for one in self._content.segments
            ]

    def region(self, source: MaskSource, scan: Scan) -> tuple[Region, list[str]]:
        """The named region on the scan's grid, and notes on what that took. A voxel value chooses no structure."""
        self.provenance.require_match(scan.provenance)
        with files.refusing_damage():
            chosen, region, notes = self._content.region(self.segments, source.label, scan)
        if self.provenance.series and scan.provenance.series and not self.provenance.cites(scan.provenance):
            notes.append("The mask was drawn on another series, and was placed by its position.")
        return replace(region, name=chosen.shown or f"segment {chosen.number}"), notes
