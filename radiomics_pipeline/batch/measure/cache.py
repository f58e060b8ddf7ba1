"""Finished measurements on disk, each under a digest of everything that can move its values."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from uuid import uuid4

import numpy as np
from pydantic import ConfigDict, TypeAdapter
from xxhash import xxh3_128

import segmentation_io
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.batch.measure.measurement import Measurement, Preview, SecondOutline
from radiomics_pipeline.features.sources.layout import parts_of
from radiomics_pipeline.features.sources.registry import sources_of
from radiomics_pipeline.recipe.protocol import Protocol
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.single import make_writable_folder, replacing

_LIBRARIES = ("imagecodecs", "nibabel", "numba", "numpy", "pydicom", "pywavelets", "scipy", "simpleitk")
_CHECKSUM_BYTES = 16
_HEADER = TypeAdapter(
    tuple[int, Preview | SecondOutline],
    config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants"),
)


@dataclass(frozen=True, slots=True)
class _Files:
    content: str  # a digest of every file behind a path
    state: str  # and one of their sizes and times just before that was taken


class Cache:
    """A folder of finished measurements, as one protocol sees it. Several runs may share the folder."""

    def __init__(self, folder: Path, protocol: Protocol) -> None:
        try:
            make_writable_folder(folder)
        except OSError as error:
            raise InputError(
                f"The cache {folder} cannot be written ({error.strerror}). Give --cache another folder.", option="cache"
            ) from None
        self._folder = folder
        # The sources' fingerprints stand for their settings, and each entry has its own region and label.
        by_region = {"regions", "label", "changes", "body_composition"}
        others = protocol.model_dump(exclude={"engine", "parameters", "added_sources", *by_region})
        sources = sources_of(protocol)
        self._methods: dict[str, str] = {}
        for region in protocol.regions or [""]:
            parts = [[source.fingerprint() for source in part.sources] for part in parts_of(protocol, region, sources)]
            tissue = protocol.body_composition.get(region)
            self._methods[region] = _digest([_software(), parts, tissue and tissue.model_dump(), others])
        self._files: dict[Path, _Files | None] = {}
        self._companions: dict[Path, list[str]] = {}

    def load(self, entry: Entry) -> list[Measurement]:
        """What is known of the entry's masks, in order."""
        for path in _paths(entry):
            if path not in self._files:
                self._files[path] = self._survey(path)
        found = []
        for key in self._keys(entry):
            try:
                found.append(_decode(key, (self._folder / key).read_bytes()))
            except OSError, ValueError:
                break
        return found

    def store(self, entry: Entry, measurements: Iterable[Measurement]) -> None:
        """After `load`. Nothing is kept if a file has changed since, as it is not known which content was measured."""
        with suppress(OSError):  # a full disk costs the cache, not the run
            for path in _paths(entry):
                if (files := self._files[path]) and files.state != _state(path, self._companions[path]):
                    return
            for key, measurement in zip(self._keys(entry), measurements, strict=False):
                with replacing(self._folder / key) as scratch:
                    scratch.write_bytes(_encode(key, measurement))

    def _keys(self, entry: Entry) -> list[str]:
        """Mask2's key covers Mask too, which may have chosen the series."""
        parts, keys = [self._methods[entry.region], entry.label, entry.series], []
        for path in (entry.image, entry.mask, entry.mask2):
            if path is None or (files := self._files[path]) is None:
                break
            parts.append(files.content)
            keys.append(_digest(parts))
        return keys[1:]

    def _survey(self, path: Path) -> _Files | None:
        try:
            files = segmentation_io.source_files(path)
            self._companions[path] = [] if path.is_dir() else [str(file) for file in files if file != path]
            state = _state(path, self._companions[path])
            return _Files(_content(path, files), state) if files else None
        except Exception:  # the worker will meet the same fault, and explain it
            return None


def content_key(entry: Entry, method: object) -> str:
    """A digest of this program, a `method` that JSON can hold, and the content of the entry's files."""
    parts = [_software(), method, entry.label, entry.series]
    try:
        return _digest([*parts, *(_content(path, segmentation_io.source_files(path)) for path in _paths(entry))])
    except Exception:  # the worker will meet the same fault, and nothing earlier may stand in
        return uuid4().hex


def _content(path: Path, files: list[Path]) -> str:
    # A file's name says nothing but its format; within a folder, the layout can tell series apart.
    roles = [str(f.relative_to(path)) if path in f.parents else [f == path, f.suffix] for f in files]
    return _digest([roles, [_hash_file(file) for file in files]])


def _paths(entry: Entry) -> list[Path]:
    return [path for path in (entry.image, entry.mask, entry.mask2) if path]


def _state(path: Path, companions: list[str]) -> str:
    files = sorted(filter(os.path.isfile, path.rglob("*"))) if path.is_dir() else [path, *map(Path, companions)]
    return _digest([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in map(Path.stat, files)])


def _hash_file(path: Path) -> str:
    # XXH3 keeps up with the disk; SHA-256 would take most of a cached run's time.
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def _digest(parts: object) -> str:
    return xxh3_128(json.dumps(parts).encode()).hexdigest()


@cache
def _software() -> str:
    """All of the code, so that no change to a value relies on someone raising a number or listing a folder."""
    folders = [Path(str(segmentation_io.__file__)).parent, Path(__file__).parents[2]]
    code = [_hash_file(path) for folder in folders for path in sorted(folder.rglob("*.py"))]
    versions = [[found.version for found in metadata.distributions(name=name)] for name in _LIBRARIES]
    return _digest([code, versions])


def _encode(key: str, measurement: Measurement) -> bytes:
    """A checksum, a line of JSON and the values."""
    header = _HEADER.dump_json((len(measurement.values), measurement.preview))
    values = np.vstack([measurement.values, measurement.perturbed])
    body = header + b"\n" + values.astype("<f8").tobytes()
    return xxh3_128(key.encode() + body).digest() + body


def _decode(key: str, content: bytes) -> Measurement:
    checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != xxh3_128(key.encode() + body).digest():
        raise ValueError("the entry is damaged")
    header, _, rest = body.partition(b"\n")
    count, preview = _HEADER.validate_json(header)
    values = np.frombuffer(rest, "<f8").reshape(-1, count)
    return Measurement(values[0], preview, values[1:])
