"""The proof that a study's list of chosen places is this user's own, and did not arrive with the folder."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

_PASSING_KEY = "RADIOMICS_WORKBENCH_KEY"


def seal(places: list[str]) -> str:
    """A text that only this user, on this computer, can make for these places."""
    return hmac.new(_key(), ascii(places).encode(), "sha256").hexdigest()


def _key() -> bytes:
    """The user's secret, which is kept outside every study."""
    with suppress(OSError, RuntimeError):
        base = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/state"
        path = Path(base, "radiomics-pipeline", "workbench.key")
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError), path.open("xb") as file:
                file.write(secrets.token_bytes())
        if key := path.read_bytes():
            return key
    # With nowhere to keep one, the key lasts as long as this server, whose jobs inherit it.
    return os.environ.setdefault(_PASSING_KEY, secrets.token_hex()).encode()
