"""Taking what identifies a patient out of a name that staff typed."""

import re

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"\d{6,}|\d+[-/.]\d+[-/.]\d+|(?:19|20)\d\d[_ ]\d\d[_ ]\d\d|(?:\d+年)?\d+月(?:\d+日?)?"
    rf"|\d\d?[-. ]?{MONTH}[-. ]?\d{{2,4}}|{MONTH} \d\d?,? \d{{4}}"
)


def without_identity(name: str, identity: str) -> str:
    """A name without the words of `identity`, and without the long numbers and dates that staff type into names.

    >>> without_identity("GTV_DoeJane 2019-03-04", "DOE^JANE 4711")
    'GTV_# #'
    """
    words = {*re.split(r"[\s^=]+", identity), *re.split(r"[\s^=,.-]+", identity)}
    private = [word for word in words if len(word.encode()) > (1 if word.isalpha() else 2)]
    name = re.sub(DATE, "#", name, flags=re.IGNORECASE)
    if not private:
        return name
    # Parts of a name may be run together, as in "GTVLiNa", but "Liver" and "LIVER" do not name Li.
    parts = "|".join(map(re.escape, sorted(private, key=lambda word: (-len(word), word))))
    starts, ends = "(?:(?<![A-Za-z])|(?=[A-Z][a-z]))", "(?![a-z])(?!(?<=[A-Z])[A-Z]{2})"
    return re.sub(f"{starts}(?i:{parts}){{1,4}}{ends}", "#", name)
