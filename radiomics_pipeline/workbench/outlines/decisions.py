"""What the reviewer decided of each patient, and on which outlines.

exclusions.csv alone says who is excluded, so it may be edited by hand. review.json adds who was accepted, a digest of
the outlines that were seen, and the last decisions, to undo them.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_64, xxh3_64_hexdigest

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.outlines.cases import Cases, Patient, cases_of, file_state, rows_of
from radiomics_pipeline.workbench.store.disk import read_json, write_json

EXCLUSIONS, RECORD = "exclusions.csv", "review.json"
_MOST_UNDONE = 100


class Review:
    """A study's decisions as they stand on disk. Whoever changes them must hold the study's lock from the start."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.cases: Cases = cases_of(folder)
        self.excluded: dict[str, str] = {row[0]: row[1] for row in rows_of(folder / EXCLUSIONS, "ID", "reason")}
        try:
            record = read_json(folder / RECORD) or {}
        except ValueError:
            raise InputError(f"{RECORD} is damaged. Restore it, or delete it: the exclusions stay.") from None
        self._seen: dict[str, dict[str, Any]] = record.get("seen", {})
        self._history: list[list[Any]] = record.get("history", [])

    @property
    def last_decided(self) -> str | None:
        """The ID of the patient whose decision `undo` would take back."""
        return self._history[-1][0] if self._history else None

    def decision(self, patient: Patient) -> str:
        """Return "excluded", "accepted", "failed" for one who was not measured, or "open"."""
        if patient.id in self.excluded:
            return "excluded"
        if patient.failure:
            return "failed"
        return "accepted" if self._seen.get(patient.id, {}).get("accepted") else "open"

    def is_out_of_date(self, patient: Patient) -> bool:
        """Tell whether the outlines have changed since the decision. A mask that was only copied has not."""
        seen = self._seen.get(patient.id)
        if not seen or self.decision(patient) != ("accepted" if seen["accepted"] else "excluded"):
            return False
        return seen["stamp"] != self.stamp(patient) and seen["digest"] != self._digest(patient)

    def is_waiting(self, patient: Patient) -> bool:
        """Tell whether the patient still needs a decision."""
        return self.decision(patient) == "open" or self.is_out_of_date(patient)

    def stamp(self, patient: Patient) -> str:
        """Return a text that changes with the patient's rows, and with the sizes and times of their masks."""
        rows = self._rows(patient)
        return xxh3_64_hexdigest(repr([(about, list(map(file_state, files))) for about, files in rows]).encode())

    def accept(self, patient: Patient) -> None:
        """Keep the patient in the study."""
        self._change(patient.id, self._sight(patient, accepted=True), None)

    def exclude(self, patient: Patient, reason: str) -> None:
        """Leave the patient out of the study."""
        self._change(patient.id, self._sight(patient, accepted=False), reason)

    def clear(self, case: str) -> None:
        """Remove any decision on the patient with this ID."""
        self._change(case, None, None)

    def undo(self) -> None:
        """Restore what stood before the last decision."""
        self._save(*self._history.pop())

    def rename(self, earlier: str, case: str) -> None:
        """Move a decision to the patient's corrected ID, or an excluded outline would be trained on under that."""
        seen, reason = self._seen.get(earlier), self.excluded.get(earlier)
        # What stood before an earlier decision on either ID may have been somebody else's.
        self._history = [step for step in self._history if step[0] not in (earlier, case)]
        if (seen or reason) and case not in self.excluded:
            self._save(case, seen, reason)
        self._save(earlier, None, None)

    def _sight(self, patient: Patient, *, accepted: bool) -> dict[str, Any]:
        return {"accepted": accepted, "stamp": self.stamp(patient), "digest": self._digest(patient)}

    def _rows(self, patient: Patient) -> list[tuple[object, list[Path]]]:
        """For each row, what chooses its scan and structure, and its masks' files."""
        from radiomics_pipeline.batch.manifest import region_of

        rows: list[tuple[object, list[Path]]] = []
        protocol = self.cases.protocol
        for entry in sorted((self.cases.entries[row] for row in patient.rows), key=lambda entry: entry.region):
            # The study's folder may move, with any scans in it.
            image = str(entry.image).removeprefix(str(self._folder))
            masks = [file for mask in (entry.mask, entry.mask2) if mask for file in _files_of(mask)]
            usual_label = protocol.label_of(region_of(entry.region, protocol) or "") if protocol else None
            rows.append(((entry.region, image, entry.series, entry.label or usual_label), masks))
        return rows

    def _digest(self, patient: Patient) -> str:
        digest = xxh3_64()
        for about, files in self._rows(patient):
            digest.update(repr(about).encode())
            for file in files:
                with suppress(OSError), file.open("rb") as stream:
                    while block := stream.read(2**20):
                        digest.update(block)
        return digest.hexdigest()

    def _change(self, case: str, seen: dict[str, Any] | None, reason: str | None) -> None:
        self._history = [*self._history, [case, self._seen.get(case), self.excluded.get(case)]][-_MOST_UNDONE:]
        self._save(case, seen, reason)

    def _save(self, case: str, seen: dict[str, Any] | None, reason: str | None) -> None:
        # The file is left alone unless it changes, since every result that read it would go out of date.
        if reason != self.excluded.get(case):
            self.excluded.pop(case, None)
            self.excluded |= {} if reason is None else {case: reason}
            self._write_exclusions()
        self._seen.pop(case, None)
        self._seen |= {case: seen} if seen else {}
        write_json(self._folder / RECORD, {"seen": self._seen, "history": self._history})

    def _write_exclusions(self) -> None:
        import pandas as pd

        from radiomics_pipeline.tables import read_table, write_csv

        path = self._folder / EXCLUSIONS
        if not self.excluded:
            path.unlink()
            return
        frame = pd.DataFrame(sorted(self.excluded.items()), columns=["ID", "reason"])
        if earlier := [row[0] for row in rows_of(path, "ID")]:  # Columns that were added by hand stay.
            table = read_table(path)
            for column in (name for name in table.columns if name not in (table.find("ID"), table.find("reason"))):
                frame[column] = frame["ID"].map(dict(zip(earlier, table.text(column), strict=True)))
        write_csv(frame, path)


def _files_of(mask: Path) -> list[Path]:
    """Finding a mask's other files means opening it, so that is spared where the format has none."""
    if mask.name.lower().endswith((".nii", ".nii.gz", ".dcm", ".mha", ".nrrd")):
        return [mask]
    from segmentation_io import ScanError, source_files

    with suppress(ScanError, OSError):
        return source_files(mask)
    return [mask]
