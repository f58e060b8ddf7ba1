"""The first page, and its two forms."""

from itertools import count

from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web import Step, Visit
from radiomics_pipeline.workbench.web.picker import typed_path

STEP = Step("home", "Home", __package__, url="/")
_PURPOSES = {
    "scans": "Choose the folder of CT scans and outlines, check how they were paired, and measure them.",
    "outlines": "Look at each outline on its scan, the doubtful ones first, and accept or exclude it.",
    "table": "Bring the spreadsheet of clinical values, and choose the outcome and the predictors.",
    "train": "Train and test a model, read its report, and validate it on another cohort.",
}


@STEP.get("/")
def home(visit: Visit) -> Response:
    """The steps with their states, and the one to take next."""
    steps = [step for step in visit.site.steps if step.name in _PURPOSES]
    kinds = [visit.statuses[step.name].kind for step in steps]
    # A step that was passed over, as the scans are in a study of tables alone, is not asked for again.
    reached = max((place for place, kind in enumerate(kinds) if kind == "done"), default=-1)
    due = [
        step
        for place, (step, kind) in enumerate(zip(steps, kinds, strict=True))
        if kind == "stale" or (kind != "done" and place > reached)
    ]
    return visit.render(
        "home/home.html",
        steps=steps,
        purposes=_PURPOSES,
        due=due[0] if due else None,
        synthetic=visit.study.result("runs/demo") is not None and "demo" in visit.study.choices("home"),
    )


@STEP.post("/open")
def open_study(visit: Visit) -> Response:
    """Turn to another study, or begin one in a new folder."""
    _check_idle(visit)
    with at_fault("folder"):
        if not visit.text("folder"):
            raise InputError("Choose a study's folder, or type the path of a new one.")
        visit.site.turn_to(Study.open(typed_path(visit.text("folder"), visit.study.folder.parent)))
    return visit.redirect("/", f"The study in {visit.site.study.folder} is open.")


@STEP.post("/demo")
def start_demo(visit: Visit) -> Response:
    """Run the demo: here if the study is empty, and otherwise in a folder of its own, so that nothing is replaced."""
    _check_idle(visit)
    here = visit.study.folder
    folders = (here / f"synthetic-demo-{number}" if number else here for number in count())
    study = next(study for study in map(Study, folders) if _is_free(study))
    visit.study = Study.open(study.folder)
    visit.site.turn_to(visit.study)
    study.choose("home", demo=True)
    visit.start("Running the synthetic demo", Task(f"{__package__}.demo:fill_study"), page="/")
    return visit.redirect("/")


def _is_free(study: Study) -> bool:
    """Whether a folder holds nothing of the user's: it is new, empty, or has only a demo that did not finish."""
    if not study.folder.exists():
        return True
    names = {path.name for path in study.folder.iterdir() if not path.name.startswith(".")}
    if study.state()["choices"] == {"home": {"demo": True}} and not study.results():
        names -= {"runs", "workbench.json"}
    return not names


def _check_idle(visit: Visit) -> None:
    if visit.job and visit.job.running:
        raise InputError("Work is under way in this study. Wait for it to finish, or cancel it.")
