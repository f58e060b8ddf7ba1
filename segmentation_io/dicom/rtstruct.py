"""DICOM RT Structure Set: contours in patient coordinates."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom.files import items, number, numbers, text
from segmentation_io.grid import Vector
from segmentation_io.labels import Segment, choose_segment
from segmentation_io.planes import place_contours
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan
from segmentation_io.volume import Region


@dataclass(frozen=True)
class StructureSet:
    dataset: Dataset

    @property
    def provenance(self) -> Provenance:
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

    def region(self, label: int | str | None, scan: Scan) -> tuple[Region, list[str]]:
        if "ROIContourSequence" not in self.dataset:
            raise EOFError
        rois = self.dataset.StructureSetROISequence
        segments = [Segment(int(roi.ROINumber), str(roi.get("ROIName") or "")) for roi in rois]
        chosen, contours = choose_segment(segments, label, self._contours)
        Provenance.of("", [self._frames[chosen.number]], [], []).require_match(scan.provenance)
        region, notes = place_contours(contours, scan)
        if lines := sum(text(item, "ContourGeometricType").startswith("OPEN") for item in self._items(chosen)):
            notes = [*notes, f"Open contours of the structure enclose nothing, and were passed over: {lines}."]
        return region, notes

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
