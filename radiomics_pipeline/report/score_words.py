"""The plain words for what a score was measured on."""

import re

from radiomics_pipeline.predictor.origins import EMBEDDING, HABITATS, SLICE
from radiomics_pipeline.recipe.protocol import CHANGE, RADIOMICS
from radiomics_pipeline.recipe.regions import split_rim

_SOURCES = {
    SLICE: "largest slice",
    HABITATS: "habitats",
    "deep": "deep features",
    EMBEDDING: "embedding",
    CHANGE: "change between regions",
    f"{CHANGE}_{SLICE}": "change in the largest slice",
    f"{CHANGE}_{HABITATS}": "change in the habitats",
    f"{CHANGE}_deep": "change in the deep features",
}


def score_label(title: str) -> str:
    """Name a score's features by its title, which is what follows `rad_score_` in its name.

    >>> [score_label(title) for title in ("rim", "inner2.5mm", "venous_rim3mm", "slice", "deep_venous", "emb")]
    ['rim', 'inner 2.5 mm rim', 'venous 3 mm rim', 'largest slice', 'deep features, venous', 'emb']
    """
    if title in ("tumour", RADIOMICS):
        return "whole tumour"
    if source := max((name for name in _SOURCES if f"{title}_".startswith(f"{name}_")), key=len, default=None):
        region = title.removeprefix(source).removeprefix("_")
        return f"{_SOURCES[source]}, {score_label(region)}" if region else _SOURCES[source]
    outline, rim = split_rim(title)
    if sized := re.fullmatch(r"(rim|inner)([\d.]+)mm", rim):
        rim = f"{'inner ' if sized[1] == 'inner' else ''}{sized[2]} mm rim"
    return f"{outline.replace('_', ' ')} {rim}".strip()


def score_words(title: str) -> str:
    """Name a score's features in words that can follow "of". A user's own name is quoted.

    >>> [score_words(title) for title in ("rim3mm", "habitats", "habitats_venous", "emb")]
    ['the 3 mm rim', 'the habitats', 'the habitats (venous)', '“emb”']
    """
    label, _, region = score_label(title).partition(", ")
    if label == title.replace("_", " ") and label not in ("rim", *_SOURCES.values()) and not label.endswith(" rim"):
        return f"“{title}”"
    return f"the {label} ({region})" if region else f"the {label}"
