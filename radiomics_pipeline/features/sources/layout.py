"""Which columns a manifest's row gives: those of its mask and then of each rim, each source by source."""

from collections.abc import Sequence
from dataclasses import dataclass

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.recipe.protocol import Origin, Protocol
from radiomics_pipeline.recipe.regions import Rim


@dataclass(frozen=True)
class Part:
    """A mask as it was drawn, or one of its rims, with the sources that measure it."""

    prefix: str  # of its columns, such as "venous_rim3mm_"
    rim: Rim | None
    sources: Sequence[FeatureSource]

    def columns(self) -> list[tuple[str, Origin]]:
        """The full name and the origin of each of its values, in order."""
        region = self.prefix.removesuffix("_")
        return [
            (self.prefix + name, origin._replace(region=region))
            for source in self.sources
            for name, origin in source.columns().items()
        ]


def parts_of(protocol: Protocol, region: str, sources: Sequence[FeatureSource]) -> list[Part]:
    """What is measured for a row of this region, the mask first. `sources` are those of the protocol."""
    if region in protocol.body_composition:
        return []
    prefix = f"{region}_" if region else ""
    in_rims = [source for source in sources if source.in_rims]
    rims = [Part(f"{prefix}{name}_", rim, in_rims) for name, rim in protocol.named_rims.items()]
    return [Part(prefix, None, sources), *rims]
