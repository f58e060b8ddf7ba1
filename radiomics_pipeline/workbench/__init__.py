"""The workbench: a local web app, and a second thin face on the commands.

`radiomics_pipeline.workbench(folder, port=None, no_browser=False)` serves a study until Ctrl+C.

`store` is a study's folder, `jobs` runs commands in a child process, and `web` is what all pages share. Each step is a
subpackage, named in `app.STEPS`, whose `__init__.py` exports a `STEP`:

    from radiomics_pipeline.workbench.jobs import Task
    from radiomics_pipeline.workbench.web import Status, Step, Visit

    STEP = Step("scans", "Scans", __package__)  # Its pages lie under /scans/, and its static/ under /static/scans/.

    @STEP.status  # For the navigation of every page, so it must be quick. Kinds: todo, done, stale, attention.
    def status(study: Study) -> Status:
        return Status("done", "120 cases")

    @STEP.get("/")  # Handlers are plain functions, run in a thread. "/case/{number:int}" fills `visit.path`.
    def page(visit: Visit) -> Response:
        return visit.render("scans/page.html", result=visit.study.result("features"))

    @STEP.post("/extract")
    def extract(visit: Visit) -> Response:
        options = {"manifest": "manifest.csv", "output": "features.csv", "params": visit.text("params")}
        visit.start("Measuring the scans", Task("extract", options, result="features", inputs=["manifest.csv"]))
        return visit.redirect("/scans/")

An InputError in a POST leads back to the form, with what was typed, and with the message beside the field that is named
as its `option`, or else above the page. A failed job's message is placed likewise. Flags become the fields' labels.

`Visit` (web/visit.py)
    study, query, path, form, request; text(name), texts(name); job, the current or last one
    chosen(name, required=True): the Path in a `ui.picker` field, typed, browsed or uploaded. Choosing allows it.
    render(template, **values), redirect(url, notice=None), json(data), start(title, *tasks, page=None, then=None)
    file(path, download=False): a file of the study or of a chosen folder. HTML is sandboxed, and its scripts work.
    paged(rows, text=str, size=50): the rows that match ?q=, on ?page=, for `ui.filter` and `ui.pager`

`Study` (store/study.py)
    folder; choices(step) -> dict; choose(step, **values); `with study.editing() as state`, under the study's lock
    allow(path); allowed(path) -> Path, which raises `Outside`; relative(path) -> str, for options
    result(name) -> Result | None; results(prefix) -> {name: Result}; record(name, command, options, inputs)
    A `Result` has command, options, command_line, finished, notes, problems, changed (inputs) and out_of_date.

`Task(command, options, result=None, inputs=())` (jobs/task.py) is a public command with its options as JSON or paths.
It runs in the study's folder. A command "module:function" is called as `function(study, run, **options)`.
`command_line(command, options)` (store/command_line.py) is the command that repeats it.

The demo leaves manifest.csv, features.csv (result "features") and runs/demo (result "runs/demo"), and then calls each
`@STEP.after_demo` function with the study, the path of the clinical table and the outcome's name.

A template extends "web/base.html", and fills the blocks `title`, `lead`, `content` and, for its own stylesheet or
module, `head`. It has `study`, `job`, `visit` and `ui`, the components of web/components.html. The classes are those
of web/static/workbench.css. /files/PATH serves a file of the study, such as /files/runs/demo/report.html.
"""

import sys
from pathlib import Path
from types import ModuleType


class _Callable(ModuleType):
    """`radiomics_pipeline.workbench` names both this package and the command's function, so the package is callable."""

    def __call__(self, folder: str | Path | None = None, *, port: int | None = None, no_browser: bool = False) -> None:
        from radiomics_pipeline.workbench.server import workbench

        workbench(folder, port=port, no_browser=no_browser)


sys.modules[__name__].__class__ = _Callable
