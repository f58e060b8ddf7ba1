"""Every source of features, under the name by which a protocol asks for it."""

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.features.sources.pyradiomics import PyRadiomicsEngine
from radiomics_pipeline.recipe.protocol import Origin, Protocol
from radiomics_pipeline.runtime.errors import InputError

SOURCES: dict[str, type[FeatureSource]] = {
    "builtin": BuiltinEngine,
    "pyradiomics": PyRadiomicsEngine,
}


def sources_of(protocol: Protocol) -> list[FeatureSource]:
    """The protocol's engine and then its added sources, in the order of their columns."""
    if unknown := [name for name in protocol.added_sources if name not in SOURCES]:
        raise InputError(
            f'The features need the source "{unknown[0]}", which this version lacks. Upgrade radiomics-pipeline.'
        )
    engine = SOURCES[protocol.engine](protocol.parameters)
    assert isinstance(engine, RadiomicsEngine)
    return [engine, *(SOURCES[name].beside(engine, settings) for name, settings in protocol.added_sources.items())]


def feature_origins(protocol: Protocol) -> dict[str, Origin]:
    """Every column that the protocol gives, with its origin: region by region, and within each, source by source."""
    columns = [column for source in sources_of(protocol) for column in source.columns().items()]
    origins: dict[str, Origin] = {}
    for prefix in protocol.prefixes:
        region = prefix.removesuffix("_")
        if protocol.prefixes.count(prefix) > 1:
            raise InputError(f'The region "{region}" has the name of another region\'s rim. Rename it.')
        for name, origin in columns:
            if prefix + name in origins:
                raise InputError(f"Two features would be named {prefix + name}. Rename a region, or use fewer sources.")
            origins[prefix + name] = origin._replace(region=region)
    return origins
