"""Which masks were drawn on which scan, by their names and folders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from radiomics_pipeline.batch.discover.codes import Neighbours, codes_differ, names_nobody_else
from radiomics_pipeline.batch.discover.roles import Named, is_later_channel, name_of, stem
from radiomics_pipeline.tables.headers.phases import PHASES, split_phase


@dataclass(frozen=True)
class Pair:
    """A scan with its mask, and perhaps a second reader's."""

    case: tuple[str, ...]
    spelt: tuple[str, ...]  # the case with its phase, as the path has it
    phase: str
    image: PurePosixPath
    members: list[Named]
    series: str = ""  # where the image is a folder of several

    def path(self, role: str) -> str:
        """The path of the member with this role, or an empty text if there is none."""
        return next((str(item.path) for item in self.members if item.role == role), "")

    def name(self, *, with_phase: bool) -> tuple[str, ...]:
        """What the ID is made from. In CT_01 and CT_01_mask, "CT" belongs to it."""
        case, name = self.spelt if with_phase else self.case, stem(self.image)
        if not with_phase and self.phase:
            if self.phase not in PHASES:
                return case
            name = split_phase(name, letters=True)[1].strip(" _.-")
        if case and case[-1] in name and all(name in item.path.name for item in self.members):
            return (*case[:-1], name)
        return case


def pair_files(items: list[Named], neighbours: Neighbours) -> list[Pair]:
    """The pairs that are beyond doubt. Names that give different patients or phases are never paired."""
    pairs = list(_pair_by_name(items))
    for phase in PHASES:
        pairs += _pair_by_folder([item for item in items if item.phase == phase], pairs, neighbours)
    pairs += _pair_by_folder(items, pairs, neighbours)
    return [pair for pair in pairs if not codes_differ(pair.members)]


def sole_masks(items: Iterable[Named]) -> bool:
    """Whether there is one mask, and at most one of a second reader."""
    roles = [item.role for item in items]
    return roles.count("mask") == 1 and roles.count("second mask") <= 1


def _pair_by_name(items: list[Named]) -> Iterator[Pair]:
    drawn = {(item.key, item.phase) for item in items if item.role != "scan"}
    cases = defaultdict(list)
    for item in items:
        key = item.key
        if item.dicom and item.role == "scan":  # exports bury a series in folders named after the study
            key = next((key[:end] for end in range(len(key), 0, -1) if (key[:end], item.phase) in drawn), key)
        cases[key, item.phase].append(item)
    for (key, phase), members in cases.items():
        scans = [item for item in members if item.role == "scan"]
        if len(scans) == 1 and sole_masks(members) and not is_later_channel(scans[0].path):
            depth = min(len(item.spelt) for item in members)
            yield Pair(scans[0].case[: len(key)], scans[0].spelt[:depth], phase, scans[0].path, members)


def _pair_by_folder(items: list[Named], earlier: list[Pair], neighbours: Neighbours) -> list[Pair]:
    """A folder that holds one mask and one scan, or one study of DICOM series, whatever they are called."""
    below = defaultdict(list)
    for item in items:
        for folder in [item.path] * (item.dicom and item.role == "scan") + list(item.path.parents):
            below[folder].append(item)
    taken, pairs = {item for pair in earlier for item in pair.members}, []
    for folder in sorted(below, key=lambda folder: -len(folder.parts)):
        members = below[folder]
        scans = [item for item in members if item.role == "scan"]
        if not scans or taken.intersection(members) or not sole_masks(members):
            continue
        home = name_of(folder / "mask", letters=scans[0].letters)
        masks = [item for item in members if item.role != "scan"]
        study = all(scan.dicom for scan in scans)
        phases = {item.phase for item in (members if len(scans) == 1 else masks)} - {""}
        if len(phases) > 1 or any(neighbours.is_stranger(item, home.case) for item in members):
            continue
        # Two names that differ may be two patients. A DICOM mask names its series, and the reader checks that.
        unnamed = any(all(names_nobody_else(item, home.case) for item in side) for side in (scans, masks))
        if (len(scans) == 1 or study) and (unnamed or (study and all(mask.dicom for mask in masks))):
            image = scans[0].path if len(scans) == 1 else folder
            pairs.append(Pair(home.case, home.spelt, next(iter(phases), ""), image, members))
            taken.update(members)
    return pairs
