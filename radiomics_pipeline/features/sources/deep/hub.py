"""The Hugging Face hub: its cache on this machine, and the program's only request to the internet."""

import os
from pathlib import Path

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.events import notify

CONFIG, WEIGHTS = "config.json", "model.safetensors"
_LONGEST_WAIT = 86_400  # seconds


def cached(name: str) -> Path | None:
    """The folder of an earlier download, found without any request."""
    from huggingface_hub import try_to_load_from_cache

    config, weights = (try_to_load_from_cache(name, file) for file in (CONFIG, WEIGHTS))
    return Path(weights).parent if isinstance(config, str) and isinstance(weights, str) else None


def download(name: str) -> Path:
    """Fetch a network's two files into the cache, with no token and no telemetry, and return their folder."""
    from huggingface_hub import constants, errors, hf_hub_download

    # The client has read the variable by now, but its helper for large files reads it for itself.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # Some sites set this to years, meaning "never give up", which overflows when the client connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    notify(f"Downloading {name} from the Hugging Face hub. This is needed only once.")
    try:
        hf_hub_download(name, CONFIG, token=False)
        return Path(hf_hub_download(name, WEIGHTS, token=False)).parent
    except errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError:
        raise InputError(
            f"The Hugging Face hub has no public network {name} with a {WEIGHTS}. Give --deep a full name, "
            "such as timm/resnet18.a1_in1k, or a folder that exists.",
            option="deep",
        ) from None
    except Exception as error:  # the client passes on the errors of its transport and of the disk
        reason = getattr(error, "strerror", None) or "the hub cannot be reached, or does not offer it"
        raise InputError(
            f"{name} is not on this machine, and could not be downloaded ({reason}). Check the name and the "
            f"connection. Without the internet, copy {CONFIG} and {WEIGHTS} from https://huggingface.co/{name} "
            "into a folder, and give --deep FOLDER.",
            option="deep",
        ) from None
