"""What the viewer can lay over a row's scan: its rims, habitats and the like, and its voxel maps."""

from pathlib import Path

from radiomics_pipeline.batch.manifest import region_of
from radiomics_pipeline.batch.maps.reading import list_maps
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.quality.layers import LAYER_TITLES
from radiomics_pipeline.recipe.protocol import Protocol

MAP_KEY = "map:"  # before a feature's name


def overlays_of(entry: Entry, protocol: Protocol | None, maps: Path | None) -> list[dict[str, str]]:
    """The key, the title and the group of each overlay on offer."""
    if protocol is None or region_of(entry.region, protocol) not in protocol.tumour_regions:
        return []
    kinds = [*(["rims"] if protocol.named_rims else []), *protocol.added_sources]
    offered = [(kind, LAYER_TITLES[kind], "Parts") for kind in kinds if kind in LAYER_TITLES]
    offered += [(MAP_KEY + name, name.replace("_", " "), "Voxel maps") for name in maps_of(entry, protocol, maps)]
    return [{"key": key, "title": title, "group": group} for key, title, group in offered]


def maps_of(entry: Entry, protocol: Protocol | None, maps: Path | None) -> dict[str, Path]:
    """The row's maps, by feature."""
    region = region_of(entry.region, protocol) if protocol else None
    return list_maps(maps, entry.id, region) if maps and region is not None else {}
