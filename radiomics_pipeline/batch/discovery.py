"""A folder of scans and masks to a manifest. What does not pair beyond doubt is listed, never guessed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from radiomics_pipeline.batch.anonymity import without_names
from radiomics_pipeline.batch.roles import Named, is_later_channel, name_of, stem
from radiomics_pipeline.errors import InputError
from segmentation_io import identify, identity_of


@dataclass(frozen=True)
class Discovery:
    manifest: pd.DataFrame  # ID, Image, Mask and perhaps Mask2; paths are relative to the folder
    unpaired: dict[str, str]  # by path, why


@dataclass(frozen=True)
class _Pair:
    case: tuple[str, ...]
    image: PurePosixPath
    members: list[Named]

    def path(self, role: str) -> str:
        return next((str(item.path) for item in self.members if item.role == role), "")


def discover(folder: Path) -> Discovery:
    items = list(_search(folder))
    pairs = list(_pair_by_name(items))
    pairs += _pair_by_folder(items, pairs)
    paired = {item for pair in pairs for item in pair.members}
    unpaired = {str(item.path): _why_unpaired(item, items) for item in items if item not in paired}
    if not pairs:
        path, why = next(iter(unpaired.items()), ("", ""))
        finding = f"{path}: {why}" if unpaired else "It holds no NIfTI, NRRD, MetaImage or DICOM file."
        raise InputError(f"No scan in {folder} could be paired with a mask. {finding}")
    identities = [identity_of(folder / pair.image) for pair in pairs]
    ids = without_names(_ids(pairs, folder.resolve().name), identities)
    rows = [
        (case, str(pair.image), pair.path("mask"), pair.path("second mask"))
        for case, pair in zip(ids, pairs, strict=True)
    ]
    manifest = pd.DataFrame(sorted(rows), columns=["ID", "Image", "Mask", "Mask2"])
    return Discovery(manifest if manifest["Mask2"].any() else manifest.drop(columns="Mask2"), unpaired)


def _search(folder: Path) -> Iterator[Named]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        place = Path(parent)
        if place != folder and place.is_symlink() and place.resolve() in map(Path.resolve, place.parents):
            folders.clear()  # a link back to a folder above
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        relative = PurePosixPath(place.relative_to(folder).as_posix())
        kinds = {name: identify(place / name) for name in sorted(files) if not name.startswith(".")}
        if "dicom-image" in kinds.values():
            yield name_of(relative, dicom="scan")
        for name, kind in kinds.items():
            if kind in ("image", "dicom-mask"):
                yield name_of(relative / name, dicom="mask" if kind == "dicom-mask" else None)


def _key(item: Named) -> tuple[str, ...]:
    return tuple(part.casefold() for part in item.case)


def _sole_masks(items: Iterable[Named]) -> bool:
    roles = [item.role for item in items]
    return roles.count("mask") == 1 and roles.count("second mask") <= 1


def _pair_by_name(items: list[Named]) -> Iterator[_Pair]:
    drawn = {_key(item) for item in items if item.role != "scan"}
    cases = defaultdict(list)
    for item in items:
        key = _key(item)
        if item.dicom and item.role == "scan":  # exports bury a series in folders named after the study
            key = next((key[:end] for end in range(len(key), 0, -1) if key[:end] in drawn), key)
        cases[key].append(item)
    for key, members in cases.items():
        scans = [item for item in members if item.role == "scan"]
        if len(scans) == 1 and _sole_masks(members) and not is_later_channel(scans[0].path):
            case, name = scans[0].case[: len(key)], stem(scans[0].path)
            # In CT_01 and CT_01_mask, "CT" belongs to the case's name.
            if case and case[-1] in name and all(name in item.path.name for item in members):
                case = (*case[:-1], name)
            yield _Pair(case, scans[0].path, members)


def _pair_by_folder(items: list[Named], named: list[_Pair]) -> list[_Pair]:
    """A folder that holds one mask and one scan, or one study of DICOM series, whatever they are called."""
    below = defaultdict(list)
    for item in items:
        for folder in [item.path] * (item.dicom and item.role == "scan") + list(item.path.parents):
            below[folder].append(item)
    taken, pairs = {item for pair in named for item in pair.members}, []
    for folder in sorted(below, key=lambda folder: -len(folder.parts)):
        members, case = below[folder], name_of(folder / "mask").case
        scans = [item for item in members if item.role == "scan"]
        if not scans or taken.intersection(members) or not _sole_masks(members):
            continue
        masks = [item for item in members if item.role != "scan"]
        study = all(scan.dicom for scan in scans)
        # Two names that differ may be two patients. A DICOM mask names its series, and the reader checks that.
        unnamed = any(all(item.case == case for item in side) for side in (scans, masks))
        if (len(scans) == 1 or study) and (unnamed or (study and all(mask.dicom for mask in masks))):
            pairs.append(_Pair(case, scans[0].path if len(scans) == 1 else folder, members))
            taken.update(members)
    return pairs


def _ids(pairs: list[_Pair], folder_name: str) -> list[str]:
    """The part of the path that tells the cases apart, preferring one with numbers; failing that, the whole path."""
    cases = [pair.case or (folder_name,) for pair in pairs]
    while all(len(case) > 1 for case in cases) and len(cases) > 1 and len({case[0] for case in cases}) == 1:
        cases = [case[1:] for case in cases]
    choices = [[case[0] for case in cases], [case[-1] for case in cases]]
    choices.sort(key=lambda ids: not all(any(map(str.isdigit, case)) for case in ids))
    choices += [["_".join(case) for case in cases], [str(pair.image) for pair in pairs]]
    return next(ids for ids in choices if len(set(ids)) == len(ids))


def _why_unpaired(item: Named, items: list[Named]) -> str:
    rivals = [
        str(other.path) for other in items if other != item and (other.role, other.case) == (item.role, item.case)
    ]
    if rivals:
        return f"{', '.join(rivals[:3])} could as well be this case's {item.role}. Choose one in a manifest."
    partner = "mask" if item.role == "scan" else "scan"
    return (
        f"this looks like a {item.role}, and no single {partner} goes with it by name or by folder. "
        "Name them alike, such as P1.nii.gz and P1_mask.nii.gz, or list them in a manifest."
    )
