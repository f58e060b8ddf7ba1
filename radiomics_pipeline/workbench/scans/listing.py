"""The rows as the pages list them: whatever needs a person comes first, with its reason."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from radiomics_pipeline.batch.correct.doubts import doubts
from radiomics_pipeline.batch.correct.rows import Pairing, Row
from radiomics_pipeline.workbench.scans.features import FEATURES
from radiomics_pipeline.workbench.scans.wording import in_page_terms

STATES = ("Failed", "To check", "Corrected", "Paired", "Left out")


class Line(NamedTuple):
    """A row, with what the page says of it."""

    row: Row
    state: str  # one of STATES
    reason: str = ""
    column: str = ""  # the cell that mends it, if that is known


def lines_of(pairing: Pairing, study: Path) -> list[Line]:
    """Every row, in the order of STATES."""
    doubted, (failures, failed_at) = doubts(pairing, study), _failures(study)
    mended = {row["ID"] for row in pairing.rows if row.corrected_at > failed_at}
    explained = {row["ID"] for row in pairing.kept if not (row["Image"] and row["Mask"])}
    lines = []
    for row in pairing.rows:
        doubt, failure = doubted.get(row.key), "" if row["ID"] in mended else failures.get(row["ID"], "")
        if row.left_out:
            lines.append(Line(row, "Left out"))
        # An unpaired patient fails for an empty cell, of which the doubt says more.
        elif failure and row["ID"] not in explained and _concerns(failure, row) and not (doubt and doubt.blocks):
            lines.append(Line(row, "Failed", in_page_terms(failure)))
        elif doubt:
            lines.append(Line(row, "To check", in_page_terms(doubt.reason), doubt.column))
        else:
            is_corrected = row.found is not None and row.corrections.keys() - {"Label"}
            own_structure = row.found is not None and row["Label"] not in (
                pairing.structure,
                row.found.get("Label", ""),
            )
            lines.append(Line(row, "Corrected" if is_corrected or own_structure else "Paired"))
    return sorted(lines, key=lambda line: STATES.index(line.state))


def _concerns(failure: str, row: Row) -> bool:
    """A patient's failure names the phases at fault. One that has no row is told in the doubts."""
    return not row["Region"] or f'region "{row["Region"]}"'.casefold() in failure.casefold()


def _failures(study: Path) -> tuple[dict[str, str], float]:
    """By ID, why the last extraction could not measure a patient or a second reader's mask; and when that was."""
    path = (study / FEATURES).with_suffix(".problems.csv")
    if not path.is_file():
        return {}, 0
    from radiomics_pipeline.tables import read_table

    table = read_table(path)
    return dict(zip(table.text("ID"), table.text("problem"), strict=True)), path.stat().st_mtime


def shared_structures(pairing: Pairing) -> list[tuple[str, int]]:
    """Each structure's name with the number of masks that hold it, the commonest first."""
    spellings: dict[str, str] = {}
    held = (pairing.structures.get(row["Mask"], {}) for row in pairing.kept)
    # A number that stands in for a name means another structure in the next file.
    names = (label for named in held for label, title in named.items() if label == title)
    return Counter(spellings.setdefault(name.casefold(), name) for name in names).most_common()


def short_path(cell: str, source: str) -> str:
    """A path as seen from the folder that was searched, or from the manifest that was brought."""
    for folder in (Path(source), Path(source).parent) if source else ():
        if cell.startswith(prefix := f"{folder.as_posix()}/"):
            return cell.removeprefix(prefix)
    return cell.removeprefix("./")
