"""The folder of maps: where each goes, what may be replaced, and what an earlier run left."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from radiomics_pipeline.batch.maps.nifti import mark_of
from radiomics_pipeline.batch.maps.reading import SUFFIX
from radiomics_pipeline.batch.measure.entry import Entry
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.outputs.names import safe_names
from radiomics_pipeline.runtime.outputs.single import make_writable_folder

SUPERSEDED = "superseded.maps"  # no ID's folder has a dot in its name


def case_folders(folder: Path, entries: Sequence[Entry]) -> dict[Entry, Path]:
    """Where each row's maps go."""
    ids, regions = list({entry.id for entry in entries}), list({entry.region for entry in entries})
    of_id, of_region = (dict(zip(texts, safe_names(texts), strict=True)) for texts in (ids, regions))
    return {entry: folder / of_id[entry.id] / of_region[entry.region] for entry in entries}


def claim_folder(folder: Path, places: Collection[Path], features: Sequence[str], inputs: Collection[Path]) -> None:
    """Find out before any work whether maps can go in `places`, without touching an input or a user's file."""
    sources = {path.resolve() for path in inputs}
    for place in (place.resolve() for place in (folder, *places)):
        if within := sources.intersection([place, *place.parents]):
            raise InputError(f"The maps would be written within the input {min(within)}. Give --maps another folder.")
    if ours := [path for path in sources if folder.resolve() in path.parents and mark_of(path)]:
        raise InputError(f"The input {min(ours)} is a map that this run may replace. Give --maps another folder.")
    for path in (place / f"{name}{SUFFIX}" for place in places if place.is_dir() for name in features):
        require_replaceable(path)
    try:
        make_writable_folder(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror}). Give --maps another folder.") from None


def require_replaceable(path: Path) -> None:
    """Refuse to replace anything but a map that is as this program wrote it."""
    if path.exists(follow_symlinks=False) and mark_of(path) is None:
        raise InputError(
            f"{path} was written or changed by another program, and a map would replace it. "
            "Move it, or give --maps another folder."
        )


def is_finished(path: Path, key: str) -> bool:
    """Whether the file is a whole map of what `key` stands for."""
    return mark_of(path) == (key, True)


def set_aside(folder: Path, keys: Mapping[Path, str], features: Collection[str]) -> int:
    """Leave only the maps that this run would write, in the folders of `keys`; return how many others were kept.

    Those about to be made again are deleted. The rest move to the subfolder SUPERSEDED.
    """
    moved = 0
    for path in [*folder.glob(f"*/*{SUFFIX}"), *folder.glob(f"*/*/*{SUFFIX}")]:
        relative = path.relative_to(folder)
        if relative.parts[0] == SUPERSEDED or mark_of(path) is None:
            continue
        if path.parent in keys and path.name.removesuffix(SUFFIX) in features:
            if not is_finished(path, keys[path.parent]):
                path.unlink()
            continue
        target = folder / SUPERSEDED / relative
        require_replaceable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        moved += 1
        for emptied in relative.parents[:-1]:
            with suppress(OSError):  # it still holds something
                (folder / emptied).rmdir()
    return moved
