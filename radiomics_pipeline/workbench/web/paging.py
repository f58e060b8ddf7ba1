"""One page of a long list."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import ceil
from urllib.parse import urlencode


class Paged[Row]:
    """The rows whose text holds every word of the query's `q`, on the query's `page`."""

    def __init__(self, rows: Iterable[Row], query: Mapping[str, str], text: Callable[[Row], str], size: int) -> None:
        self.search = query.get("q", "")
        self.others = {name: value for name, value in query.items() if name not in ("q", "page", "said", "token")}
        words = self.search.casefold().split()
        matching = [row for row in rows if all(word in text(row).casefold() for word in words)]
        self.total = len(matching)
        self.pages = max(ceil(self.total / size), 1)
        asked = query.get("page", "")[:9]
        self.number = min(max(int(asked), 1), self.pages) if asked.isdecimal() else 1
        start = (self.number - 1) * size
        self.rows = matching[start : start + size]
        self.first, self.last = start + 1, start + len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def link(self, number: int) -> str:
        """The address of another page of the same list."""
        return "?" + urlencode(self.others | ({"q": self.search} if self.search else {}) | {"page": number})
