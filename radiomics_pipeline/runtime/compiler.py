"""Compiling kernels with numba: where the results are kept, and telling the user about the wait."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from radiomics_pipeline.runtime.events import notify
from radiomics_pipeline.runtime.outputs.lock import try_lock

_IMPORT = re.compile(r"^(?:from (\.*)([\w.]*) )?import (\([^)]*\)|.*)", re.MULTILINE)
# The process that holds a lock may have been suspended, so no other waits for it for ever.
_POLL_SECONDS, _MOST_POLLS = 0.05, 1200


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator that compiles a function at its first call, with numba's `options`, and keeps the result on disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
        try:
            compiled.enable_caching()
        except RuntimeError:  # neither the installation nor the home folder can be written to
            with suppress(OSError, RuntimeError):  # with no folder at all, each run compiles
                _cache_in(_private_folder(), compiled)
        # Numba watches only a kernel's own file, and would go on running the old code of those that it calls.
        with suppress(AttributeError):
            stamp = _sources_stamp(function.__module__, Path(function.__code__.co_filename).absolute())
            compiled._cache._cache_file._source_stamp = stamp
            compiled.compile = partial(_compile_in_turn, compiled, compiled.compile)
        return compiled

    return (lambda function: function) if numba.config.DISABLE_JIT else decorate


def load_compiler() -> None:
    """Load the parts of numba that it would load at the first call of any kernel."""
    cpu_target.target_context.refresh()


def announcing(subject: str) -> AbstractContextManager[Any]:
    """If anything has to be compiled within this block, say so once."""
    return event.install_listener("numba:compile", _Announcer(subject))


class _Announcer(event.Listener):
    def __init__(self, subject: str) -> None:
        self._subject, self._announced = subject, False

    def on_start(self, _: Any) -> None:
        if not self._announced:
            wait = "This happens once after installing, and takes up to a minute."
            notify(f"Compiling {self._subject}. {wait}")
        self._announced = True

    def on_end(self, _: Any) -> None:
        """Nothing to add."""


def _compile_in_turn(compiled: Any, compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """Of several processes that lack a kernel, one compiles it, and the others wait and then load it."""
    with global_compiler_lock, ExitStack() as held:
        with suppress(AttributeError, OSError):
            index = compiled._cache._cache_file
            if not compiled.is_compiling and all(kept != signature for kept, *_ in index._load_index()):
                lock = held.enter_context(Path(f"{index._index_path}.lock").open("ab"))
                for _ in range(_MOST_POLLS):
                    if try_lock(lock.fileno()):
                        break
                    time.sleep(_POLL_SECONDS)
        return compile_or_load(signature)


@cache
def _sources_stamp(module: str, file: Path) -> list[tuple[float, int]]:
    """The time and size of a kernel's file, and of every file of its project that this imports, at any remove."""
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    files = [file]
    for source in files:
        files += [imported for imported in _imported_files(source, root) if imported not in files]
    return [(status.st_mtime, status.st_size) for status in map(Path.stat, sorted(files))]


@cache
def _imported_files(source: Path, root: Path) -> set[Path]:
    """Only what a file imports at its top level can reach a kernel. Parsing it in full would slow every start."""
    found: set[Path] = set()
    for dots, package, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        base = (source.parents[len(dots) - 1] if dots else root).joinpath(*package.split("."))
        for path in [base, *(base.joinpath(*name.split(".")) for name in re.findall(r"[\w.]+", names))]:
            found.update(filter(Path.is_file, [path.with_name(f"{path.name}.py"), path / "__init__.py"]))
    return found


def _cache_in(folder: Path, compiled: Any) -> None:
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = usual


def _private_folder() -> Path:
    """A folder among the temporary files. What it holds will be run, so nobody else may be able to write to it."""
    user = 0 if sys.platform == "win32" else os.getuid()  # on Windows, each user has their own temporary files
    folder = Path(tempfile.gettempdir(), f"radiomics-pipeline-kernels-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if sys.platform != "win32" and (folder.is_symlink() or status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"{folder} is not private")
    return folder
