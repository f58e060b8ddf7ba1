"""Protocols from options and from parameter files, back to those files, and compared."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml

from radiomics_pipeline.batch.further_settings import read_further_settings, without_mark, write_further_settings
from radiomics_pipeline.batch.manifest import regions_and_labels
from radiomics_pipeline.batch.regions.roles import check_same_roles
from radiomics_pipeline.features import Parameters
from radiomics_pipeline.features.parameters.differences import differing_settings
from radiomics_pipeline.features.parameters.skipped import without_skipped
from radiomics_pipeline.features.sources.registry import same_source
from radiomics_pipeline.files import read_settings, shipped
from radiomics_pipeline.recipe import Recipe
from radiomics_pipeline.recipe.protocol import Engine, Protocol
from radiomics_pipeline.recipe.regions import Rim, SeededPerturbations
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import opening_text
from radiomics_pipeline.tables import Table
from radiomics_pipeline.tables.headers.names import spelling_key

DEFAULT_PRESET = "ct-1130"


@dataclass(frozen=True)
class ExtractionOptions:
    """What the user says of how to measure. What is left out is taken from the record."""

    params: str | os.PathLike[str] | None = None
    as_stored: bool = False
    engine: str | None = None
    any_units: bool = False
    rim: Rim | tuple[Rim, ...] | None = None
    added_sources: Mapping[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.engine not in (None, *get_args(Engine)):
            raise InputError(f'There is no engine "{self.engine}". Choose {" or ".join(get_args(Engine))}.')

    @property
    def rims(self) -> tuple[Rim, ...]:
        """The rims that are asked for, be they none, one or several."""
        return (self.rim,) if isinstance(self.rim, Rim) else self.rim or ()

    def protocol(self, recorded: Protocol | None = None) -> Protocol:
        """The `recorded` protocol, or else the default preset, overruled by whatever the user has said."""
        base = recorded or read_protocol(self.params or DEFAULT_PRESET)
        if recorded and self.params is not None:
            own = read_protocol(self.params)
            base = recorded.model_copy(update={key: getattr(own, key) for key in own.model_dump(exclude_defaults=True)})
            if own.named_rims:
                base = base.with_rims(own.named_rims.values())
        options = {
            "as_stored": self.as_stored,
            "engine": self.engine,
            "any_units": self.any_units,
            "added_sources": {**base.added_sources, **self.added_sources},
        }
        base = base.model_copy(update={name: value for name, value in options.items() if value})
        return base.with_rims(self.rims) if self.rims else base


def with_manifests_label(protocol: Protocol, manifests: Sequence[Table]) -> Protocol:
    """If every tumour's row overrules the parameters' label alike, new patients must not fall back to it."""
    body = set(map(spelling_key, protocol.body_composition))
    labels = {
        label for table in manifests for region, label in regions_and_labels(table) if spelling_key(region) not in body
    }
    if len(labels) == 1 and "" not in labels and protocol.parameters.get("setting", {}).get("label") is not None:
        return protocol.model_copy(update={"label": labels.pop()})
    return protocol


def perturbations_of(recipe: Recipe) -> SeededPerturbations | None:
    """The recipe's perturbations, if it asks for any, with its seed."""
    limits = recipe.perturbations
    return SeededPerturbations(seed=recipe.seed, **limits.model_dump()) if limits else None


def read_protocol(name_or_file: str | os.PathLike[str]) -> Protocol:
    """The protocol of a preset or a parameter file, with any further settings that `extract` recorded for it."""
    parameters = Parameters.from_mapping(read_settings(name_or_file, "params")).to_mapping()
    path = shipped("params").get(str(name_or_file), Path(name_or_file))
    try:
        return Protocol(parameters=parameters, perturbations=None, **read_further_settings(path))
    except InputError:
        raise
    except TypeError, ValueError, RecursionError:
        raise InputError(
            f'{path.name}: the settings behind the line that begins "# radiomics-pipeline:" cannot be understood. '
            "Extract again, or upgrade radiomics-pipeline if a later version wrote them."
        ) from None


def skipped_parameters(name_or_file: str | os.PathLike[str] | None, *, with_maps: bool = False) -> list[str]:
    """A sentence on the parts of a parameter file that give no column, if it has any."""
    mapping = read_settings(name_or_file, "params") if name_or_file else {}
    if with_maps:
        mapping.pop("voxelSetting", None)
    parts = without_skipped(mapping)[1]
    if not parts:
        return []
    return [f"As in PyRadiomics, these parts of {Path(str(name_or_file)).name} were passed over: {'; '.join(parts)}."]


def write_protocol(protocol: Protocol, path: Path, own_text: bytes | None = None) -> None:
    """Write the parameter file and, only if there is more to record, the further settings beside it.

    `own_text` is that of a user's own file, which holds these parameters already.
    """
    text = without_mark(own_text or yaml.safe_dump(protocol.parameters, sort_keys=False).encode())
    if settings := protocol.model_dump(mode="json", exclude={"parameters"}, exclude_defaults=True):
        text = text.rstrip(b"\n") + b"\n" + write_further_settings(settings, path)
    path.write_bytes(text)


def is_written_protocol(path: Path) -> bool:
    """Whether a file is laid out exactly as `write_protocol` does it, without a user's comments or spacing."""
    text = without_mark(opening_text(path).encode())
    try:
        settings = read_settings(path, "params")
    except InputError:
        return False
    sections = ["imageType", "featureClass", "setting"]
    return list(settings) == sections and text == yaml.safe_dump(settings, sort_keys=False).encode()


def check_same_features(recorded: Mapping[str, Protocol], wanted: Protocol, whose: str) -> None:
    """Features of one name differ with the settings behind them, and nothing in their values shows it."""
    check_same_roles(recorded, wanted, whose)
    for name, theirs in recorded.items():
        if not (theirs.tumour_regions and wanted.tumour_regions):  # Body composition follows none of these settings.
            continue
        differing = differing_settings(*(Parameters.from_mapping(one.parameters) for one in (theirs, wanted)))
        if theirs.as_stored != wanted.as_stored:
            differing.append("--as-stored")
        if theirs.engine != wanted.engine:
            differing.append("--engine")
        for source, settings in wanted.added_sources.items():
            if not same_source(source, theirs.added_sources.get(source), settings):
                differing.append(f'the source "{source}"')
        if differing:
            raise InputError(
                f"{name} was extracted with other parameters than those of {whose}: they differ in "
                f"{', '.join(differing)}. Give the manifest instead, or extract again with the same parameters."
            )
        if not wanted.named_rims.items() <= theirs.named_rims.items():
            raise other_rims(name, theirs, wanted, whose)


def other_rims(name: str, theirs: Protocol, wanted: Protocol, whose: str) -> InputError:
    """The refusal of a table whose rims are not those that are wanted, with the options that would give them."""
    rims = wanted.named_rims.values()
    had, needed = (" and ".join(map(str, one.named_rims.values())) or "no rim" for one in (theirs, wanted))
    if wanted.rim and wanted.rim in theirs.rims:
        needed += ", alone"
    ranges = {f"--rim-range {rim.hu_range[0]:g} {rim.hu_range[1]:g}" for rim in rims if not rim.inner}
    # One --rim-range serves every rim, so only a recipe can give them different ranges.
    options = " ".join([*(f"--rim {rim.width:g}" for rim in rims), *ranges]) if len(ranges) < 2 else None
    again = f", or extract again with {options}" if options else ""
    return InputError(f"{name} was extracted with {had}, but {whose} needs {needed}. Give the manifest instead{again}.")
