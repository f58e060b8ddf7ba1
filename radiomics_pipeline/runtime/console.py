"""Writing to a console, a pipe or a log, none of which may cost a run.

Windows gives redirected output the machine's code page, which may have no minus sign and no Chinese.
"""

import codecs
import io
import sys
from contextlib import suppress
from typing import Any, TextIO

_RESPELL = "radiomics-pipeline-respell"
_PLAIN_SIGNS = {"−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "×": "x", "±": "+/-", "…": "...", "μ": "u"}


def _respell(error: UnicodeError) -> tuple[str, int]:
    """Signs become their plain twins, and anything else an escape that still tells one name from another."""
    assert isinstance(error, UnicodeEncodeError)
    plain = error.object[error.start : error.end].translate(str.maketrans(_PLAIN_SIGNS))
    return plain.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(_RESPELL, _respell)


def respell_standard_streams() -> None:
    """Let stdout and stderr take any text. This is for the command line: a library leaves them as they are."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_RESPELL)


class ProgressStream:
    """The caller's stderr, for messages that the work can do without: writing to it never fails."""

    def __init__(self) -> None:
        # A program started by pythonw.exe has no stderr.
        self._stream: TextIO = sys.stderr or io.StringIO()

    def write(self, text: str) -> int:
        """Write what the stream's encoding allows, or nothing if it is closed or its disk is full."""
        encoding = getattr(self._stream, "encoding", None) or "utf-8"
        with suppress(OSError, ValueError):
            self._stream.write(text.encode(encoding, _RESPELL).decode(encoding))
        return len(text)

    def flush(self) -> None:
        """Flush the stream, if it can be flushed."""
        with suppress(OSError, ValueError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def say(message: str) -> None:
    """Tell the user something on stderr while the work goes on."""
    print(message, file=ProgressStream(), flush=True)
