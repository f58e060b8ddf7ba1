"""Building a timm network from a folder, and running it on the CPU."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.sources.deep.folders import hashes, recorded_folder
from radiomics_pipeline.features.sources.deep.hub import WEIGHTS
from radiomics_pipeline.features.sources.deep.settings import WINDOWS, DeepSettings
from radiomics_pipeline.runtime.errors import InputError


def require_timm() -> None:
    """Raise an InputError that says what to install. It imports nothing, as PyTorch takes seconds to load."""
    if not all(map(find_spec, ("timm", "torch", "safetensors", "huggingface_hub"))):
        raise InputError(
            "Deep features need timm and PyTorch, which are not installed. In this program's source folder, run "
            '`pip install ".[deep]"`.',
            option="deep",
        )


def describe(folder: Path, name: str | None) -> DeepSettings:
    """What a protocol records of the network in this folder, which is run once to count its columns."""
    weights, layout = hashes(folder)
    try:
        network = _build(folder)
        config = network.pretrained_cfg
        channels, side, _ = config["input_size"]
        return DeepSettings(
            network=name,
            architecture=config["architecture"],
            weights_sha256=weights,
            layout_sha256=layout,
            columns=len(embed(network, np.zeros((channels, side, side), np.float32))),
            pixels=side,
            windows=WINDOWS[:channels],
            mean=config["mean"],
            std=config["std"],
        )
    except Exception as error:  # timm and safetensors have no one class for files that do not fit
        finding = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(
            f"The network in {folder} cannot be used ({finding}). Give the two files of one timm network that takes "
            "square pictures of up to three channels.",
            option="deep",
        ) from None


@lru_cache(maxsize=1)
def recorded_network(settings: DeepSettings, likely: Path | None) -> Any:
    """The network, loaded once in each process. A worker checks the weights for itself, and never downloads."""
    require_timm()
    return _build(recorded_folder(settings, likely, may_download=False))


def _build(folder: Path) -> Any:
    import timm
    import torch
    from safetensors.torch import load

    # timm's own loading falls back on pickles, so it only builds the layers. The caller's random numbers are kept.
    with torch.random.fork_rng(devices=[]):
        network = timm.create_model(f"local-dir:{folder}", pretrained=False)
        network.load_state_dict(load((folder / WEIGHTS).read_bytes()), strict=True)
        network.reset_classifier(0)
    return network.eval()


def embed(network: Any, picture: NDArray[np.float32]) -> NDArray[np.float64]:
    """The pooled features of one picture. It goes alone, on one thread, so that sums are always taken in one order."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            return network(torch.from_numpy(picture)[None]).flatten().double().numpy()
    finally:
        torch.set_num_threads(threads)
