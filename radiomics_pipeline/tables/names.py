"""What a column's name says about it."""

import re
import unicodedata

MANIFEST_COLUMNS = frozenset({"image", "mask", "mask2", "label", "series", "region"})

_FEATURE = re.compile(r"(?:^|_)(?:shape|shape2d|firstorder|glcm|glrlm|glszm|gldm|ngtdm)_\w", re.IGNORECASE)
_DIAGNOSTIC = re.compile(r"(?:^|_)(?:diagnostics|general_info)_", re.IGNORECASE)
_IDENTIFYING = re.compile(
    r"(?:patient|full|first|last|given|family|sur)?name|mrn|(?:medical)?record(?:number|no)|accession(?:number|no)?"
    r"|(?:patient)?birthdate|dateofbirth|dob|address|phone|email|姓名|住院号|病案号|身份证号?"
)


def spelling_key(text: str) -> str:
    """Equal for spellings that differ only in letter case, spacing or character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_feature(name: str) -> bool:
    """Whether PyRadiomics would give a feature this name."""
    return bool(_FEATURE.search(name)) and not is_diagnostic(name)


def is_diagnostic(name: str) -> bool:
    return bool(_DIAGNOSTIC.search(name))


def is_identifying(name: str) -> bool:
    """Whether such a column tells who the patient is."""
    return bool(_IDENTIFYING.fullmatch(re.sub(r"[\W_]", "", spelling_key(name))))
