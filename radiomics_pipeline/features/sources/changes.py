"""Which columns give a feature's change between two regions, and which two columns each comes from."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from radiomics_pipeline.recipe.protocol import CHANGE, RADIOMICS, Origin, Protocol


class ChangeColumn(NamedTuple):
    """The column `after` less the column `before`."""

    name: str
    origin: Origin
    before: str
    after: str


def change_columns(protocol: Protocol, measured: Mapping[str, Mapping[str, Origin]]) -> Iterator[ChangeColumn]:
    """Each change's columns, in the order of the `measured` columns of its regions. None of them is a volume."""
    for first, second in protocol.changes:
        for before, origin in measured[first].items():
            feature, rim = before.removeprefix(first), origin.region.removeprefix(first)
            source = CHANGE if origin.source == RADIOMICS else f"{CHANGE}_{origin.source}"
            pair = f"{first}_{second}"
            yield ChangeColumn(f"{CHANGE}_{pair}{feature}", Origin(source, pair + rim), before, second + feature)
