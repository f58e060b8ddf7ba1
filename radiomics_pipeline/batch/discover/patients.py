"""A folder's pairs to its patients, each with a row for every phase that the cohort is measured in."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from radiomics_pipeline.batch.discover import reasons
from radiomics_pipeline.batch.discover.anonymity import without_bare_names, without_names, without_typed_names
from radiomics_pipeline.batch.discover.codes import Neighbours, codes_differ
from radiomics_pipeline.batch.discover.headers import contradicting_phase, dates_of
from radiomics_pipeline.batch.discover.ids import Case, choose_ids, unless_a_name
from radiomics_pipeline.batch.discover.pairing import Pair, pair_files
from radiomics_pipeline.batch.discover.regions import region_key, with_regions
from radiomics_pipeline.batch.discover.roles import Named, key_of
from radiomics_pipeline.batch.discover.search import search
from radiomics_pipeline.batch.discover.studies import Studies
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.tables.headers.phases import ENHANCED, PHASES, common_phases, split_enhanced, split_phase
from radiomics_pipeline.tables.headers.privacy import code_for
from segmentation_io import identity_of

_COLUMNS = ["ID", "Image", "Mask", "Mask2", "Series", "Region"]
_FEWEST_FOR_A_LAYOUT = 3
_FEWEST_DIGITS_OF_A_DATE = 6


@dataclass(frozen=True)
class Discovery:
    """What a folder holds. Only the manifest names files."""

    manifest: pd.DataFrame  # paths are relative to the folder; what could not be paired has an empty Image or Mask
    unpaired: dict[str, str]  # by ID, why the patient cannot be measured
    notes: tuple[str, ...]  # whole sentences on what was passed over
    doubtful: dict[str, str]  # by ID, what was passed over beside a patient who can be measured
    files: dict[str, list[Named]]  # by ID, every scan and mask that seems to be the patient's


@dataclass
class _Patient:
    pairs: list[Pair] = field(default_factory=list)
    loose: list[Named] = field(default_factory=list)  # the files in no pair

    @property
    def files(self) -> list[Named]:
        return [*self.loose, *(item for pair in self.pairs for item in pair.members)]


def discover(
    folder: Path, regions: Sequence[str] = (), *, to_correct: bool = False, by_name: bool = False
) -> Discovery:
    """The folder's manifest. `regions` are a model's: if the folder can name them, only those are measured.

    A folder in which nobody can be measured is refused, unless its files are listed for a person `to_correct`.
    With `by_name`, a folder that is called by a name alone keeps it as its ID.
    """
    wanted = {_phase_of(region): region for region in regions}
    if len(wanted) < len(regions):
        wanted = {region_key(region): region for region in regions}
    items = search(folder)
    neighbours = Neighbours(items)
    studies = Studies(folder, items, neighbours)
    pairs = pair_files(items, neighbours)
    pairs += studies.pair_the_rest(pairs)
    if not pairs and not (to_correct and len({item.role == "scan" for item in items}) == 2):
        raise reasons.nothing_paired(folder, items, neighbours)
    pairs = with_regions(pairs, wanted)
    if not set(wanted) <= {*PHASES, ENHANCED, *(pair.phase for pair in pairs)} - {""}:
        wanted = {}
    need_phase = bool(wanted) or len({pair.phase for pair in pairs} - {""}) > 1
    groups = _by_patient([studies.with_series(pair, need_phase=need_phase) for pair in pairs])
    outlined = [{pair.phase for pair in group} for group in groups.values()]
    phases = common_phases(outlined) if pairs else [""]
    # One phase stays an unnamed region, so that its columns are those of any other single scan.
    measured = wanted or {phase: phase if len(phases) > 1 else "" for phase in phases}
    patients = _identify(folder, groups, items, with_phase=not wanted and all(len(own) == 1 for own in outlined))
    if not by_name:
        patients = dict(zip(without_bare_names(list(patients)), patients.values(), strict=True))

    rows, unpaired, unused = [], {}, []
    unread = []
    for case, patient in sorted(patients.items()):
        chosen = {phase: _pair_for(patient.pairs, phase, region) for phase, region in measured.items()}
        if lacking := [phase for phase, pair in chosen.items() if pair is None]:
            unpaired[case] = reasons.why_unpaired(patient.pairs, patient.loose, lacking, neighbours)
        elif _are_two_people(folder, list(filter(None, chosen.values()))):
            unpaired[case], chosen = reasons.TWO_PEOPLE, dict.fromkeys(chosen)
        elif mislabelled := _mislabelled(folder, list(filter(None, chosen.values()))):
            unpaired[case], chosen = reasons.phases_contradict(mislabelled), dict.fromkeys(chosen)
        elif any(item.role == "second mask" for item in patient.loose):
            unread.append(case)
        elif any(item.role != "scan" or not (item.phase or item.dicom) for item in patient.loose):
            unused.append(case)
        rows += [(case, *_cells(pair, patient, phase), measured[phase]) for phase, pair in chosen.items()]
    if len(unpaired) == len(patients) and not to_correct:
        case, why = next(iter(unpaired.items()))
        raise InputError(f"No patient in {folder} has all that is to be measured. {case}: {why}")
    manifest = pd.DataFrame(rows, columns=_COLUMNS)
    passed_over = Counter(phase for own in outlined for phase in own if phase and phase not in measured)
    notes = reasons.notes(list(measured), {} if wanted else passed_over, len(patients), unused, unread)
    doubtful = dict.fromkeys(unused, reasons.FURTHER_FILES) | dict.fromkeys(unread, reasons.SECOND_MASK_UNPAIRED)
    files = {case: patient.files for case, patient in patients.items()}
    return Discovery(manifest.loc[:, (manifest != "").any()], unpaired, notes, doubtful, files)


def _phase_of(region: str) -> str:
    return split_phase(region, letters=True)[0] or split_enhanced(region)[0] or region_key(region)


def _mislabelled(folder: Path, pairs: list[Pair]) -> dict[str, str]:
    """By the phase that a path gives, the other phase that its series is described as."""
    return {pair.phase: described for pair in pairs if (described := contradicting_phase(folder, pair))}


def _by_patient(pairs: list[Pair]) -> dict[Case, list[Pair]]:
    """Pairs are one patient's if their names differ only in the phase, or if they share the patient's folder."""
    depth = _depth_of_patients_folders([pair for pair in pairs if pair.phase])
    groups: dict[Case, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[key_of(pair.case)[: depth if pair.phase else None]].append(pair)
    return groups


def _depth_of_patients_folders(pairs: list[Pair]) -> int | None:
    """For names such as P1/201_arterial and P1/301_venous: the depth at which most folders hold each phase once."""
    for depth in range(max((len(pair.case) for pair in pairs), default=0), 0, -1):
        folders = defaultdict(list)
        for pair in pairs:
            folders[key_of(pair.case)[:depth]].append(pair)
        single = [
            key
            for key, own in folders.items()
            if 1 < len(own) == len({pair.phase for pair in own})
            and not codes_differ(item for pair in own for item in pair.members)
        ]
        numbered = all(any(map(str.isdigit, "".join(key[-1:]))) for key in single)
        if 2 * len(single) > len(folders) and (numbered or len(single) >= _FEWEST_FOR_A_LAYOUT):
            return depth
    return None


def _identify(
    folder: Path, groups: dict[Case, list[Pair]], items: list[Named], *, with_phase: bool
) -> dict[str, _Patient]:
    """Every patient by ID, whether paired or not."""
    patients = {key: _Patient(pairs) for key, pairs in groups.items()}
    taken = {item for pairs in groups.values() for pair in pairs for item in pair.members}
    others: list[Named] = []
    for item in items:
        if item not in taken:
            starts = [item.key[:end] for end in range(len(item.key), 0, -1)] or [()]
            owner = next((patients[key] for key in starts if key in patients), None)
            (owner.loose if owner else others).append(item)
    firsts = [pairs[0] for pairs in groups.values()]
    names = [
        pair.name(with_phase=with_phase)[: None if with_phase else len(key)] or (folder.resolve().name,)
        for key, pair in zip(groups, firsts, strict=True)
    ]
    paired, unpaired = choose_ids(names, [str(pair.image) for pair in firsts], [item.case for item in others])
    by_id = dict(zip(paired, patients.values(), strict=True))
    spellings = {case.casefold(): case for case in paired}
    for case, item in zip(unpaired, others, strict=True):
        by_id.setdefault(spellings.setdefault(case.casefold(), case), _Patient()).loose.append(item)
    return dict(zip(_anonymous(folder, by_id), by_id.values(), strict=True))


def _anonymous(folder: Path, patients: dict[str, _Patient]) -> list[str]:
    """The IDs without patients' names. Those of the paired patients come first, and do not depend on the others."""
    identities, dates = [], []
    for case, patient in patients.items():
        paths = [*(pair.image for pair in patient.pairs), *(item.path for item in patient.loose if item.dicom)]
        identities.append(identity_of(folder / paths[0]) if paths else None)
        could_hold_a_date = sum(map(str.isdigit, case)) >= _FEWEST_DIGITS_OF_A_DATE
        dates.append([date for path in paths for date in dates_of(folder / path)] if could_hold_a_date else [])
    typed, count = list(patients), sum(bool(patient.pairs) for patient in patients.values())
    ids = without_typed_names(without_names(typed[:count], identities[:count], dates[:count]))
    paired, taken = list(ids), set(ids)
    rests = without_typed_names(without_names(typed, identities, dates))
    for case, rest in zip(typed[count:], rests[count:], strict=True):
        own = unless_a_name(rest, paired)
        ids.append(code_for(case) if own in taken else own)
        taken.add(ids[-1])
    return ids


def _pair_for(pairs: list[Pair], phase: str, region: str) -> Pair | None:
    """Where the cohort has one unnamed region, a scan that names no phase is taken to be like the others."""
    found = [pair for pair in pairs if pair.phase == phase]
    if not found and not region:
        found = [pair for pair in pairs if not (pair.phase and phase)]
    return found[0] if len(found) == 1 else None


def _are_two_people(folder: Path, pairs: list[Pair]) -> bool:
    if len(pairs) == 1:
        return False
    records = {who.record for pair in pairs if (who := identity_of(folder / pair.image))} - {""}
    # The numbers in regions' names, such as ce1 and ce2, are no patients' codes.
    named = [item if pair.phase in PHASES else replace(item, case=pair.case) for pair in pairs for item in pair.members]
    return len(records) > 1 or codes_differ(named)


def _cells(pair: Pair | None, patient: _Patient, phase: str) -> tuple[str, str, str, str]:
    """Image, Mask, Mask2 and Series. An unpaired row shows one of the patient's files, for the user to complete."""
    if pair:
        return str(pair.image), pair.path("mask"), pair.path("second mask"), pair.series
    item = min(patient.files, key=lambda item: (item.phase != phase, item.role != "scan"))
    if phase and item.phase not in ("", phase):
        return "", "", "", ""
    return (str(item.path), "", "", "") if item.role == "scan" else ("", str(item.path), "", "")
