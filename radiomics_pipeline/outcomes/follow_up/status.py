"""A status column to 1 for the event, 0 for a censored time, or missing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from radiomics_pipeline.predictor import OutcomeLabels
from radiomics_pipeline.predictor.record import Floats
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged
from radiomics_pipeline.tables.cells.categories import NO, YES, level_key, missing_levels
from radiomics_pipeline.tables.columns.kinds import full_header
from radiomics_pipeline.tables.headers.vocabulary import mentions, phrases, words
from radiomics_pipeline.tables.join.joined import Joined

_EVENTS = ("status dead", "status recurred", "status event")
_CODES_FOR_UNKNOWN = {"-9", "-99", "-999", "-9999", "99", "999", "9999"}
# Registries write a code before its word, as in "1:DECEASED".
_CODE = re.compile(r"^\d\s*[-:=.,：]?\s*(?=\D)|[(（]\d[)）]$")
_WORD = r"(?P<word>[^\W\d_](?:[^\W\d_]|[ -](?=[^\W\d_]))*)"
_LEGENDS = (re.compile(rf"(?<!\d)(?P<code>\d) ?[-=:,]? ?{_WORD}"), re.compile(rf"{_WORD} ?[=:]? ?(?P<code>\d)(?!\d)"))
_ZERO_IS = re.compile(r"(?<!\d)0 ?[=:]? ?(?:dead|death|died|deceased|event|recur|死|复发)", re.IGNORECASE)
_NOT_THE_EVENT = re.compile(r"\b(?:no|not|non) ?(?:dead|death|died|deceased|event|recur|relaps|progress)")
_VALUES_SHOWN = 8
_FEWEST_LEFT_EMPTY, _SHARE_LEFT_EMPTY = 5, 0.05


def read_status(
    joined: Joined, column: str, *, positive: Sequence[str] = (), negative: Sequence[str] = ()
) -> tuple[OutcomeLabels, Floats]:
    """Return what the column's values mean, and each patient's. Whatever could be read either way is refused."""
    cells = joined.text(column)
    keys = [level_key(cell) for cell in cells]
    counts, spelt = Counter(keys), dict(sorted(zip(keys, cells, strict=True)))
    events, censored = set(map(level_key, positive)), set(map(level_key, negative))
    header = full_header(joined, column)
    legend = _legend(header)
    # A header such as "Status (1 = alive, 2 = dead)" says what its codes stand for, if it explains them all.
    meant = spelt | legend if set(spelt) - missing_levels(spelt) - _CODES_FOR_UNKNOWN <= set(legend) else spelt
    lost = {key for key in spelt if _says(meant[key], "status lost")}
    missing = (missing_levels(set(keys)) | _CODES_FOR_UNKNOWN) - events - censored - lost
    found = {key: cell for key, cell in spelt.items() if key not in missing}
    listed = abridged((f'"{cell}" ({counts[key]})' for key, cell in found.items()), _VALUES_SHOWN) or "nothing"
    holds = f"{joined.name}: the status {column} holds {listed}"
    for option, values in {"positive": positive, "negative": negative}.items():
        if absent := [value for value in values if level_key(value) not in found]:
            raise InputError(f'{holds}, but not "{absent[0]}". Name one of its values.', option=option)
    if events & censored:
        raise InputError(f"{holds}. --positive and --negative name the same value. Name it once.", option="negative")

    censored |= lost - events
    undecided = {key: meant[key] for key in found if key not in censored}
    if not events and negative and len(undecided) == 1:
        events = set(undecided)
    elif not events and (events := _evident_events(header, undecided)) == set() and undecided:
        without = all(key in NO or _says(cell, "status censored") for key, cell in undecided.items())
        if not without or _may_be_reversed(header):
            raise InputError(
                f"{holds}, which could be read in more than one way. Say with --positive which value is the event"
                f"{', and with --negative which are censored' if len(undecided) > 2 else ''}.",
                option="positive",
            )
    if not events:
        raise InputError(f"{holds}. Survival cannot be studied without any event.", option="outcome")
    events |= {key for key in undecided for same in (YES, NO) if events <= same and key in same}
    rest = set(undecided) - events
    unclear = {key for key in rest if not _says(meant[key], "status censored")}
    if unclear and (len(rest) > 1 or negative) and not (rest <= NO or rest <= YES):
        raise InputError(
            f'{holds}. Say what "{found[min(unclear)]}" is: repeat --positive for the events and --negative for the '
            "censored, or name a code for unknown with --missing.",
            option="positive",
        )
    yes, no = (", ".join(cell for key, cell in found.items() if (key in events) == side) for side in (True, False))
    status = np.array([float(key in events) if key in found else np.nan for key in keys])
    empty = sum(not cell for cell in cells)
    if not no and empty >= max(_FEWEST_LEFT_EMPTY, _SHARE_LEFT_EMPTY * len(cells)):
        raise InputError(
            f"{holds}, and {empty} empty cells. If those patients are censored, leaving them out would distort every "
            'risk. Write their status, such as 0 or "alive", or "unknown" where it is not known.',
            option="outcome",
        )
    return OutcomeLabels(name=column, positive=yes, negative=no or "censored"), status


def _evident_events(header: str, found: dict[str, str]) -> set[str]:
    """Return the values that are the event beyond doubt, if all the others are as plainly censored."""
    rest = {key: cell for key, cell in found.items() if not _says(cell, "status censored")}
    for topic in _EVENTS:
        events = {key for key, cell in rest.items() if _says(cell, topic)}
        # Beside a recurrence, "no" is its absence. Beside a death, it is not known what was asked.
        if events and set(rest) - events <= (set() if topic == "status dead" else NO - {"0"}):
            return events
    answers = {key: level_key(_CODE.sub("", cell)) for key, cell in found.items()}
    # Under "Overall survival", 1 is a death by custom, but "yes" may as well say that the patient survived.
    asks_of_survival = mentions(header, "survival") and not mentions(header, "event", "status dead")
    doubtful = asks_of_survival and (mentions(header, "yes") or not all(map(str.isdigit, answers.values())))
    if set(answers.values()) <= YES | NO and not doubtful and not _may_be_reversed(header):
        return {key for key, answer in answers.items() if answer in YES}
    return set()


def _legend(header: str) -> dict[str, str]:
    """Return the words that a header gives for its codes, as in "0 = alive, 1 = dead" or "dead = 1, alive = 0"."""
    text = unicodedata.normalize("NFKC", header)
    for pattern in _LEGENDS:
        found = {match["code"]: match["word"].strip() for match in pattern.finditer(text)}
        if len(found) > 1 and all(_is_status(word) for word in found.values()):
            return found
    return {}


def _is_status(word: str) -> bool:
    return level_key(word) in YES | NO or any(_says(word, t) for t in (*_EVENTS, "status censored", "status lost"))


def _may_be_reversed(header: str) -> bool:
    """Under a header such as Alive or Censored, 1 means the event in some tables and its absence in others."""
    text = unicodedata.normalize("NFKC", header)
    bare = re.split(r"[(\[]", text)[0]
    if mentions(text, "status reversed") or _says(bare, "status censored"):
        return True
    # A legend may explain only one code, as "(death = 0)" does. Two that it explains have been read as words.
    for pattern in _LEGENDS:
        for match in pattern.finditer(text):
            contrary = {"0": _EVENTS, "1": ("status censored",)}.get(match["code"], ())
            if any(_says(match["word"], topic) for topic in contrary):
                return True
    return bool(_ZERO_IS.search(text) or _NOT_THE_EVENT.match(" ".join(words(bare))))


def _says(cell: str, topic: str) -> bool:
    return "".join(words(_CODE.sub("", cell))) in {"".join(words(phrase)) for phrase in phrases(topic)}
