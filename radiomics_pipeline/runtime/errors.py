"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the case, the finding and the remedy.

    `option` is the option at fault, spelt as its keyword argument, such as "rim_range". It is None if that is unknown.
    """

    def __init__(self, message: str, *, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class Cancelled(Exception):
    """The work stopped because `Run.cancel` was called."""

    def __init__(self, message: str = "The run was cancelled. Earlier outputs are as they were.") -> None:
        super().__init__(message)


@contextmanager
def at_fault(option: str) -> Iterator[None]:
    """Put any InputError of this block down to `option`, unless it already names one."""
    try:
        yield
    except InputError as error:
        error.option = error.option or option
        raise
