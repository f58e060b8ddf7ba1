"""Validating a run's model on another cohort."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.scans.network import network_lack
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.train.changes import validation_changes
from radiomics_pipeline.workbench.train.kept import RUNS, VALIDATIONS, Kept, find_kept, kept_in, new_key, noting
from radiomics_pipeline.workbench.train.other_cohort import OtherCohort
from radiomics_pipeline.workbench.train.step import STEP
from radiomics_pipeline.workbench.web import Visit

if TYPE_CHECKING:
    from radiomics_pipeline.predictor import Predictor

_PAGE = f"{STEP.url}validate"
_TEXTS = ("outcome", "id", "patient", "label")
_LISTS = ("positive", "negative", "missing")
_TICKS = ("recalibrate", "extrapolate")


@STEP.get("/validate")
def page(visit: Visit) -> Response:
    """Ask for the cohort and then, once its table is read, for its outcome."""
    study, cohort = visit.study, OtherCohort.of(visit.study)
    runs, validations = kept_in(study, RUNS), kept_in(study, VALIDATIONS)
    wanted = visit.query.get("run", cohort.run)
    columns, model, problem = [], None, ""
    if cohort.table and wanted == cohort.run:
        try:
            columns, model = cohort.columns(study), _model(_run(study, cohort.run))
        except InputError as error:
            problem = str(error)
    return visit.render(
        "train/pages/validate.html",
        runs=runs,
        wanted=wanted,
        cohort=cohort,
        columns=columns,
        model=model,
        lack=network_lack(model) if model else None,
        problem=problem,
        validations=validations,
        changed={one.key: validation_changes(study, one) for one in validations},
    )


@STEP.post("/validate")
def choose_cohort(visit: Visit) -> Response:
    """Keep the model and the cohort, if the table can be read."""
    study = visit.study
    table, scans = visit.chosen("table"), visit.chosen("scans", required=False)
    if table.is_dir():
        raise InputError("That is a folder. Choose the spreadsheet with these patients' outcomes.", option="table")
    run = _run(study, visit.text("run"))
    sheet, encoding = visit.text("sheet"), visit.text("encoding")
    cohort = OtherCohort(run.name, study.relative(table), sheet, study.relative(scans) if scans else "", encoding)
    cohort.columns(study)
    cohort.save(study)
    return visit.redirect(f"{_PAGE}#outcome")


@STEP.post("/validate/start")
def start(visit: Visit) -> Response:
    """Validate into a new folder."""
    study, cohort = visit.study, OtherCohort.of(visit.study)
    if visit.text("cohort") != str(cohort):
        raise InputError("Another model or cohort was chosen since this page was opened. Check them, and try again.")
    if not visit.text("outcome"):
        raise InputError("Choose the column that holds these patients' true outcomes.", option="outcome")
    run, key = _run(study, cohort.run), new_key(study, VALIDATIONS)
    model = f"{run.key}/model.zip"
    options: dict[str, Any] = {"model_file": model, "tables": cohort.tables, "encoding": cohort.encoding}
    options |= {name: visit.text(name) for name in _TEXTS} | {name: bool(visit.text(name)) for name in _TICKS}
    options |= {name: [value.strip() for value in visit.text(name).split(";") if value.strip()] for name in _LISTS}
    options["time"] = [column for column in (visit.text("time"), visit.text("last_date")) if column]
    # The cache is shared, so that a second validation on the same scans measures none of them again.
    options |= {"output": key, "cache": f"{VALIDATIONS}/.radiomics-cache" if cohort.scans else ""}
    if network := visit.chosen("deep", required=False):
        options["deep"] = str(network)
    given = {name: value for name, value in options.items() if value}
    task = Task("validate", given, result=key, inputs=[model, *cohort.inputs(study)])
    facts = noting(key, f"{run.label} on {Path(cohort.table).name}", run=run.key)
    visit.start("Validating", task, facts, page=_PAGE, then=STEP.url + key)
    return visit.redirect(_PAGE)


def _run(study: Study, name: str) -> Kept:
    if (run := find_kept(study, RUNS, name)) is None:
        raise InputError("That run is no longer in the study. Choose another.", option="run")
    return run


@at_fault("run")
def _model(run: Kept) -> Predictor:
    from radiomics_pipeline.predictor import load

    return load(run.folder / "model.zip")
