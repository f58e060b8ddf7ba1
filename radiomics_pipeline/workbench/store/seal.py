"""The proof that a study's list of chosen places is this user's own, and did not arrive with the folder."""

import hmac
import os
import secrets
from contextlib import suppress

from radiomics_pipeline.runtime.state import state_folder

_PASSING_KEY = "RADIOMICS_WORKBENCH_KEY"


def seal(places: list[str]) -> str:
    """A text that only this user, on this computer, can make for these places."""
    return hmac.new(_key(), ascii(places).encode(), "sha256").hexdigest()


def _key() -> bytes:
    """The user's secret, which is kept outside every study."""
    with suppress(OSError, RuntimeError):
        path = state_folder() / "workbench.key"
        if not path.exists():
            with suppress(FileExistsError), path.open("xb") as file:
                file.write(secrets.token_bytes())
        if key := path.read_bytes():
            return key
    # With nowhere to keep one, the key lasts as long as this server, whose jobs inherit it.
    return os.environ.setdefault(_PASSING_KEY, secrets.token_hex()).encode()
