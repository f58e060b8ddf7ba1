"""Every source of features, under the name by which a protocol asks for it."""

from collections.abc import Mapping
from typing import Any

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.builtin import BuiltinEngine
from radiomics_pipeline.features.sources.changes import change_columns
from radiomics_pipeline.features.sources.deep.source import DEEP, DeepFeatures
from radiomics_pipeline.features.sources.engine import RadiomicsEngine
from radiomics_pipeline.features.sources.habitats import HABITATS, Habitats
from radiomics_pipeline.features.sources.largest_slice import SLICE, LargestSlice
from radiomics_pipeline.features.sources.layout import parts_of
from radiomics_pipeline.features.sources.pyradiomics import PyRadiomicsEngine
from radiomics_pipeline.recipe.protocol import Origin, Protocol
from radiomics_pipeline.recipe.regions import BODY_COMPOSITION
from radiomics_pipeline.runtime.errors import InputError

SOURCES: dict[str, type[FeatureSource]] = {
    "builtin": BuiltinEngine,
    "pyradiomics": PyRadiomicsEngine,
    SLICE: LargestSlice,
    HABITATS: Habitats,
    DEEP: DeepFeatures,
}


def sources_of(protocol: Protocol) -> list[FeatureSource]:
    """The protocol's engine and then its added sources, in the order of their columns."""
    if unknown := [name for name in protocol.added_sources if name not in SOURCES]:
        raise InputError(
            f'The features need the source "{unknown[0]}", which this version lacks. Upgrade radiomics-pipeline.'
        )
    if protocol.as_stored and DEEP in protocol.added_sources:
        raise InputError(
            "A network must see every tumour the same way up, which --as-stored prevents. Leave out it or --deep.",
            option="as_stored",
        )
    engine = SOURCES[protocol.engine](protocol.parameters)
    assert isinstance(engine, RadiomicsEngine)
    return [engine, *(SOURCES[name].beside(engine, settings) for name, settings in protocol.added_sources.items())]


def same_source(name: str, one: Mapping[str, Any] | None, other: Mapping[str, Any]) -> bool:
    """Whether two records of an added source give the same values."""
    incidental = dict.fromkeys(SOURCES.get(name, FeatureSource).incidental)
    return one is not None and {**one, **incidental} == {**other, **incidental}


def measured_columns(protocol: Protocol) -> dict[str, dict[str, Origin]]:
    """By region, the columns that a manifest's row of that region gives, in order and with their origins."""
    sources = sources_of(protocol)
    columns: dict[str, dict[str, Origin]] = {region: {} for region in protocol.regions or [""]}
    prefixes, names = set(), set()
    for region, origins in columns.items():
        for part in parts_of(protocol, region, sources):
            if part.prefix in prefixes:
                raise InputError(f'The region "{part.prefix[:-1]}" has the name of another region\'s rim. Rename it.')
            prefixes.add(part.prefix)
            for name, origin in part.columns():
                if name in names:
                    raise InputError(f"Two features would be named {name}. Rename a region, or use fewer sources.")
                names.add(name)
                origins[name] = origin
    for name, (region, _) in protocol.body_columns.items():
        columns[region][name] = Origin(BODY_COMPOSITION, region)
    return columns


def feature_origins(protocol: Protocol) -> dict[str, Origin]:
    """Every column that the protocol gives, with its origin: region by region, source by source, then changes."""
    measured = measured_columns(protocol)
    origins = {name: origin for own in measured.values() for name, origin in own.items()}
    for change in change_columns(protocol, measured):
        if change.name in origins:
            raise InputError(f"Two features would be named {change.name}. Rename a region.")
        origins[change.name] = change.origin
    return origins
