"""The reports that a study keeps, under runs/ and validations/, whoever wrote them."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from radiomics_pipeline.runtime.outputs.answer import Answer, read_answer
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.store import Result, Study

RUNS, VALIDATIONS = "runs", "validations"
_REPORT = "report.html"
_FILES = {
    "calculator.html": ("Calculator", "One patient's risk, in any browser."),
    "nomogram.pdf": ("Nomogram", "A page to print."),
    "tables/tables.docx": ("Word tables", "The report's tables, for a paper."),
    "model.zip": ("Model file", "For a clinic or another hospital."),
    "calculator-recalibrated.html": ("Recalibrated calculator", "With risks adjusted to this cohort."),
    "nomogram-recalibrated.pdf": ("Recalibrated nomogram", "A page to print."),
    "model-recalibrated.zip": ("Recalibrated model file", "For the clinic that these patients come from."),
}


@dataclass(frozen=True)
class Kept:
    """One training run or validation."""

    key: str  # its folder within the study, such as "runs/run-2"
    folder: Path
    label: str
    answer: Answer | None  # An earlier release wrote none.
    written: datetime
    result: Result | None  # None if the command line wrote it
    facts: dict[str, Any]  # what the workbench noted when it did

    @property
    def name(self) -> str:
        """The name of its folder."""
        return self.folder.name

    @property
    def files(self) -> dict[str, tuple[str, str]]:
        """By path within the study, the title and the purpose of each file to take away."""
        return {f"{self.key}/{name}": words for name, words in _FILES.items() if (self.folder / name).is_file()}


def kept_in(study: Study, shelf: str) -> list[Kept]:
    """List the runs or the validations, the newest first."""
    folders = [report.parent for report in (study.folder / shelf).glob(f"*/{_REPORT}")]
    names, facts, results = study.choices("names"), study.choices("facts"), study.results(f"{shelf}/")
    kept = []
    for folder in folders:
        if folder.name.startswith("."):
            continue
        key, answer = f"{shelf}/{folder.name}", read_answer(folder)
        own, result = facts.get(key, {}), results.get(key)
        # The command line may since have put another model in the folder, of which the record says nothing true.
        if own and answer and own["fingerprint"] != answer.fingerprint:
            own, result = {}, None
        written = datetime.fromtimestamp((folder / _REPORT).stat().st_mtime).astimezone()
        kept.append(Kept(key, folder, names.get(key) or folder.name, answer, written, result, own))
    return sorted(kept, key=lambda one: (one.written, one.name), reverse=True)


def find_kept(study: Study, shelf: str, name: str) -> Kept | None:
    """Return the run or the validation in the folder of this name."""
    return next((one for one in kept_in(study, shelf) if one.name == name), None)


def new_key(study: Study, shelf: str) -> str:
    """Return a folder that holds nothing yet, such as "runs/run-3"."""
    used = study.results(f"{shelf}/")
    keys = (f"{shelf}/{shelf.removesuffix('s')}-{number}" for number in count(1))
    return next(key for key in keys if key not in used and not any((study.folder / key).glob("[!.]*")))


def rename(study: Study, key: str, label: str) -> None:
    """Give a run or a validation a name. Its folder stays, since commands and other results refer to it."""
    study.choose("names", **{key: " ".join(label.split())[:80]})


def noting(key: str, label: str, **facts: Any) -> Task:
    """Return the task that follows a command, and keeps its name and these facts with its result."""
    return Task(f"{__name__}:note", {"key": key, "label": label, "facts": facts})


def note(study: Study, run: Run | None, key: str, label: str, facts: dict[str, Any]) -> None:
    """Keep the name and the facts of a finished run or validation."""
    if answer := read_answer(study.folder / key):
        rename(study, key, label)
        study.choose("facts", **{key: facts | {"fingerprint": answer.fingerprint}})
