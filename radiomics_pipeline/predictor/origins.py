"""Guessing a feature's source and region from its name, where nothing records them."""

import re
from collections.abc import Sequence

from radiomics_pipeline.recipe.protocol import RADIOMICS, Origin, VolumeKind

OTHER = "other"  # the source of outside features whose names share no first word

# R turns the hyphens of these names into dots, and other programs into underscores.
_PYRADIOMICS_NAME = re.compile(
    r"(?:(.+?)_)??(?:original|wavelet\d*[-._][LH]{2,3}|wavelet\d*-\w+?|log[-._]sigma[-._][\w.-]+?|lbp[-._][23]D[\w.-]*?"
    r"|square|squareroot|logarithm|exponential|gradient)_[A-Za-z0-9]+_.+"
)
_VOLUME_ENDINGS: dict[str, VolumeKind] = {
    "original_shape_voxelvolume": "voxel",
    "original_shape_meshvolume": "mesh",
    "original_shape_volume": "unspecified",
}
_FEWEST_FOR_A_SOURCE = 10


def guess_origins(names: Sequence[str], *, separate: bool = False) -> dict[str, Origin]:
    """The origin of each of these features, by its name, for tables and model files that do not record it.

    PyRadiomics' names are of the source "radiomics", and what stands before them is their region. All other names make
    one further source, called by the word with which they all begin, or else "other". Under ten such names beside the
    features of a single region count as that region's, unless they are known to be `separate`.

    >>> [origin[:2] for origin in guess_origins(["original_glcm_Id", "rim_original_glcm_Id", "deep_1"]).values()]
    [('radiomics', ''), ('radiomics', 'rim'), ('deep', '')]
    """
    regions = {name: match[1] or "" for name in names if (match := _PYRADIOMICS_NAME.fullmatch(name))}
    others = [name for name in names if name not in regions]
    distinct = set(regions.values())
    if len(distinct) == 1 and not separate and len(others) < _FEWEST_FOR_A_SOURCE:
        source, region = RADIOMICS, distinct.pop()
    else:
        source, region = _first_word(others) or OTHER, ""
    return {
        name: Origin(RADIOMICS if name in regions else source, regions.get(name, region), _volume_kind(name))
        for name in names
    }


def _first_word(names: Sequence[str]) -> str:
    """The letters with which all of these names begin, up to a digit or a separator; empty if they differ."""
    first_words = {re.split(r"[\W\d_]", name, maxsplit=1)[0].lower() for name in names}
    return first_words.pop() if len(first_words) == 1 else ""


def _volume_kind(name: str) -> VolumeKind | None:
    return next((kind for ending, kind in _VOLUME_ENDINGS.items() if name.lower().endswith(ending)), None)
