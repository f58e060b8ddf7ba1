"""DICOM RT Structure Set: contours in patient coordinates."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom.files import items, number, numbers, text
from segmentation_io.dicom.references import CitedSlices
from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import Vector
from segmentation_io.labels import Segment, choose_segment
from segmentation_io.masks.planes import SAME_PLANE_MM, place_contours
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
        if lines := [numbers(item, "ContourData").reshape(-1, 3) for item in self._items(chosen) if _is_open(item)]:
            _require_mere_strokes(lines, contours, scan)
            notes = [*notes, f"Open contours of the structure enclose nothing, and were passed over: {len(lines)}."]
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
            if kind.startswith(("CLOSED", "OPEN")) and not _is_open(item) and len(points) > 2:
                contours[index if kind.endswith("XOR") else points.tobytes()] = points
        return list(contours.values())


def _is_open(item: Dataset) -> bool:
    """A planar line that ends where it began is closed, whatever it is called."""
    kind = text(item, "ContourGeometricType")
    if kind != "OPEN_PLANAR":
        return kind.startswith("OPEN")
    points = numbers(item, "ContourData").reshape(-1, 3)
    return len(points) < 4 or bool(np.linalg.norm(points[0] - points[-1]) > SAME_PLANE_MM)


def _require_mere_strokes(lines: list[Vector], closed: list[Vector], scan: Scan) -> None:
    """A bent line on a slice without a closed contour is that slice's outline, left unfinished."""
    across = np.linalg.inv(scan.grid.steps)[:, 0]
    drawn = np.array([points.mean(axis=0) @ across for points in closed])
    bent = [points @ across for points in lines if len(points) > 2]
    if count := sum(np.ptp(heights) < 0.5 and np.abs(drawn - heights.mean()).min() >= 0.5 for heights in bent):
        raise ScanError(
            f"has open contours on slices without a closed one ({count}), so part of the outline would be lost. "
            "Close or delete them, and export it again."
        )
