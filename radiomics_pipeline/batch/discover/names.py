"""Whether a file in one patient's folder bears the name of another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from radiomics_pipeline.batch.discover.roles import Named, stem
from radiomics_pipeline.tables.headers.privacy import private_words
from radiomics_pipeline.tables.headers.vocabulary import is_chinese, words

_MOST_WORDS = 3
_FEWEST_LETTERS = 4
_MOST_NAMESAKES = 2


@lru_cache(maxsize=2**14)
def _names_in(text: str) -> frozenset[str]:
    """Runs of words that could be a person's name, joined so that wang_wu is wangwu."""
    [private] = private_words([text], [""])
    own = [word for word in words(text) if word.isalpha()]
    runs = (own[start : start + count] for start in range(len(own)) for count in range(1, _MOST_WORDS + 1))
    joined = ("".join(run) for run in runs if private.intersection(run))
    return frozenset(name for name in joined if len(name) >= (2 if is_chinese(name) else _FEWEST_LETTERS))


class FolderNames:
    """The names in a cohort's folders, and in the files within them."""

    def __init__(self, items: Sequence[Named]) -> None:
        inside: dict[tuple[str, ...], set[str]] = defaultdict(set)
        signed = set()
        for item in items:
            for depth in range(1, len(item.key) + 1):
                home = item.key[:depth]
                inside[home].update(*map(_names_in, item.key[depth:]))
                if item.role != "scan" and _names_in(home[-1]) & _names_in(stem(item.path).casefold()):
                    signed.add(home)
        self._folders = Counter(home[:-1] for home in inside)
        self._signed = Counter(home[:-1] for home in signed)
        self._owners = Counter((home[:-1], name) for home in inside for name in _names_in(home[-1]))
        self._users = Counter((home[:-1], name) for home, names in inside.items() for name in names)

    def is_usual(self, part: str, parent: tuple[str, ...]) -> bool:
        """Whether most patients have a file of this name, as they have of a reader's or a structure's."""
        names = _names_in(part)
        return bool(names) and all(self._is_usual(name, parent) for name in names)

    def is_anothers(self, item: Named, home: tuple[str, ...]) -> bool:
        """Whether the file bears a neighbour's name, or any other name where masks bear their patient's."""
        parent, own = home[:-1], _names_in(home[-1])
        found = {name for part in item.key[len(home) :] for name in _names_in(part)}
        names = {name for name in found - own if not self._is_usual(name, parent)}
        if any(self._is_personal(name, parent) for name in found & own):
            return False
        if any(self._is_personal(name, parent) for name in names):
            return True
        masks_are_signed = 2 * self._signed[parent] >= self._folders[parent]
        is_named = any(self._is_personal(name, parent) for name in own)
        lone = any(self._users[parent, name] == 1 for name in names)
        return item.role != "scan" and not item.dicom and masks_are_signed and is_named and lone

    def _is_usual(self, name: str, parent: tuple[str, ...]) -> bool:
        return self._users[parent, name] > max(1, self._folders[parent] / 2)

    def _is_personal(self, name: str, parent: tuple[str, ...]) -> bool:
        return 0 < self._owners[parent, name] <= min(_MOST_NAMESAKES, self._folders[parent] - 1)
