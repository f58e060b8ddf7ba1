"""What a protocol measures besides each whole mask, in sentences for the top of the quality page."""

from radiomics_pipeline.batch.quality.layers import layer_title
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.phrases import listed


def additions_of(protocol: Protocol, *, maps: bool) -> list[tuple[str, str]]:
    """A title and its sentences for each addition."""
    said, added = [], protocol.added_sources
    if rims := [str(rim) for rim in protocol.named_rims.values()]:
        overlap = " A wider rim includes a narrower one, which is drawn over it." if len(rims) > 1 else ""
        said.append((layer_title("rims"), f"Measured apart: {'; '.join(rims)}.{overlap}"))
    if "slice" in added:
        said.append((layer_title("slice"), "The axial section of the greatest area is measured in 2D."))
    if "habitats" in added:
        words = (
            f"Each tumour is divided into {added['habitats']['count']} by intensity and texture, from the lowest mean "
            "in blue to the highest in yellow. One that is too small has its share, but no features."
        )
        said.append((layer_title("habitats"), words))
    if "deep" in added:
        network = added["deep"]["network"] or added["deep"]["architecture"]
        words = f"The network {network} sees the tumour's own voxels in the sections outlined in blue, on black."
        said.append((layer_title("deep"), words))
    if kinds := [name[3:] for name in ("LBP2D", "LBP3D") if name in protocol.parameters.get("imageType", {})]:
        said.append(("Local binary patterns", f"Measured within each outline, in {listed(kinds)}."))
    if pairs := [f"from {first} to {second}" for first, second in protocol.changes]:
        said.append(("Change", f"Each feature's change {listed(pairs)}. Check that both outline the same lesion."))
    if tissues := [f"{region} counts {tissue}" for region, tissue in protocol.body_composition.items()]:
        said.append(("Body composition", f"Only area, volume and mean are measured: {'; '.join(tissues)}."))
    if maps:
        said.append(("Voxel maps", "They are written as NIfTI files, which any viewer can lay over the scan."))
    return said
