"""The Table step's page and its one form."""

from pathlib import Path

from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.table.choices import Choices, record_table
from radiomics_pipeline.workbench.table.form import take_form
from radiomics_pipeline.workbench.table.inputs import is_refused
from radiomics_pipeline.workbench.table.page import page_values
from radiomics_pipeline.workbench.table.reading import scans_table
from radiomics_pipeline.workbench.web import Status, Step, Visit

STEP = Step("table", "Table", __package__)
_STALE = "That page was older than the last saved choices, so nothing was changed. These are the choices as they stand."


@STEP.status
def status(study: Study) -> Status:
    """Tell how far the step is. Reading the tables is too slow for every page, so saving records any refusal."""
    choices = Choices.of(study)
    if any(source.has_changed(study) for source in choices.tables):
        return Status("stale", "A table has changed")
    if not choices.outcome or not (choices.tables or scans_table(study, choices)):
        return Status("attention", "Choose the outcome") if choices.tables else Status()
    return Status("attention") if choices.refused else Status("done", "Outcome chosen")


@STEP.get("/")
def page(visit: Visit) -> Response:
    """Show the tables as they read today."""
    return visit.render("table/templates/page.html", **page_values(visit.study))


@STEP.post("/save")
def save(visit: Visit) -> Response:
    """Keep the form, and then add any table that it names, so that a wrong path loses nothing."""
    study, choices = visit.study, Choices.of(visit.study)
    visit.require_version(choices.version, _STALE)
    take_form(visit, choices)
    try:
        if path := visit.chosen("table", required=bool(visit.text("add"))):
            _add(study, choices, path)
    finally:
        choices.save(study)
    study.choose("table", refused=is_refused(study, choices))
    return visit.redirect(STEP.url)


@STEP.after_demo
def take_demo(study: Study, table: Path, outcome: str) -> None:
    """Make the demo's table, outcome and words the study's."""
    from radiomics_pipeline.commands.demo import ABOUT

    record_table(study, table, outcome, ABOUT)


def _add(study: Study, choices: Choices, path: Path) -> None:
    from radiomics_pipeline.tables.files.reading import is_workbook

    if path.is_dir():
        raise InputError("That is a folder. Choose a table's file here, and a folder under Scans.", option="table")
    # A workbook may be listed once for each of its sheets.
    if not is_workbook(path) and any(source.file(study) == path for source in choices.tables):
        raise InputError(f"{path.name} is in the study already.", option="table")
    choices.add_table(study, path)
