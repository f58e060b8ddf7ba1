"""DICOM RT Structure Set: contours in patient coordinates."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom.files import items, number, numbers, text
from segmentation_io.dicom.references import CitedSlices
from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Vector
from segmentation_io.labels import Segment, choose_segment
from segmentation_io.masks.planes import place_contours
from segmentation_io.provenance import OTHER_FRAME, Provenance
from segmentation_io.scan import Scan
from segmentation_io.volume import Region


@dataclass(frozen=True)
class StructureSet:
    """An RTSTRUCT's named structures, each a set of contours in mm."""

    dataset: Dataset

    @property
    def provenance(self) -> Provenance:
        """The patient, frames of reference, series and slices that the mask says it was drawn on."""
        frames = items(self.dataset, "ReferencedFrameOfReferenceSequence")
        series = [
            one for frame in frames for one in items(frame, "RTReferencedStudySequence", "RTReferencedSeriesSequence")
        ]
        images = [image for one in series for image in items(one, "ContourImageSequence")]
        images = images or items(self.dataset, "ROIContourSequence", "ContourSequence", "ContourImageSequence")
        return Provenance.of(
            text(self.dataset, "PatientID"),
            [text(frame, "FrameOfReferenceUID") for frame in frames] + list(self._frames.values()),
            [text(one, "SeriesInstanceUID") for one in series],
            [text(image, "ReferencedSOPInstanceUID") for image in images],
        )

    @property
    def _frames(self) -> dict[int, str]:
        rois = items(self.dataset, "StructureSetROISequence")
        return {int(roi.ROINumber): text(roi, "ReferencedFrameOfReferenceUID") for roi in rois}

    @property
    def segments(self) -> list[Segment]:
        """The structures that the file lists, drawn or not."""
        rois = self.dataset.StructureSetROISequence
        return [Segment(int(roi.ROINumber), str(roi.get("ROIName") or "")) for roi in rois]

    def region(self, segments: list[Segment], label: int | str | None, scan: Scan) -> tuple[Segment, Region, list[str]]:
        """The chosen one of `segments`, its region on the scan's grid, and notes on what that took."""
        if "ROIContourSequence" not in self.dataset:
            raise EOFError
        chosen, contours = choose_segment(segments, label, self._contours)
        self._require_frame(chosen, scan)
        xor = any(text(item, "ContourGeometricType").endswith("XOR") for item in self._items(chosen))
        region, notes = place_contours(contours, scan, xor=xor)
        if lines := sum(text(item, "ContourGeometricType").startswith("OPEN") for item in self._items(chosen)):
            notes = [*notes, f"Open contours of the structure enclose nothing, and were passed over: {lines}."]
        return chosen, region, notes

    def _require_frame(self, segment: Segment, scan: Scan) -> None:
        """A file may hold structures of several scans, so what counts is the slices that this one cites."""
        frame = self._frames[segment.number]
        if not Provenance.of("", [frame], [], []).has_other_frame(scan.provenance):
            return
        cited, references = CitedSlices(scan), []
        for item in self._items(segment):
            if len(points := numbers(item, "ContourData")):
                references += (own := items(item, "ContourImageSequence"))
                cited.require_on(own, points[:3])
        for holder in items(self.dataset, "ReferencedFrameOfReferenceSequence"):
            if text(holder, "FrameOfReferenceUID") == frame:
                path = "RTReferencedStudySequence", "RTReferencedSeriesSequence", "ContourImageSequence"
                references += items(holder, *path)
        if not cited.find(references):
            raise ScanError(OTHER_FRAME)

    def _items(self, segment: Segment) -> list[Dataset]:
        own = [roi for roi in self.dataset.ROIContourSequence if int(roi.ReferencedROINumber) == segment.number]
        return [item for roi in own for item in items(roi, "ContourSequence")]

    def _contours(self, segment: Segment) -> list[Vector]:
        """The closed contours. One that is listed twice counts once, or it would erase itself."""
        contours = {}
        for index, item in enumerate(self._items(segment)):
            kind = text(item, "ContourGeometricType")
            points = numbers(item, "ContourData").reshape(-1, 3)
            lost = not len(points) and number(item, "NumberOfContourPoints", 0) > 0
            if lost or not np.isfinite(points).all():
                raise ValueError
            if kind.startswith("CLOSED") and len(points) > 2:
                contours[index if kind.endswith("XOR") else points.tobytes()] = points
        return list(contours.values())
