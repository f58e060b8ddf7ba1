"""Whether a slice's header says that its values are something other than Hounsfield units."""

import re
from functools import lru_cache

from pydicom import Dataset

from segmentation_io.dicom import files
from segmentation_io.dicom.files import group, text

# The rescale types of maps derived from CT: DICOM's own terms, and any concentration, share or atomic number.
OTHER_UNITS = re.compile(r"OD|EDW?|HU_MOD|PCT|.*(?:g ?/|mg|%|eff).*", re.IGNORECASE)
# Words of an image type: DICOM's own terms, then vendors'. Monoenergetic (VMI, MONO) and virtual non-contrast
# (MAT_REMOVED, VNC) images are in Hounsfield units.
DERIVED_IMAGES = {
    "a map of a material, such as iodine": (
        r"MAT (SPECIFIC|FRACTIONAL|VALUE BASED|MODIFIED)|GSI MD|MATERIAL DENSITY|IMD|URIC ACID"
        r"|IOD(INE)?(?! (REMOV|SUPPRESS))"
    ),
    "a map of effective atomic number": r"EFF(ECTIVE)? ?(ATOMIC NUM(BER)?|Z)|Z ?EFF(ECTIVE)?",
    "a map of electron density": r"ELECTRON ?DENSITY|RHO|SPR",
    "a projection through a slab, such as a MIP": r"MIP|(MIN|MAX) ?IP|MAXIMUM|MINIMUM|PJN|VRT",
    "a subtraction of two scans": r"SUB(TRACT(ION|ED)?)?",
}
HOUNSFIELD_CODES = ("[hnsf'U]", "hnsf'U", "HU", "")


def image_type(header: Dataset, groups: list[Dataset]) -> str:
    """A frame's own type, or else the file's."""
    return text(group(header, groups, "CTImageFrameTypeSequence"), "FrameType") or text(header, "ImageType")


def not_hounsfield(header: Dataset, groups: list[Dataset], rescale: Dataset, kind: str) -> str | None:
    """Why a frame of image type `kind` cannot be in Hounsfield units, if it cannot."""
    if (modality := files.modality(header)) != "CT":
        return f"is {'an MR' if modality == 'MR' else 'a PET'} scan"
    if files.short(header, "BitsStored") <= 8:
        return "holds 8-bit values, as a windowed picture does"
    if OTHER_UNITS.fullmatch(units := text(rescale, "RescaleType")):
        return f"is a map in units of {units}"
    if derived := _derived_image(kind):
        return f"is {derived}"
    if text(header, "MultienergyCTAcquisition") == "YES":
        mapping = group(header, groups or [header], "RealWorldValueMappingSequence")
        for code in files.items(mapping, "MeasurementUnitsCodeSequence"):
            if (units := text(code, "CodeValue")) not in HOUNSFIELD_CODES:
                return f"is a map in units of {units}"
    return None if text(rescale, "RescaleIntercept") else "does not state how its stored values are rescaled"


@lru_cache(maxsize=64)
def _derived_image(kind: str) -> str | None:
    words = re.sub(r"[_\s-]+", " ", kind.upper())
    return next((name for name, pattern in DERIVED_IMAGES.items() if re.search(rf"\b({pattern})\b", words)), None)
