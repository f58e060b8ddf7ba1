"""Whose scan a DICOM file is, or was drawn on. These values are compared and never shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from segmentation_io.errors import ScanError

OTHER_FRAME = (
    "is in another frame of reference than the scan, so its coordinates do not apply. "
    "Give the scan that it was drawn on."
)


@dataclass(frozen=True)
class Provenance:
    """A patient ID with the UIDs of frames of reference, series and slices."""

    patient: str = field(default="", repr=False)
    frames: frozenset[str] = field(default=frozenset(), repr=False)
    series: frozenset[str] = field(default=frozenset(), repr=False)
    instances: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(cls, patient: str, frames: Iterable[str], series: Iterable[str], instances: Iterable[str]) -> Provenance:
        """Empty values, as anonymisers leave them, neither match nor contradict anything."""
        return cls(patient.casefold(), *(frozenset(filter(None, uids)) for uids in (frames, series, instances)))

    def cites(self, scan: Provenance) -> bool:
        """Whether this mask names the scan's series or any of its slices."""
        return bool(self.instances & scan.instances or self.series & scan.series)

    def has_other_frame(self, scan: Provenance) -> bool:
        """Whether both state their frames of reference, and share none."""
        return bool(self.frames and scan.frames and not self.frames & scan.frames)

    def require_match(self, scan: Provenance) -> None:
        """Refuse a mask of another patient, or of another frame of reference unless it cites the scan's slices."""
        if self.patient and scan.patient and self.patient != scan.patient:
            raise ScanError(
                "belongs to another patient than the scan: their patient IDs differ. Check the pairing, and that "
                "both were anonymised together."
            )
        # Some libraries give every mask that they write a new frame of reference.
        if self.has_other_frame(scan) and not self.instances & scan.instances:
            raise ScanError(OTHER_FRAME)
