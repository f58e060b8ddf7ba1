"""DICOM RT Structure Set: contours in patient coordinates."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom.files import items, numbers, text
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
        return place_contours(contours, scan)

    def _contours(self, segment: Segment) -> list[Vector]:
        """The closed contours. One that is listed twice counts once, or it would erase itself."""
        contours = {}
        for roi in self.dataset.ROIContourSequence:
            if int(roi.ReferencedROINumber) != segment.number:
                continue
            for index, item in enumerate(items(roi, "ContourSequence")):
                kind = text(item, "ContourGeometricType")
                points = numbers(item, "ContourData").reshape(-1, 3)
                if not np.isfinite(points).all():
                    raise ValueError
                if kind.startswith("CLOSED") and len(points) > 2:
                    contours[index if kind.endswith("XOR") else points.tobytes()] = points
        return list(contours.values())
