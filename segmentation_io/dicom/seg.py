"""DICOM Segmentation: binary, fractional and label map."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from segmentation_io.dicom import files
from segmentation_io.dicom.files import group, items, number, text
from segmentation_io.dicom.pixels import decode
from segmentation_io.errors import ScanError
from segmentation_io.grid import MAX_AXIS_VOXELS
from segmentation_io.labels import Segment, choose_segment
from segmentation_io.masks import tight_region
from segmentation_io.planes import Picture, place_pictures
from segmentation_io.provenance import Provenance
from segmentation_io.scan import Scan
from segmentation_io.volume import Region


@dataclass(frozen=True)
class Segmentation:
    dataset: Dataset

    @property
    def provenance(self) -> Provenance:
        dataset = self.dataset
        sources = items(dataset, "PerFrameFunctionalGroupsSequence", "DerivationImageSequence", "SourceImageSequence")
        sources = sources or items(dataset, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
        return Provenance.of(
            text(dataset, "PatientID"),
            [text(dataset, "FrameOfReferenceUID")],
            [text(series, "SeriesInstanceUID") for series in items(dataset, "ReferencedSeriesSequence")],
            [text(source, "ReferencedSOPInstanceUID") for source in sources],
        )

    def region(self, label: int | str | None, scan: Scan) -> tuple[Region, list[str]]:
        dataset = self.dataset
        if max(dataset.Rows, dataset.Columns) > MAX_AXIS_VOXELS:
            raise ScanError(f"claims frames of over {MAX_AXIS_VOXELS:,} pixels a side. Export it again.")
        frames = files.frame_groups(dataset)
        if len(frames) != number(dataset, "NumberOfFrames", 1):
            raise ValueError
        background = (0, dataset.get("PixelPaddingValue")) if self._kind == "LABELMAP" else ()
        segments = [
            Segment(item.SegmentNumber, str(item.get("SegmentLabel") or ""))
            for item in dataset.SegmentSequence
            if item.SegmentNumber not in background
        ]
        _, pictures = choose_segment(segments, label, lambda segment: self._pictures(frames, segment.number))
        measures = group(dataset, frames[0], "PixelMeasuresSequence")
        region, notes = place_pictures(
            pictures,
            scan,
            spacing=abs(number(measures, "SpacingBetweenSlices", 0)),
            thickness=number(measures, "SliceThickness", 0),
            drawn_on_scan=self.provenance.cites(scan.provenance),
        )
        return region, notes + ["The fractional mask was cut at one half."] * (self._kind == "FRACTIONAL")

    @property
    def _kind(self) -> str:
        return text(self.dataset, "SegmentationType")

    def _pictures(self, frames: list[list[Dataset]], segment: int) -> list[Picture]:
        dataset, pictures = self.dataset, []
        for index, groups in enumerate(frames):
            if self._kind == "LABELMAP":
                inside = decode(dataset, index) == segment
            elif group(dataset, groups, "SegmentIdentificationSequence").ReferencedSegmentNumber == segment:
                full = dataset.MaximumFractionalValue if self._kind == "FRACTIONAL" else 1
                inside = decode(dataset, index) >= full / 2
            else:
                continue
            if drawn := tight_region(inside[None], (0, 0, 0)):
                position, steps = files.frame_place(dataset, groups)
                pictures.append(Picture(drawn.inside[0], position + np.array(drawn.start[1:]) @ steps, steps))
        return pictures
