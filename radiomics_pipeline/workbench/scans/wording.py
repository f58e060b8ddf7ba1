"""The readers' messages, whose remedies speak of manifests and flags, in the terms of these pages."""

import re

_REWORDED = {
    r"^No case of manifest\.csv could be measured\..*": "No patient could be measured. The list below says why.",
    r"(?:with --label,? or )?in the manifest's (?:Label|Series) column": "for this patient",
    r"Correct the manifest's Label column": "Choose another structure",
    r"such as the Series column names": "such as the one chosen",
    r"Name (?:them alike|each mask after its phase), such as [^,]+, or list them in a manifest": "Choose the files",
    r"and rename the folders, or list them in a manifest": "and choose the files",
    r" in a manifest": "",
    r"the manifest has no row for it\. Add one, or check the name's spelling": "the patient has no such row. Add one",
    r"Image and Mask": "the scan and the mask",
    r"pass --any-units": "allow scans that are not CT, under further options",
    r"rim\.hu_range in a recipe, or --rim-range": "see “Rim range”",
    r"[Uu]se fewer --jobs,? or [a-z ]+": "close other programs and measure again",
    r"the rim rim([\d.]+)mm": r"the rim of \1 mm",
    r"the rim inner([\d.]+)mm": r"the inner rim of \1 mm",
    r"^Mask2: ": "second reader: ",
    r'region "([^"]+)": ': r"\1 phase: ",
}


def in_page_terms(message: str) -> str:
    """The message as a sentence of the page."""
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    return re.sub(r"(^|\. )([a-z])(?=[a-z']* )", lambda start: start[1] + start[2].upper(), message)
