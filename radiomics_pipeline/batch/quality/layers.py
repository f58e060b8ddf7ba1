"""The words and colours of a mask's rims, habitats and other parts, on the quality page and in the viewer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from radiomics_pipeline.batch.measure.measurement import Layer, Sheet
from radiomics_pipeline.recipe.protocol import Protocol

LAYER_TITLES = {"rims": "Rims", "slice": "Largest slice", "habitats": "Habitats", "deep": "Deep crops"}
_LINED = ("slice", "deep")  # Their pictures are there to show the tissue within them.
# Viridis without its darkest quarter, which would vanish on a scan.
_RAMP = np.array([[70, 100, 210], [33, 155, 150], [110, 205, 98], [253, 231, 37]])
_ALONE = [70, 200, 255]


@dataclass(frozen=True)
class ShownPart:
    """One entry of a legend, with what to draw for it."""

    caption: str
    colour: str
    outline: str = ""
    millilitres: float = 0


@dataclass(frozen=True)
class ShownLayer:
    """A layer as the quality page draws it."""

    title: str
    planes: Sheet
    parts: list[ShownPart]
    filled: bool


def layer_title(kind: str) -> str:
    """What a page calls the rims, or the parts of an added source."""
    return LAYER_TITLES.get(kind, kind.capitalize())


def part_colours(kind: str, titles: Sequence[str], protocol: Protocol | None) -> dict[str, list[int]]:
    """Red, green and blue by title. Lightness rises along the parts' order, which the colour-blind see too.

    >>> part_colours("rims", ["3 mm outside", "5 mm outside"], None)
    {'3 mm outside': [70, 100, 210], '5 mm outside': [253, 231, 37]}
    """
    if kind == "habitats" and protocol:
        # A habitat keeps its colour in a tumour that lacks another.
        titles = [f"Habitat {number + 1}" for number in range(protocol.added_sources[kind]["count"])]
    if len(titles) == 1:
        return {titles[0]: _ALONE}
    places = np.linspace(0, 1, len(titles))
    bands = [np.interp(places, np.linspace(0, 1, len(_RAMP)), band) for band in _RAMP.T]
    return dict(zip(titles, np.column_stack(bands).round().astype(int).tolist(), strict=True))


def shown_layer(layer: Layer, values: pd.Series, prefix: str, protocol: Protocol | None) -> ShownLayer:
    """The layer with its legend. `values` is the patient's row of features, and `prefix` that of the mask's region."""
    drawn, parts = {part.title: part for part in layer.parts}, []
    colours = part_colours(layer.kind, list(drawn), protocol) if drawn else {}
    for number, (title, colour) in enumerate(colours.items(), 1):
        part = drawn.get(title)
        if layer.kind == "habitats":
            caption = f"{number}: {_habitat(values, f'{prefix}habitat{number}_')}"
        elif layer.kind == "slice":
            caption = "too small to measure" if _own(values, f"{prefix}slice_").isna().all() else "measured in 2D"
        elif layer.kind == "rims" and part:
            caption = (
                f"{title} ({part.millilitres:.3g} mL)"
                if part.millilitres < 100
                else f"{title} ({part.millilitres:,.0f} mL)"
            )
        else:
            caption = title
        drawing = (part.outline, part.millilitres) if part else ("", 0)
        parts.append(ShownPart(caption, f"#{bytes(colour).hex()}", *drawing))
    return ShownLayer(layer_title(layer.kind), layer.planes, parts, filled=layer.kind not in _LINED)


def _own(values: pd.Series, prefix: str) -> pd.Series:
    return values[values.index.str.startswith(prefix)]


def _habitat(values: pd.Series, prefix: str) -> str:
    share, own = values.get(f"{prefix}share", np.nan), _own(values, prefix)
    if not share > 0:
        return "absent"
    features = own[~own.index.str.endswith(("_share", "_fragments"))]
    return (f"{share:.0%}" if share >= 0.01 else "under 1%") + (", too small" if features.isna().all() else "")
