"""Finding the folder that holds a network, and making sure that it is the recorded one.

A protocol holds no path. The folders that the user has named are noted on this machine, under their weights' hash.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from radiomics_pipeline.features.sources.deep import hub
from radiomics_pipeline.features.sources.deep.hub import CONFIG, WEIGHTS
from radiomics_pipeline.features.sources.deep.settings import HUB_NAME, DeepSettings
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import replacing
from radiomics_pipeline.runtime.state import state_folder

_PICKLES = (".bin", ".pth", ".pt", ".ckpt", ".pkl", ".tar")
# By the weights' hash, the folders that this process has found. They serve even where no note can be written.
FOUND: dict[str, Path] = {}


def named_folder(network: str) -> tuple[str | None, Path]:
    """The name on the hub, if it is one, and the folder of what the user typed. It is downloaded if need be."""
    path = Path(os.path.expanduser(network))  # noqa: PTH111  # Path's own raises for an unknown user
    if network and path.is_dir():
        return None, _complete(path.resolve())
    name = network if network.startswith("timm/") else f"timm/{network}"
    # A name on the hub has a tag after a dot. So a mistyped folder's name is not sent there.
    if not re.fullmatch(HUB_NAME, name) or "." not in name or path.exists():
        raise InputError(
            f'"{network}" is neither a folder nor the full name of one of timm\'s networks. Give a name such as '
            f"timm/resnet18.a1_in1k, or the folder that holds {CONFIG} and {WEIGHTS}.",
            option="deep",
        )
    return name, hub.cached(name) or hub.download(name)


def _complete(folder: Path) -> Path:
    if not (folder / WEIGHTS).is_file() and (
        pickles := sorted(path.name for path in folder.glob("*") if path.suffix.lower() in _PICKLES)
    ):
        raise InputError(
            f"{folder} has {pickles[0]} but no {WEIGHTS}. Such a file can run code, so it is never opened. Get the "
            f"network's {WEIGHTS}, or have its author save it with timm.models.save_for_hf(safe_serialization=True).",
            option="deep",
        )
    if lacking := [name for name in (CONFIG, WEIGHTS) if not (folder / name).is_file()]:
        raise InputError(
            f"{folder} has no {lacking[0]}. Give the folder that holds a timm network's {CONFIG} and {WEIGHTS}.",
            option="deep",
        )
    return folder


def hashes(folder: Path) -> tuple[str, str]:
    """The SHA-256 of the weights, and of what shapes the network. A licence or labels in its config do not count."""
    try:
        with (folder / WEIGHTS).open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").hexdigest()
        config = json.loads((folder / CONFIG).read_bytes())
        inputs = config.get("pretrained_cfg", config)
        layout = [config["architecture"], config.get("model_args") or {}, inputs.get("global_pool")]
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}). Copy it again.", option="deep") from None
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise InputError(
            f"{folder / CONFIG} does not describe a timm network. Give one that timm saved.", option="deep"
        ) from None
    return weights, hashlib.sha256(json.dumps(layout, sort_keys=True).encode()).hexdigest()


def check_same_network(folder: Path, settings: DeepSettings) -> None:
    """Refuse any network but the recorded one, as its columns would have the same names and mean something else."""
    weights, layout = hashes(folder)
    if weights != settings.weights_sha256:
        finding = f"other weights (SHA-256 {weights[:12]}…, not {settings.weights_sha256[:12]}…)"
    elif layout != settings.layout_sha256:
        finding = f"the same weights under another {CONFIG}"
    else:
        return
    raise InputError(
        f"The deep features need the {settings.architecture} that first measured them, but {folder} holds {finding}. "
        "Give --deep the folder with the original files.",
        option="deep",
    )


def remember(folder: Path, settings: DeepSettings) -> None:
    """Note a folder that the user has named, so that later runs on this machine need no option."""
    FOUND[settings.weights_sha256] = folder
    with suppress(OSError, InputError, RuntimeError):
        note = _note(settings)
        note.parent.mkdir(parents=True, exist_ok=True)
        with replacing(note) as scratch:
            scratch.write_bytes(os.fsencode(folder))


def recorded_folder(settings: DeepSettings, likely: Path | None, *, may_download: bool) -> Path:
    """A folder with exactly the recorded network: the `likely` one, one that was named before, or the hub's."""
    refusal = None
    for folder in _candidates(settings, likely, may_download=may_download):
        if (folder / WEIGHTS).is_file():
            try:
                check_same_network(folder, settings)
            except InputError as error:
                refusal = refusal or error
            else:
                FOUND[settings.weights_sha256] = folder
                return folder
    raise refusal or InputError(
        f"The deep features need a {settings.architecture} whose weights (SHA-256 {settings.weights_sha256[:12]}…) are "
        f"not on this machine. Get its {CONFIG} and {WEIGHTS} from whoever made the model, and give --deep FOLDER. "
        "On a cluster, every worker must see that folder.",
        option="deep",
    )


def _candidates(settings: DeepSettings, likely: Path | None, *, may_download: bool) -> Iterator[Path]:
    if likely:
        yield likely
    with suppress(OSError, RuntimeError):
        yield Path(os.fsdecode(_note(settings).read_bytes()))
    if settings.network:
        if folder := hub.cached(settings.network):
            yield folder
        elif may_download:
            yield hub.download(settings.network)


def _note(settings: DeepSettings) -> Path:
    return state_folder() / "networks" / settings.weights_sha256
