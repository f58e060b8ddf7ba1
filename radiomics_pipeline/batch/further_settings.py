"""The settings for which a PyRadiomics parameter file has no key, such as the rim, in a JSON file beside it.

PyRadiomics refuses any key that it does not know, so they cannot stand in the parameter file itself. That file gets one
comment, which says that they exist and gives their checksum. So a copy that leaves them behind is refused, and the
settings of another run are never taken for them.
"""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from radiomics_pipeline.files import MAX_SETTINGS_BYTES
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import opening_text

ENDING = ".extraction.json"
_KEY = "radiomics-pipeline"
# The first release wrote the settings themselves after this mark. It refuses any other text there, as it should.
_MARK = b"# radiomics-pipeline: "


def further_settings_file(params: Path) -> Path:
    """Where the further settings of a parameter file belong: features.extraction.json for features.params.yaml."""
    return params.with_name(params.stem.removesuffix(".params") + ENDING)


def write_further_settings(settings: dict[str, Any], params: Path) -> bytes:
    """Write them beside the parameter file `params`, and return the line with which that file must end."""
    text = json.dumps({_KEY: settings}, indent=2, ensure_ascii=False)
    further_settings_file(params).write_bytes(f"{text}\n".encode())
    return _MARK + f"keep this file with the {ENDING} beside it (checksum {_checksum(settings)})\n".encode()


def read_further_settings(params: Path) -> Any:
    """What is recorded beyond this parameter file, unchecked. A ValueError means that its comment is damaged."""
    lines = params.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    comment = next((line.removeprefix(_MARK) for line in lines if line.startswith(_MARK)), b"{}")
    if not (stated := re.fullmatch(rb"keep this file .*\(checksum ([0-9a-f]+)\)\s*", comment)):
        return json.loads(comment)
    own = further_settings_file(params)
    # The parameter file may have been renamed alone.
    for path in (own, *sorted(params.parent.glob(f"*{ENDING}"))):
        if (settings := _settings_in(path)) is not None and _checksum(settings) == stated[1].decode():
            return settings
    finding = "was changed, or is from another run" if own.exists() else "is missing"
    raise InputError(
        f"{params.name} holds only part of how the features were measured. The rest, such as the regions, the label "
        f"or the rim, is in {own.name}, which {finding}. Copy the one that `extract` wrote into {params.parent}, "
        "or extract again."
    )


def is_further_settings(path: Path) -> bool:
    """Whether `write_further_settings` wrote this file."""
    return _settings_in(path) is not None


def without_mark(text: bytes) -> bytes:
    """A parameter file's text without our comment."""
    return b"".join(line for line in text.splitlines(keepends=True) if not line.startswith(_MARK))


def _settings_in(path: Path) -> Any:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return json.loads(opening_text(path, MAX_SETTINGS_BYTES))[_KEY]
    return None


def _checksum(settings: Any) -> str:
    """Of the values, so that it survives other line endings or indentation."""
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
