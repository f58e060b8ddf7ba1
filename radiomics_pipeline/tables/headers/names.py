"""What a column's name says about it."""

import re
import unicodedata
from functools import lru_cache

from radiomics_pipeline.tables.headers.units import parse_unit
from radiomics_pipeline.tables.headers.vocabulary import mentions, says_only

MANIFEST_COLUMNS = frozenset({"image", "mask", "mask2", "label", "series", "region"})

_FEATURE = re.compile(r"(?:^|_)(shape|shape2d|firstorder|glcm|glrlm|glszm|gldm|gldzm|ngtdm|ngldm)_(\w+)", re.IGNORECASE)
_IMAGE_TYPE = re.compile(
    r"(?:^|_)(?:original|(?:wavelet|log.sigma|lbp)[^_]*|square(?:root)?|logarithm|exponential|gradient)_", re.IGNORECASE
)
_DIAGNOSTIC = re.compile(r"(?:^|_)(?:diagnostics|general_info)_", re.IGNORECASE)
_LABEL = re.compile(r"(?:^|[\W_])(?i:id|uid|index|row)$|[a-z]ID$|^(?i:no\.?|nr\.?|number|#)$|编号|序号")
_RANGE = re.compile(r"(?i:ref\w*\.?|normal|参考\w*)?[: ]*(?:[<>≤≥]=? ?[\d.]+|[\d.]+ ?(?:-{1,2}|[–~]) ?[\d.]+)")
_LAST_PART = re.compile(r"(.+?)[\s,]*(?:[(\[]([^()\[\]]*)[)\]]|, ?([^,]+)|\s(\S*/\S+))")


@lru_cache(maxsize=2**16)
def spelling_key(text: str) -> str:
    """Return a key that is equal for spellings that differ only in letter case, spacing or character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=2**16)
def header_key(name: str) -> str:
    """Return a key like `spelling_key` that is also blind to brackets, hyphens and the like.

    `%`, `#`, `+` and `/` tell analytes apart, so they stay. So does the point that tells rim1.5mm from rim15mm.
    """
    text = re.sub(r"((?:rim|inner)\d+)[._](?=\d+mm)", r"\1point", spelling_key(name))
    return re.sub(r"[^\w%#+/<>=]|_", "", text) or spelling_key(name)


@lru_cache(maxsize=2**16)
def split_header(name: str) -> tuple[str, str | None]:
    """Return the quantity and its unit, without any reference range: "CEA (ng/mL) (0-5)" is CEA in ng/mL."""
    text = unicodedata.normalize("NFKC", re.sub("10(?=[⁰¹²³⁴-⁹])", "10^", name)).strip()
    unit = None
    while match := _LAST_PART.fullmatch(text):
        part = next(filter(None, match.groups()[1:]), "")
        rest = part if parse_unit(part) else _RANGE.sub("", part).strip(" ,;")
        if rest and (unit or not parse_unit(rest)):
            break
        text, unit = match[1], unit or rest or None
    return text, unit


def quantity_key(name: str) -> str:
    """Return a key that is equal for headers that differ only in unit or range.

    A percentage is a quantity of its own.
    """
    quantity, unit = split_header(name)
    return header_key(quantity) + "%" * (unit == "%")


@lru_cache(maxsize=2**16)
def is_feature(name: str) -> bool:
    """Tell whether PyRadiomics would give a feature this name."""
    match = _FEATURE.search(name)
    if not match or is_diagnostic(name):
        return False
    # Shape is also a radiologist's word, as in tumor_shape_irregular.
    return match[1].lower() != "shape" or bool(_IMAGE_TYPE.search(name)) or mentions(match[2], "shape feature")


def is_extracted(name: str) -> bool:
    """Tell whether this is a feature's whole name, with its image type, as an extraction writes it."""
    return is_feature(name) and bool(_IMAGE_TYPE.search(name))


def is_diagnostic(name: str) -> bool:
    """Tell whether a column is one of PyRadiomics' diagnostics, which describe the extraction and not the tumour."""
    return bool(_DIAGNOSTIC.search(name))


@lru_cache(maxsize=2**16)
def is_identifying(name: str) -> bool:
    """Tell whether such a column tells who the patient is."""
    if is_feature(name):
        return False
    a_name = mentions(name, "name") and not mentions(name, "named thing")
    return a_name or mentions(name, "record number", "contact") or numbers_patients(name)


@lru_cache(maxsize=2**16)
def numbers_patients(name: str) -> bool:
    """Tell whether such a column gives each patient a number, as PatientID and MRN do."""
    if says_only(name, "hospital number", "same patient"):
        return True
    return says_only(name, "patient", "number") and not (says_only(name, "patient") or says_only(name, "number"))


def is_label(name: str) -> bool:
    """Tell whether such a column numbers something, and measures nothing."""
    # In "comorbidity index" the last word names a score.
    return numbers_patients(name) or (bool(_LABEL.search(name)) and not re.search(r"(?i).\W*index$", name))


def is_remark(name: str) -> bool:
    """Tell whether a header says only that its column holds remarks."""
    return says_only(name, "remark")


def is_date(name: str) -> bool:
    """Tell whether a header mentions a date."""
    return mentions(name, "date")
