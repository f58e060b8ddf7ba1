"""Settling the one protocol by which all of a run's tables were measured, or are to be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from radiomics_pipeline.batch.manifest import InferredManifest, is_manifest, region_names, region_of
from radiomics_pipeline.batch.needed import needed_protocol
from radiomics_pipeline.batch.protocols import (
    ExtractionOptions,
    check_same_features,
    other_rims,
    read_protocol,
    with_manifests_label,
)
from radiomics_pipeline.batch.regions.roles import require_paired, with_roles
from radiomics_pipeline.features.sources.registry import feature_origins
from radiomics_pipeline.predictor import Predictor
from radiomics_pipeline.recipe.protocol import UNNAMED, Origin, Protocol
from radiomics_pipeline.recipe.regions import Rim, SeededPerturbations, rims_by_name
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import listed
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.names import is_feature, spelling_key


def training_protocol(
    tables: Sequence[Table], request: ExtractionOptions, perturbations: SeededPerturbations | None
) -> Protocol | None:
    """None if there are no scans, and no record of how any features were measured."""
    recorded = _recorded_protocols(tables)
    manifests = list(filter(is_manifest, tables))
    if perturbations:
        _require_scans(tables)
    if request.rims:
        _require_rim_columns(tables, request.rims)
    if not (recorded or manifests or request.params):
        if replace(request, rim=None) != ExtractionOptions():
            raise InputError(
                "--as-stored, --engine and --any-units say how features are measured, but the parameters behind "
                "these tables are unknown. Give --params too, or leave them out."
            )
        return None
    protocol = request.protocol(min(recorded.values(), key=lambda one: not one.tumour_regions, default=None))
    rims = next((one.named_rims.values() for one in (protocol, *recorded.values()) if one.named_rims), ())
    added = {name: own for one in (*recorded.values(), protocol) for name, own in one.added_sources.items()}
    protocol = protocol.with_rims(rims).model_copy(update={"added_sources": added})
    named = [*(theirs.regions for theirs in recorded.values()), *map(region_names, manifests)] or [protocol.regions]
    stated = (*recorded.values(), protocol)
    regions = tuple({spelling_key(region): region for regions in named for region in regions}.values())
    if any(named) and not all(named):
        body = {spelling_key(region) for one in stated for region in one.body_composition}
        if not body.issuperset(map(spelling_key, regions)):
            raise InputError(
                "Some of the tables name their regions and some do not. Give every manifest a Region column."
            )
        regions = ("", *regions)
    any_units = any(one.any_units for one in (protocol, *recorded.values()))
    # Tables of different structures leave the choice to each new manifest.
    label = (
        protocol.label if len({theirs.label for theirs in recorded.values() if theirs.tumour_regions}) <= 1 else None
    )
    settled = {"regions": regions, "any_units": any_units, "label": label, "perturbations": perturbations}
    protocol = with_roles(
        protocol.model_copy(update=settled),
        [pair for one in stated for pair in one.changes],
        [tissue for one in stated for tissue in one.body_composition.items()],
    )
    check_same_features(recorded, protocol, "this run")
    for name, theirs in recorded.items():
        # Training would use a further rim's columns too, and the model could not measure them.
        if theirs.tumour_regions and theirs.named_rims != protocol.named_rims:
            raise other_rims(name, theirs, protocol, "this run")
    require_paired(protocol, named)
    return with_manifests_label(protocol, manifests)


def model_protocol(tables: Sequence[Table], predictor: Predictor, *, any_units: bool) -> Protocol | None:
    """None if the model measures no scans."""
    features = [item.name for item in predictor.inputs if item.radiomic]
    if (needed := needed_protocol(predictor)) is not None:
        protocol = _without_typed_regions(ExtractionOptions(any_units=any_units).protocol(needed), tables, predictor)
        recorded = _recorded_protocols(tables)
        check_same_features(recorded, needed, "the model")
        if needed.regions and not protocol.regions:
            return None
        _check_labels(recorded, protocol)
        _check_measurable(tables, protocol, features)
        _check_regions(tables, protocol, [region for theirs in recorded.values() for region in theirs.regions or [""]])
        if manifests := list(filter(is_manifest, tables)):
            require_paired(protocol, [*(theirs.regions for theirs in recorded.values()), *map(region_names, manifests)])
        return protocol
    if features and _must_measure(tables, features):
        raise InputError(
            "The model was trained on features whose extraction parameters are unknown, so it cannot measure scans. "
            "Give a table of the features, or train again with --params."
        )
    return None


def recorded_origins(tables: Sequence[Table]) -> dict[str, Origin]:
    """By column, the origin of every feature that is recorded beside one of these tables."""
    protocols = _recorded_protocols(tables).values()
    return {name: origin for protocol in protocols for name, origin in feature_origins(protocol).items()}


def unchecked(tables: Sequence[Table]) -> Iterator[str]:
    """What a study should say where it cannot tell that all features were measured alike."""
    recorded = _recorded_protocols(tables)
    if unknown := [table.name for table in _with_features(tables) if not table.beside("params.yaml")]:
        yield f"No .params.yaml lies beside {listed(unknown)}, so how its features were extracted was not checked."
    if len(labels := {theirs.label for theirs in recorded.values() if theirs.label}) > 1:
        yield f"The tables were extracted with different labels: {listed(sorted(labels))}."


def _without_typed_regions(protocol: Protocol, tables: Sequence[Table], predictor: Predictor) -> Protocol:
    """Like any clinical value, body composition may be given as numbers. Then no mask of it is needed."""
    typed = set(protocol.body_composition)
    for name, (region, _) in protocol.body_columns.items():
        if name in predictor.by_name and not any(table.find(name) for table in tables):
            typed.discard(region)
    typed -= {region for table in tables if is_manifest(table) for region in regions_in(table, protocol)}
    return protocol.keeping(set(protocol.regions) - typed)


def _with_features(tables: Sequence[Table]) -> list[Table]:
    return [table for table in tables if any(map(is_feature, table.columns))]


def _must_measure(tables: Sequence[Table], features: list[str]) -> bool:
    """Whether the tables list scans, and hold none of the model's features."""
    return any(map(is_manifest, tables)) and not any(table.find(name) for table in tables for name in features)


def _check_labels(recorded: dict[str, Protocol], protocol: Protocol) -> None:
    for name, theirs in recorded.items():
        if theirs.label and protocol.label and spelling_key(theirs.label) != spelling_key(protocol.label):
            raise InputError(
                f"{name} was extracted with --label {theirs.label}, and the model's features with {protocol.label}. "
                "If that is the same structure, name it in the manifest's Label column instead."
            )


def _check_measurable(tables: Sequence[Table], protocol: Protocol, features: list[str]) -> None:
    """A DataFrame carries no record of its regions or its rim."""
    if not _must_measure(tables, features):
        return
    measured = set(map(spelling_key, feature_origins(protocol)))
    if lacking := [name for name in features if is_feature(name) and spelling_key(name) not in measured]:
        raise InputError(
            f"The model needs {lacking[0]}, which the parameters stored in it do not give. Give a table of the "
            "features, or train again with the .params.yaml that `extract` wrote as --params."
        )


def _require_scans(tables: Sequence[Table]) -> None:
    measured = _with_features(tables)
    if measured or not any(map(is_manifest, tables)):
        raise InputError(
            f"The recipe asks for perturbations, which are measured on scans, but {(measured or tables)[0].name} "
            f"{'holds features already' if measured else 'lists no scans'}. "
            "Give the manifest instead, or remove `perturbations` from the recipe."
        )


def _require_rim_columns(tables: Sequence[Table], rims: Sequence[Rim]) -> None:
    if any(map(is_manifest, tables)) and not _with_features(tables):
        return
    features = [name for table in tables for name in table.columns if is_feature(name)]
    for rim in rims_by_name(rims):
        if not any(f"_{rim}_" in f"_{name}" for name in features):
            names = ", ".join(table.name for table in tables if not is_manifest(table))
            options = " ".join(f"--rim {one.width:g}" for one in rims)
            raise InputError(
                f"The recipe asks for a rim, but there are no {rim}_ features in {names}. Give the manifest instead, "
                f"extract again with {options}, or remove `rim` from the recipe."
            )


def _recorded_protocols(tables: Sequence[Table]) -> dict[str, Protocol]:
    """By table, the protocol that `extract` left beside it."""
    paths = {str(table.folder / table.name): table.beside("params.yaml") for table in tables}
    return {name: read_protocol(path) for name, path in paths.items() if path}


def _check_regions(tables: Sequence[Table], protocol: Protocol, measured: list[str]) -> None:
    manifests = list(filter(is_manifest, tables))
    given = {region_of(name, protocol) for name in measured}
    given |= {region for table in manifests for region in regions_in(table, protocol)}
    listed_regions = protocol.listed_regions or (UNNAMED,)
    absent = [region or UNNAMED for region in protocol.regions if region not in given]
    for table in manifests:
        if isinstance(table, InferredManifest) and region_names(table) and not protocol.regions:
            raise InputError(
                f"The folder {table.name} holds the phases {listed(list(region_names(table)))}, but the model was "
                "trained on one unnamed region. Give a folder with only the phase that it was trained on, or a "
                "manifest that lists that phase's scans."
            )
        if region_names(table) and not protocol.regions:
            raise InputError(
                f"{table.name} names regions, but the model was trained on one unnamed region. "
                "Keep one row for each patient, and remove the Region column."
            )
        if protocol.regions and (absent or not regions_in(table, protocol)):
            raise InputError(
                f"{table.name} has no Region {', '.join(absent or listed_regions)}, which the model was trained on. "
                f"Give each patient a row for each of: {', '.join(listed_regions)}."
            )


def regions_in(table: Table, protocol: Protocol) -> tuple[str, ...]:
    """Those of the protocol's regions that this manifest has rows for, as the protocol spells them."""
    own = {region_of(name, protocol) for name in region_names(table) or [""]}
    return tuple(region for region in protocol.regions if region in own)
