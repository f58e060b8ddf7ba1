"""The addresses that belong to no step: the job, the picker, and files."""

from importlib.resources import files
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from radiomics_pipeline.workbench import jobs
from radiomics_pipeline.workbench.web.files import below
from radiomics_pipeline.workbench.web.forms import reworded
from radiomics_pipeline.workbench.web.picker import listing
from radiomics_pipeline.workbench.web.step import Step
from radiomics_pipeline.workbench.web.visit import Visit

SHARED = Step("web", "", __package__, url="/")
_STATIC_TYPES = {".css": "text/css", ".js": "text/javascript"}


@SHARED.get("/static/{step}/{name:path}")
def static(visit: Visit) -> Response:
    """A stylesheet or a script of the shell, or of a step."""
    package = {step.name: step.package for step in (SHARED, *visit.site.steps)}.get(visit.path["step"])
    path = Path(str(files(package or __package__)), "static", below(visit.path["name"]))
    if not package or path.suffix not in _STATIC_TYPES or not path.is_file():
        raise HTTPException(404)
    return FileResponse(path, media_type=_STATIC_TYPES[path.suffix])


@SHARED.get("/files/{name:path}")
def study_file(visit: Visit) -> Response:
    """A file of the study."""
    return visit.file(below(visit.path["name"]), download="download" in visit.query)


@SHARED.post("/browse")
def browse(visit: Visit) -> Response:
    """A folder's entries. The path is posted, since it may hold a patient's name."""
    with_files = visit.text("kind") != "folder"
    return visit.json(listing(visit.text("path"), visit.study.folder, files=with_files, search=visit.text("search")))


@SHARED.get("/job")
def job(visit: Visit) -> Response:
    """How far the job is."""
    if (found := visit.job) is None:
        return visit.json(None)
    names = ("id", "title", "state", "page", "then", "progress", "done", "total", "failed_cases")
    return visit.json({name: getattr(found, name) for name in names} | {"note": reworded(found.note)})


@SHARED.post("/job/cancel")
def cancel(visit: Visit) -> Response:
    """Ask the job to stop."""
    jobs.cancel(visit.study, visit.text("job"))
    return visit.redirect(visit.back)


@SHARED.post("/job/dismiss")
def dismiss(visit: Visit) -> Response:
    """Put away the notice of how the job ended."""
    jobs.dismiss(visit.study, visit.text("job"))
    return visit.redirect(visit.back)
