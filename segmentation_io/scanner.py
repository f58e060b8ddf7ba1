"""How a scan was acquired, as far as its file says. Nothing here identifies a patient."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scanner:
    """The maker, model, tube voltage in kV, kernel and slice thickness. What is not stated is None."""

    maker: str | None = None
    model: str | None = None
    kvp: float | None = None
    kernel: str | None = None
    slice_thickness: float | None = None  # mm, as stated; it may differ from the slices' spacing
