"""What a feature's source and region say of it, and guessing them from its name where nothing records them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from radiomics_pipeline.predictor.inputs import Input
from radiomics_pipeline.recipe.protocol import CHANGE, RADIOMICS, Origin, VolumeKind
from radiomics_pipeline.recipe.regions import split_rim

OTHER = "other"  # the source of outside features whose names share no first word
EMBEDDING = "embedding"  # the source of columns that are named by their numbers alone
SLICE, HABITATS = "slice", "habitats"
# What stands before the numbers of an embedding's columns. Under any other name, a series must be long to be one.
EMBEDDING_STEM = re.compile(
    r"(?i)(?:f|(?:.*[\W_])?(?:deep|dl|cnn|emb|embed|embeddings?|feats?|features?|latent|dim|vit|clip|dino"
    r"|(?!signet)[a-z]+net\d*))?[\W_]*"
)
LONG_SERIES = 50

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
_HABITAT_NAME = re.compile(r"(?:(.+)_)?habitat\d_(.+)")
_HABITAT_LAYOUT = ("share", "fragments", "largest_fragment_share")
_NUMBERED = re.compile(r"(.*?)\d+")
_FEWEST_FOR_A_SOURCE = 10
# In fewer patients than the rest, a feature's median and spread would be guesses.
_MOST_EMPTY_HABITATS = 0.9


def guess_origins(names: Sequence[str], *, separate: bool = False) -> dict[str, Origin]:
    """The origin of each of these features, by its name, for tables and model files that do not record it.

    PyRadiomics' names are of the source "radiomics", and what stands before them is their region, unless it marks a
    slice, a habitat or a change. The numbered names of an embedding are a source of their own. All other names make
    one further source, called by the word with which they all begin, or else "other". Under ten such names beside the
    features of a single region count as that region's, unless they are known to be `separate`.

    >>> [origin[:2] for origin in guess_origins(["original_glcm_Id", "rim_original_glcm_Id", "deep_1"]).values()]
    [('radiomics', ''), ('radiomics', 'rim'), ('deep', '')]
    """
    found = _of_added_sources(names)
    regions = {n: match[1] or "" for n in names if n not in found and (match := _PYRADIOMICS_NAME.fullmatch(n))}
    found |= _of_series([name for name in names if name not in found and name not in regions])
    others = [name for name in names if name not in regions and name not in found]
    distinct = set(regions.values())
    if len(distinct) == 1 and not separate and len(others) < _FEWEST_FOR_A_SOURCE:
        source, region = RADIOMICS, distinct.pop()
    else:
        source, region = _first_word(others) or OTHER, ""
    return {
        name: found.get(name)
        or Origin(RADIOMICS if name in regions else source, regions.get(name, region), _volume_kind(name))
        for name in names
    }


def numbered_series(names: Iterable[str], fewest: int = _FEWEST_FOR_A_SOURCE) -> dict[str, list[str]]:
    """Group the names by what stands before their number, and return the groups with at least `fewest` names.

    >>> numbered_series(["f0", "f1", "0", "1", "CA199", "Age"], 2)
    {'f': ['f0', 'f1'], '': ['0', '1']}
    """
    series = defaultdict(list)
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            series[match[1]].append(name)
    return {stem: own for stem, own in series.items() if len(own) >= fewest}


def habitat_columns(names: Iterable[str]) -> dict[str, str]:
    """Of these names, those that `extract --habitats` writes, each with what stands before it, such as its region."""
    matches = [match for name in names if (match := _HABITAT_NAME.fullmatch(name))]
    with_shares = {match[1] for match in matches if match[2] == "share"}
    ours = (match for match in matches if match[2] in _HABITAT_LAYOUT or _PYRADIOMICS_NAME.fullmatch(match[2]))
    return {match[0]: match[1] or "" for match in ours if match[1] in with_shares}


def measured_by(item: Input) -> str:
    """Return the source of a feature or, for a change, that of the two features which it compares."""
    return RADIOMICS if item.source == CHANGE else (item.source or "").removeprefix(f"{CHANGE}_")


def may_be_empty(item: Input) -> bool:
    """Tell whether an ordinary patient can lack this feature, as that of a habitat which is too small to measure."""
    return measured_by(item) == HABITATS


def most_missing(item: Input, usual: float) -> float:
    """Return the share of the patients that may lack a feature which a score uses."""
    return max(usual, _MOST_EMPTY_HABITATS) if may_be_empty(item) else usual


def is_change(item: Input) -> bool:
    """Tell whether this feature is the difference between two regions' features."""
    return (item.source or "").partition("_")[0] == CHANGE


def is_of_whole_outline(item: Input) -> bool:
    """Tell whether this is one of PyRadiomics' features of a mask as it was drawn."""
    return item.source == RADIOMICS and not split_rim(item.region)[1]


def _of_added_sources(names: Sequence[str]) -> dict[str, Origin]:
    """The origins of the columns that `extract` adds for a slice, for habitats and for a change."""
    habitats, found = habitat_columns(names), {}
    for name in names:
        if name in habitats:
            source, region = HABITATS, habitats[name]
        elif match := _PYRADIOMICS_NAME.fullmatch(name):
            before, _, last = (match[1] or "").rpartition("_")
            source, region = (SLICE, before) if last == SLICE else (RADIOMICS, match[1] or "")
        else:
            continue
        if region.startswith(f"{CHANGE}_"):
            source, region = CHANGE if source == RADIOMICS else f"{CHANGE}_{source}", region.removeprefix(f"{CHANGE}_")
        if source != RADIOMICS:
            found[name] = Origin(source, region)
    return found


def _of_series(names: Sequence[str]) -> dict[str, Origin]:
    """Each series is a source, called by its first word or, where two share that, by all before its numbers."""
    numbered = numbered_series(names).items()
    series = {stem: own for stem, own in numbered if len(own) >= LONG_SERIES or EMBEDDING_STEM.fullmatch(stem)}
    words = {stem: _first_word([stem]) or EMBEDDING for stem in series}
    found: dict[str, Origin] = {}
    for stem, own in series.items():
        shared = list(words.values()).count(words[stem]) > 1
        source = (re.sub(r"\W+", "_", stem).strip("_") or EMBEDDING) if shared else words[stem]
        found |= dict.fromkeys(own, Origin(source))
    return found


def _first_word(names: Sequence[str]) -> str:
    """The letters with which all of these names begin, up to a digit or a separator; empty if they differ."""
    first_words = {re.split(r"[\W\d_]", name, maxsplit=1)[0].lower() for name in names}
    return first_words.pop() if len(first_words) == 1 else ""


def _volume_kind(name: str) -> VolumeKind | None:
    return next((kind for ending, kind in _VOLUME_ENDINGS.items() if name.lower().endswith(ending)), None)
