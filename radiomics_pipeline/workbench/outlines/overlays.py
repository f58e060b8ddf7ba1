"""What the viewer can lay over a row's scan: its rims, habitats and the like, and its voxel maps."""

from pathlib import Path

from radiomics_pipeline.batch.maps.reading import list_maps
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.quality.layers import LAYER_TITLES
from radiomics_pipeline.features.sources.layout import parts_of
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.tables.headers.names import spelling_key

MAP_KEY = "map:"  # before a feature's name


def overlays_of(entry: Entry, protocol: Protocol | None, maps: Path | None) -> list[dict[str, str]]:
    """The key, the title and the group of each overlay on offer."""
    if protocol is None or (region := region_of(entry, protocol)) is None:
        return []
    mask, *rims = parts_of(protocol, region, sources_of(protocol))
    kinds = [*(["rims"] if rims else []), *(protocol.added_sources if mask.sources else ())]
    offered = [(kind, LAYER_TITLES[kind], "Parts") for kind in kinds if kind in LAYER_TITLES]
    offered += [(MAP_KEY + name, name.replace("_", " "), "Voxel maps") for name in maps_of(entry, protocol, maps)]
    return [{"key": key, "title": title, "group": group} for key, title, group in offered]


def maps_of(entry: Entry, protocol: Protocol | None, maps: Path | None) -> dict[str, Path]:
    """The row's maps, by feature."""
    region = region_of(entry, protocol) if protocol else None
    return list_maps(maps, entry.id, region) if maps and region is not None else {}


def region_of(entry: Entry, protocol: Protocol) -> str | None:
    """The row's region as the protocol spells it, or None if that does not measure it."""
    return {spelling_key(region): region for region in protocol.regions or [""]}.get(spelling_key(entry.region))
