"""What Train takes from the Table step."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radiomics_pipeline.workbench.scans.features import study_features
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.table.choices import Choices
from radiomics_pipeline.workbench.table.reading import FEATURES, MANIFEST, files_read, read, scans_table
from radiomics_pipeline.workbench.table.wording import plain


@dataclass(frozen=True)
class StudyInputs:
    """The arguments of `train` that the steps before it settle."""

    tables: list[str] = field(default_factory=list)  # absolute; a workbook's may end in ":SHEET"
    options: dict[str, Any] = field(default_factory=dict)  # keywords of `train`, `exclude` among them; JSON values
    recipe: dict[str, Any] = field(default_factory=dict)  # `about` and `tables`, to lay over the chosen recipe
    files: list[Path] = field(default_factory=list)  # every file that is read, for out-of-date marks
    kind: str = "binary"  # or "ordered" or "survival"
    has_features: bool = False
    lacking: list[str] = field(default_factory=list)  # sentences for the page; train only if there is none


def study_inputs(study: Study) -> StudyInputs:
    """Return the study's tables, options and words, or say what is still lacking. It reads the tables, once."""
    choices = Choices.of(study)
    reading = read(study, choices)
    refused = [f"Under Table: {plain(refusal.message)}" for refusal in reading.refusals]
    return StudyInputs(
        tables=reading.tables,
        options=dict(reading.options),
        recipe=choices.recipe(),
        files=files_read(study, choices),
        kind=choices.kind,
        has_features=bool(reading.found and reading.found.with_role("feature")),
        lacking=[*still_to_do(study, choices), *refused],
    )


def still_to_do(study: Study, choices: Choices) -> list[str]:
    """Say what is lacking, as far as that shows without reading a table."""
    lacking, measured = [], (study.folder / FEATURES).is_file()
    if choices.with_scans and not measured and (study.folder / MANIFEST).is_file():
        lacking.append("Measure the scans, under Scans.")
    elif choices.with_scans and measured and study_features(study).out_of_date:
        lacking.append("The scans have changed since they were measured. Measure them again, under Scans.")
    if not choices.outcome or not (choices.tables or scans_table(study, choices)):
        lacking.append(f"{'Choose' if choices.tables else 'Add a table and choose'} the outcome, under Table.")
    elif choices.kind == "survival" and not choices.time:
        lacking.append("Choose the time of follow-up, under Table.")
    return lacking


def is_refused(study: Study, choices: Choices) -> bool:
    """Tell whether something on the Table page is yet to be mended."""
    return bool(read(study, choices).refusals) or (choices.kind == "survival" and not choices.time)
