"""What a page must say before a deep network is run: what is not installed, and what would be downloaded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from radiomics_pipeline.runtime.errors import InputError

if TYPE_CHECKING:
    from radiomics_pipeline.predictor import Predictor


@dataclass(frozen=True)
class Lack:
    """Why a model's network cannot run as this computer stands."""

    words: str
    takes_folder: bool  # whether naming the network's folder would help


def what_to_install() -> str:
    """The sentence that says it, or nothing if networks can run."""
    from radiomics_pipeline.features.sources.deep.network import require_timm

    try:
        require_timm()
    except InputError as error:
        return f"{str(error).replace('`', '')} Then start the workbench again."
    return ""


def network_lack(predictor: Predictor) -> Lack | None:
    """None if the model needs no network, or has it at hand. It makes no request."""
    from radiomics_pipeline.batch.needed import needed_protocol

    if (protocol := needed_protocol(predictor)) is None or "deep" not in protocol.added_sources:
        return None
    from radiomics_pipeline.features.sources.deep.folders import recorded_folder
    from radiomics_pipeline.features.sources.deep.source import DeepFeatures

    if missing := what_to_install():
        return Lack(f"This model describes scans with a deep network. {missing}", takes_folder=False)
    recorded = DeepFeatures(protocol.added_sources["deep"]).recorded
    try:
        recorded_folder(recorded, None, may_download=False)
    except InputError:
        remedy = (
            "Measuring a scan will download it from huggingface.co, once, unless you give its folder. "
            "No scan or value is sent."
            if recorded.network
            else "Get its folder from whoever made the model."
        )
        name = recorded.network or recorded.architecture
        return Lack(f"This model needs the network {name}, which is not on this computer. {remedy}", takes_folder=True)
    return None
