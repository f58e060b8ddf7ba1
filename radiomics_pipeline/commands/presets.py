"""The `presets` command."""

from typing import get_args

from radiomics_pipeline.commands.calling import command
from radiomics_pipeline.commands.options.examples import PresetsOptions
from radiomics_pipeline.files import Shelf, shipped
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.run import Run

_HEADINGS = {"params": "Extraction presets (--params)", "models": "Recipes (--recipe)"}


@command(PresetsOptions, positional=("name",))
def presets(options: PresetsOptions, run: Run) -> str:
    """List the extraction presets and the recipes, or give the YAML of the one named, to save and edit.

    >>> presets().splitlines()[0]
    'Extraction presets (--params)'
    >>> "binWidth" in presets("ct-107")
    True
    """
    name = options.name
    shelves = {shelf: shipped(shelf) for shelf in get_args(Shelf)}
    texts = {key: path.read_text(encoding="utf-8") for paths in shelves.values() for key, path in paths.items()}
    if name is not None:
        if name not in texts:
            raise InputError(f'There is no preset or recipe "{name}". Choose one of {", ".join(texts)}.', option="name")
        return texts[name]
    width = max(map(len, texts))
    lines = []
    for shelf, paths in shelves.items():
        lines += [_HEADINGS[shelf], *(f"  {key:{width}}  {texts[key].splitlines()[0].lstrip('# ')}" for key in paths)]
    return "\n".join(lines) + "\n"
