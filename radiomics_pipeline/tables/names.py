"""What a column's name says about it."""

import re
import unicodedata
from functools import lru_cache

from radiomics_pipeline.tables.units import parse_unit

MANIFEST_COLUMNS = frozenset({"image", "mask", "mask2", "label", "series", "region"})

_FEATURE = re.compile(r"(?:^|_)(?:shape|shape2d|firstorder|glcm|glrlm|glszm|gldm|gldzm|ngtdm|ngldm)_\w", re.IGNORECASE)
_DIAGNOSTIC = re.compile(r"(?:^|_)(?:diagnostics|general_info)_", re.IGNORECASE)
_NUMBER_WORD = "(?:id|number|num|no|nr|code|#)"
_IDENTIFYING = re.compile(
    r"(?:patients?|pt|subject|full|first|last|middle|given|family|maiden|sur|fore|nach|vor)?names?|nameofpatient"
    r"|(?:patients?)?(?:initials|mrn|ssn|dob|birthdate|birthday|dateofbirth|address|postcode|postalcode|zip(?:code)?)"
    r"|geburts(?:datum|tag)"
    r"|(?:tele|mobile|cell)?phone(?:number|no)?|tel|mobile|email(?:address)?|idcard(?:number|no)?|accession"
    rf"|(?:(?:medical)?record|accession|hospital|admission|(?:in|out)?patient|chart|nhs|national|insurance|passport"
    rf"|socialsecurity|pathology|bed){_NUMBER_WORD}|.*(?:studyinstance|seriesinstance|sopinstance)uid"
    r"|.*(?:姓名|住院号|门诊号|病案号|病历号|病理号|影像号|检查号|登记号|床号|身份证|电话|手机|住址|地址|出生日期).*"
)
_PERSON = re.compile(
    rf"(?:patient|pt|subject|case|participant|person){_NUMBER_WORD}|mrn|住院号|病案号|(?:患者|病人)(?:编号|id)"
)
_LABEL = re.compile(r"(?:^|[\W_])(?i:id|uid|index|row)$|[a-z]ID$|^(?i:no\.?|nr\.?|number|#)$|编号|序号")
_DATE = re.compile(r"(?i:(?<![a-z])(?:date|datum|datetime|timestamp)(?![a-z]))|[a-z]Date(?![a-z])|日期|[入出]院时间")
_REMARK = re.compile(r"(?:remark|note|comment)s?|bemerkung(?:en)?|备注")
_RANGE = re.compile(r"(?i:ref\w*\.?|normal|参考\w*)?[: ]*(?:[<>≤≥]=? ?[\d.]+|[\d.]+ ?(?:-{1,2}|[–~]) ?[\d.]+)")
_LAST_PART = re.compile(r"(.+?)[\s,]*(?:[(\[]([^()\[\]]*)[)\]]|, ?([^,]+)|\s(\S*/\S+))")


@lru_cache(maxsize=2**16)
def spelling_key(text: str) -> str:
    """Equal for spellings that differ only in letter case, spacing or character width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=2**16)
def header_key(name: str) -> str:
    """Also blind to brackets, hyphens and the like. `%`, `#`, `+` and `/` tell analytes apart, so they stay."""
    return re.sub(r"[^\w%#+/<>=]|_", "", spelling_key(name)) or spelling_key(name)


@lru_cache(maxsize=2**16)
def split_header(name: str) -> tuple[str, str | None]:
    """The quantity and its unit, without any reference range: "CEA (ng/mL) (0-5)" is CEA in ng/mL."""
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
    """Equal for headers that differ only in unit or range. A percentage is a quantity of its own."""
    quantity, unit = split_header(name)
    return header_key(quantity) + "%" * (unit == "%")


def is_feature(name: str) -> bool:
    """Whether PyRadiomics would give a feature this name."""
    return bool(_FEATURE.search(name)) and not is_diagnostic(name)


def is_diagnostic(name: str) -> bool:
    return bool(_DIAGNOSTIC.search(name))


def is_identifying(name: str) -> bool:
    """Whether such a column tells who the patient is."""
    return bool(_IDENTIFYING.fullmatch(header_key(name)))


def numbers_patients(name: str) -> bool:
    return bool(_PERSON.fullmatch(header_key(name)))


def is_label(name: str) -> bool:
    """Whether such a column numbers something, and measures nothing."""
    # In "comorbidity index" the last word names a score.
    return numbers_patients(name) or (bool(_LABEL.search(name)) and not re.search(r"(?i).\W*index$", name))


def is_remark(name: str) -> bool:
    return bool(_REMARK.fullmatch(header_key(name)))


def is_date(name: str) -> bool:
    return bool(_DATE.search(name))
