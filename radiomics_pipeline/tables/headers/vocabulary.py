"""Finding the words of vocabulary.yaml in a header or a cell."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib import resources

import yaml

_CHINESE = "\u3400-\u9fff"
# A word ends where camel case, digits or Chinese begin or end.
_WORD = re.compile(
    rf"[{_CHINESE}]+|\d+|#|[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_{_CHINESE}])|[A-Z]?[^\W\dA-Z_{_CHINESE}]+"
)


@cache
def _topics() -> dict[str, list[str]]:
    content = resources.files(__package__).joinpath("vocabulary.yaml").read_bytes()
    return dict(yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def phrases(topic: str) -> list[str]:
    """Return the topic's list, as the file has it."""
    return _topics()[topic]


@lru_cache(maxsize=2**16)
def words(text: str) -> tuple[str, ...]:
    """Return the words of a text, in lower case.

    >>> words("INFO_PatientName2")
    ('info', 'patient', 'name', '2')
    """
    return tuple(word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", text)))


def is_chinese(text: str) -> bool:
    """Tell whether the text holds any Chinese character."""
    return bool(re.search(f"[{_CHINESE}]", text))


def mentions(text: str, *topics: str) -> bool:
    """Tell whether the text holds a phrase of any of these topics."""
    return bool(_any_of(topics).search(" ".join(words(text))))


def says_only(text: str, *topics: str) -> bool:
    """Tell whether the text holds phrases of these topics and nothing else. They may run together, as in PATIENTID."""
    return bool(_only(topics).fullmatch("".join(words(text))))


@cache
def _any_of(topics: tuple[str, ...]) -> re.Pattern[str]:
    listed = [phrase for topic in topics for phrase in phrases(topic)]
    spelt = "|".join(_pattern(phrase) for phrase in listed if not is_chinese(phrase))
    return re.compile("|".join([rf"(?<!\S)(?:{spelt})(?!\S)", *map(_pattern, filter(is_chinese, listed))]))


@cache
def _only(topics: tuple[str, ...]) -> re.Pattern[str]:
    # The limit on repeats keeps a long text from being tried in every way.
    return re.compile(f"(?:(?:{'|'.join(_pattern(p) for topic in topics for p in phrases(topic))}) ?){{1,4}}")


def _pattern(phrase: str) -> str:
    ending = r"\S*" if phrase.endswith("*") else "" if phrase.endswith("s") else "s?"
    return " ?".join(map(re.escape, words(phrase))) + ending
