"""DICOM Segmentation: binary, fractional and label map."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom import files
from segmentation_io.dicom.files import group, items, number, text
from segmentation_io.dicom.references import CitedSlices, true_steps
from segmentation_io.dicom.seg_frames import frame_pixels
from segmentation_io.errors import ScanError
from segmentation_io.geometry.grid import MAX_AXIS_VOXELS, Vector
from segmentation_io.labels import Segment, choose_segment
from segmentation_io.masks.planes import Picture, place_pictures
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan
from segmentation_io.volume import Region, tight_region

GEOMETRY = {
    "PlanePositionSequence": "ImagePositionPatient",
    "PlaneOrientationSequence": "ImageOrientationPatient",
    "PixelMeasuresSequence": "PixelSpacing",
}


@dataclass(frozen=True)
class Segmentation:
    """A SEG's named segments, each a set of frames."""

    dataset: Dataset

    @property
    def provenance(self) -> Provenance:
        """The patient, frames of reference, series and slices that the mask says it was drawn on."""
        dataset = self.dataset
        sources = items(dataset, "PerFrameFunctionalGroupsSequence", "DerivationImageSequence", "SourceImageSequence")
        sources = sources or items(dataset, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
        return Provenance.of(
            text(dataset, "PatientID"),
            [text(dataset, "FrameOfReferenceUID")],
            [text(series, "SeriesInstanceUID") for series in items(dataset, "ReferencedSeriesSequence")],
            [text(source, "ReferencedSOPInstanceUID") for source in sources],
        )

    @property
    def segments(self) -> list[Segment]:
        """The segments that the file lists, drawn or not."""
        background = (0, self.dataset.get("PixelPaddingValue")) if self._kind == "LABELMAP" else ()
        return [
            Segment(item.SegmentNumber, str(item.get("SegmentLabel") or ""))
            for item in self.dataset.SegmentSequence
            if item.SegmentNumber not in background
        ]

    def region(self, segments: list[Segment], label: int | str | None, scan: Scan) -> tuple[Segment, Region, list[str]]:
        """The chosen one of `segments`, its region on the scan's grid, and notes on what that took."""
        dataset = self.dataset
        if max(dataset.Rows, dataset.Columns) > MAX_AXIS_VOXELS:
            raise ScanError(f"claims frames of over {MAX_AXIS_VOXELS:,} pixels a side. Export it again.")
        frames = files.frame_groups(dataset)
        if len(frames) != number(dataset, "NumberOfFrames", 1):
            raise ValueError
        chosen, drawn = choose_segment(segments, label, lambda segment: self._drawn(frames, segment.number))
        provenance = self.provenance
        pictures, corrected = self._pictures(drawn, provenance, scan)
        measures = group(dataset, frames[0], "PixelMeasuresSequence")
        region, notes = place_pictures(
            pictures,
            scan,
            spacing=abs(number(measures, "SpacingBetweenSlices", 0)),
            thickness=number(measures, "SliceThickness", 0),
            drawn_on_scan=provenance.cites(scan.provenance),
        )
        if corrected:
            notes.append("The mask states its pixel spacing swapped or rounded; that of the scan was used.")
        if self._kind == "FRACTIONAL":
            notes.append("The fractional mask was cut at one half.")
        return chosen, region, notes

    @property
    def _kind(self) -> str:
        return text(self.dataset, "SegmentationType")

    def _drawn(self, frames: list[list[Dataset]], segment: int) -> list[tuple[list[Dataset], Region]]:
        """The functional groups and the pixels of each frame in which a segment is drawn."""
        dataset, found = self.dataset, []
        for index, groups in enumerate(frames):
            if self._kind == "LABELMAP":
                inside = frame_pixels(dataset, index) == segment
            elif group(dataset, groups, "SegmentIdentificationSequence").ReferencedSegmentNumber == segment:
                full = dataset.MaximumFractionalValue if self._kind == "FRACTIONAL" else 1
                inside = frame_pixels(dataset, index) >= full / 2
            else:
                continue
            if drawn := tight_region(inside[None], (0, 0, 0)):
                found.append((groups, drawn))
        return found

    def _pictures(
        self, drawn: list[tuple[list[Dataset], Region]], provenance: Provenance, scan: Scan
    ) -> tuple[list[Picture], bool]:
        """The frames in their places, and whether their pixel spacing had to be corrected."""
        dataset, cited, pictures = self.dataset, CitedSlices(scan), []
        shape, cites_scan = (dataset.Rows, dataset.Columns), provenance.cites(scan.provenance)
        settled: dict[bytes, Vector] = {}  # by the steps that frames state, which are nearly always the same
        for groups, pixels in drawn:
            if all(text(group(dataset, groups, holder), keyword) for holder, keyword in GEOMETRY.items()):
                position, stated = files.frame_place(dataset, groups)
            else:
                position, stated = cited.place(_sources(groups), shape)
            if provenance.has_other_frame(scan.provenance):
                cited.require_on(_sources(groups), position)
            if stated.tobytes() not in settled:
                settled[stated.tobytes()] = true_steps(position, stated, shape, scan, cites_scan=cites_scan)
            steps = settled[stated.tobytes()]
            pictures.append(Picture(pixels.inside[0], position + np.array(pixels.start[1:]) @ steps, steps))
        return pictures, any(stated != steps.tobytes() for stated, steps in settled.items())


def _sources(groups: list[Dataset]) -> list[Dataset]:
    """The references to the images that a frame was drawn on."""
    return [source for holder in groups for source in items(holder, "DerivationImageSequence", "SourceImageSequence")]
