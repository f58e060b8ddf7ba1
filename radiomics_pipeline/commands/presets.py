"""The `presets` command."""

from typing import get_args

from radiomics_pipeline.files import Shelf, shipped
from radiomics_pipeline.runtime.errors import InputError

_HEADINGS = {"params": "Extraction presets (--params)", "models": "Recipes (--recipe)"}


def presets(name: str | None = None) -> str:
    """A list of the extraction presets and the recipes, or the YAML of the one named, to save and edit."""
    shelves = {shelf: shipped(shelf) for shelf in get_args(Shelf)}
    texts = {key: path.read_text(encoding="utf-8") for paths in shelves.values() for key, path in paths.items()}
    if name is not None:
        if name not in texts:
            raise InputError(f'There is no preset or recipe "{name}". Choose one of {", ".join(texts)}.')
        return texts[name]
    width = max(map(len, texts))
    lines = []
    for shelf, paths in shelves.items():
        lines += [_HEADINGS[shelf], *(f"  {key:{width}}  {texts[key].splitlines()[0].lstrip('# ')}" for key in paths)]
    return "\n".join(lines) + "\n"
