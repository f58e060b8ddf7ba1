"""The options of `extract` to the sources of features that they add beside the engine."""

from typing import Any

from radiomics_pipeline.commands.options.extracting import ExtractOptions
from radiomics_pipeline.features.sources.deep.source import DEEP, deep_settings


def added_sources(options: ExtractOptions) -> dict[str, dict[str, Any]]:
    """The settings of each source that is asked for, by its registered name, in the order of the columns."""
    added: dict[str, dict[str, Any]] = {}
    if options.largest_slice:
        added["slice"] = {}
    if options.habitats is not None:
        added["habitats"] = {"count": options.habitats}
    if options.deep is not None:
        added[DEEP] = deep_settings(options.deep)
    return added
