"""The source of deep features, and the two ways in which a user names its network."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

import numpy as np
from pydantic import ValidationError

from radiomics_pipeline.features.sources.base import FeatureSource
from radiomics_pipeline.features.sources.deep import folders
from radiomics_pipeline.features.sources.deep.network import describe, embed, recorded_network, require_timm
from radiomics_pipeline.features.sources.deep.settings import DeepSettings
from radiomics_pipeline.recipe.protocol import Origin, Protocol
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import counted
from segmentation_io.volume import Region, Spacing, Volume, tight_region

DEEP = "deep"


class DeepFeatures(FeatureSource):
    """The mean embedding of a few axial sections of the tumour."""

    in_rims = False
    incidental = ("network",)  # the same weights may come from the hub or from a folder

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        try:
            self.recorded = DeepSettings.model_validate(settings)
        except ValidationError:
            raise InputError(
                "The record of the deep features' network cannot be understood. Extract again, or upgrade "
                "radiomics-pipeline if a later version wrote it."
            ) from None
        # It travels to the workers, which may not share this user's notes and cache.
        self._folder = folders.FOUND.get(self.recorded.weights_sha256)

    def columns(self) -> dict[str, Origin]:
        """Numbered from deep_0001. Their count is on record, so naming them needs no network."""
        return {f"{DEEP}_{number:04}": Origin(DEEP) for number in range(1, self.recorded.columns + 1)}

    def margin(self, spacing: Spacing) -> tuple[int, int, int]:
        """The crops need none. A perturbation moves the region a little, and interpolates there."""
        return 2, 2, 2

    def fingerprint(self) -> str:
        """The record, and the versions of the libraries that run the network."""
        versions = [found.version for name in ("timm", "torch") for found in metadata.distributions(name=name)]
        return " ".join([DEEP, self.recorded.model_dump_json(exclude={"network"}), *versions])

    def check_installed(self) -> None:
        """Find the recorded weights, and download them if need be, before any worker starts."""
        require_timm()
        self._folder = folders.recorded_folder(self.recorded, self._folder, may_download=True)

    def measure(self, volume: Volume, region: Region) -> dict[str, float]:
        """A section that is chosen twice counts twice."""
        from radiomics_pipeline.features.sources.deep.crops import chosen_sections, crop

        network = recorded_network(self.recorded, self._folder)
        sections = chosen_sections(region, self.recorded.sections)
        embeddings = {at: embed(network, crop(volume, region, at, self.recorded)) for at in set(sections)}
        mean = np.mean([embeddings[at] for at in sections], axis=0)
        if not np.isfinite(mean).all():
            raise InputError("the network gives no number for this tumour. Check the scan's values and the weights.")
        return dict(zip(self.columns(), mean.tolist(), strict=True))

    def parts(self, volume: Volume, region: Region) -> dict[str, Region]:
        """The voxels that the crops hold. Finding them needs no network."""
        from radiomics_pipeline.features.sources.deep.crops import chosen_sections

        sections = sorted(set(chosen_sections(region, self.recorded.sections)))
        inside = np.zeros_like(region.inside)
        inside[sections] = region.inside[sections]
        seen = tight_region(inside, region.start)
        assert seen
        return {counted(len(sections), "axial section"): seen}


def deep_settings(network: str) -> dict[str, Any]:
    """What a protocol records for `extract --deep NETWORK`."""
    require_timm()
    name, folder = folders.named_folder(network)
    settings = describe(folder, name)
    if name is None:
        folders.remember(folder, settings)
    return settings.model_dump(mode="json")


def supply_network(network: str, protocol: Protocol | None) -> None:
    """Take a model's network from where `predict --deep NETWORK` says, if it is the recorded one."""
    if protocol is None or DEEP not in protocol.added_sources:
        raise InputError("This model measures no deep features. Leave out --deep.", option="deep")
    recorded = DeepFeatures(protocol.added_sources[DEEP]).recorded
    require_timm()
    _, folder = folders.named_folder(network)
    folders.check_same_network(folder, recorded)
    folders.remember(folder, recorded)
