"""What to tell the user of the files that were not paired. These sentences reach outputs, so they quote no path."""

from collections.abc import Mapping
from pathlib import Path

from radiomics_pipeline.batch.discover.codes import Neighbours, codes_differ
from radiomics_pipeline.batch.discover.pairing import Pair
from radiomics_pipeline.batch.discover.roles import Named
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.phrases import abridged, listed

TWO_PEOPLE = "the phases belong to different patients, by their names or DICOM headers. Check which files are whose."
FURTHER_FILES = "further scans or masks lie beside this pair. Check that the right ones were taken."
SECOND_MASK_UNPAIRED = (
    "a second reader's mask was found, but not paired. Check whose it is, and choose it if it belongs."
)
_IDS_SHOWN = 5
_NAME_ALIKE = "Name them alike, such as P1.nii.gz and P1_mask.nii.gz, or list them in a manifest."
_NAME_PHASES = "Name each mask after its phase, such as venous_mask.nii.gz, or list them in a manifest."


def why_unpaired(pairs: list[Pair], loose: list[Named], lacking: list[str], neighbours: Neighbours) -> str:
    """Why a patient with these pairs and further files cannot be measured in the phases `lacking`."""
    scans = [item for item in loose if item.role == "scan"]
    masks = [item for item in loose if item.role != "scan"]
    if codes_differ(loose) or (scans and any(neighbours.is_stranger(item, item.case[:-1]) for item in loose)):
        return "a file here is named after another patient, so it was not paired. Check whose it is; move or rename it."
    if len({scan.phase for scan in scans} - {""}) > 1 and any(not mask.phase for mask in masks):
        return f"a mask lies beside several phases, and does not say which it was drawn on. {_NAME_PHASES}"
    if sum(pair.phase in lacking for pair in pairs) > 1 or (pairs and lacking == [""]):
        return "several scans of this patient have a mask. Choose one in a manifest."
    if pairs:
        return (
            f"no {' or '.join(lacking)} scan with its own mask was found, and every patient is measured in the same "
            f"phases. Add it if there is one. {_NAME_PHASES}"
        )
    if not (scans and masks):
        found, absent = ("scan", "mask") if scans else ("mask", "scan")
        return f"a {found} was found, but no {absent} goes with it by name or by folder. {_NAME_ALIKE}"
    return _why_not_these(scans, masks)


def _why_not_these(scans: list[Named], masks: list[Named]) -> str:
    if all(mask.role == "second mask" for mask in masks):
        return "there is a second reader's mask, but no first reader's. Add that, or rename this one as the only mask."
    scanned, drawn = {scan.phase for scan in scans}, {mask.phase for mask in masks}
    if all(scanned | drawn) and not scanned & drawn:
        return (
            f"the scan is named {listed(sorted(scanned))}, but the mask {listed(sorted(drawn))}. "
            "Add the scan that the mask was drawn on, or correct the wrong name."
        )
    if len(scans) == len(masks) == 1:
        return f"the scan and the mask have different names, which may be two patients'. {_NAME_ALIKE}"
    return f"it is not clear which mask goes with which scan (scans: {len(scans)}, masks: {len(masks)}). {_NAME_ALIKE}"


def phases_contradict(described: Mapping[str, str]) -> str:
    """`described` gives, by the phase in a folder's name, the phase in its series' description."""
    findings = [f"the {named} folder holds a series described as {found}" for named, found in described.items()]
    return f"{listed(findings)}. Check the phases and rename the folders, or list them in a manifest."


def nothing_paired(folder: Path, items: list[Named], neighbours: Neighbours) -> InputError:
    """The refusal of a whole folder. It is shown and not stored, so it names a file."""
    finding = "It holds no NIfTI, NRRD, MetaImage or DICOM file."
    if items:
        beside = [item for item in items if item.key[:1] == items[0].key[:1]]
        finding = f"{items[0].path}: {why_unpaired([], beside, [], neighbours)}"
    return InputError(f"No scan in {folder} could be paired with a mask. {finding}")


def notes(
    phases: list[str], passed_over: Mapping[str, int], patients: int, unused: list[str], unread: list[str]
) -> tuple[str, ...]:
    """`passed_over` counts the patients with a mask in each phase that is not measured.

    `unused` and `unread` are the IDs with further files, and with a second reader's mask that was not paired.
    """
    sentences = []
    if any(phases) and (len(phases) > 1 or passed_over):
        sentences.append(f"Phases measured: {listed(phases)}.")
    for phase, count in passed_over.items():
        sentences.append(
            f"The {phase} phase is outlined in only {count} of {patients} patients, so it is not a region of its own."
        )
    if unused:
        sentences.append(
            f"Further scans or masks lie beside the pairs of {abridged(unused, _IDS_SHOWN)}, and were not measured."
        )
    if unread:
        sentences.append(
            f"A second reader's mask of {abridged(unread, _IDS_SHOWN)} was not measured: its name gives another "
            "patient or scan, or there are several. Check whose it is, and name it like the first reader's mask."
        )
    return tuple(sentences)
