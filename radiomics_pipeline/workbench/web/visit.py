"""One request, as a step's handler sees it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from xxhash import xxh3_64

from radiomics_pipeline.runtime.errors import InputError, at_fault
from radiomics_pipeline.runtime.phrases import counted
from radiomics_pipeline.runtime.templates import templates_of
from radiomics_pipeline.workbench.jobs import Job, Launcher, Task, current_job, dismiss
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web.files import file_response
from radiomics_pipeline.workbench.web.forms import Form, reworded
from radiomics_pipeline.workbench.web.paging import Paged
from radiomics_pipeline.workbench.web.picker import typed_path
from radiomics_pipeline.workbench.web.step import Status, Step
from radiomics_pipeline.workbench.web.uploads import UPLOAD_LIMIT, UPLOAD_LIMIT_TEXT, keep_upload

TEMPLATES = templates_of("radiomics_pipeline.workbench")
TEMPLATES.filters |= {"reworded": reworded, "counted": counted}
TEMPLATES.globals |= {"UPLOAD_LIMIT": UPLOAD_LIMIT, "UPLOAD_LIMIT_TEXT": UPLOAD_LIMIT_TEXT}
_MOST_REMARKS = 200


@dataclass
class Site:
    """What one server holds in memory."""

    study: Study
    steps: list[Step]
    launcher: Launcher = field(default_factory=Launcher)
    # What a form's handler has to say to the page that follows. An address holds only the key, and no user's text.
    remarks: dict[str, Form] = field(default_factory=dict)
    earlier: list[Path] = field(default_factory=list)

    def turn_to(self, study: Study) -> None:
        """Show another study, and remember the way back."""
        self.earlier = [
            folder for folder in dict.fromkeys([self.study.folder, *self.earlier]) if folder != study.folder
        ]
        self.study = study


class Visit:
    """A request with its study, and the ways to answer it."""

    def __init__(self, site: Site, request: Request, form: FormData | None = None) -> None:
        self.site, self.study, self.request = site, site.study, request
        self.query, self.path, self.form = request.query_params, request.path_params, form or FormData()
        self._started = False
        self.uploads = self.study.folder / "uploads"  # A handler may name another folder of the study.

    @cached_property
    def job(self) -> Job | None:
        """The study's current or last job."""
        return current_job(self.study)

    @property
    def study_key(self) -> str:
        """Tells studies apart, so that a tab that shows one cannot change another."""
        return xxh3_64(os.fsencode(self.study.folder)).hexdigest()

    @property
    def back(self) -> str:
        """The address of the page that the request came from."""
        referrer = urlsplit(self.request.headers.get("referer", ""))
        query = urlencode([(name, value) for name, value in parse_qsl(referrer.query) if name != "said"])
        step = self.step.url if self.step else "/"
        return ("/" + referrer.path.lstrip("/\\") if referrer.path else step) + (f"?{query}" if query else "")

    @property
    def step(self) -> Step | None:
        """The step that the address belongs to."""
        within = [step for step in self.site.steps if self.request.url.path.startswith(step.url)]
        return max(within, key=lambda step: len(step.url), default=None)

    @cached_property
    def statuses(self) -> dict[str, Status]:
        """How far each step is, by its name. A step whose files cannot be read does not take every page with it."""
        statuses = {}
        for step in self.site.steps:
            try:
                statuses[step.name] = step.status_of(self.study)
            except OSError, ValueError:
                statuses[step.name] = Status("attention", "Cannot be read")
        return statuses

    def texts(self, name: str) -> list[str]:
        """Every value of a field, but for empty ones."""
        return [value for value in self.form.getlist(name) if isinstance(value, str) and value]

    def text(self, name: str) -> str:
        """A field's value, without the spaces around it."""
        return "".join(self.texts(name)[-1:]).strip()

    @overload
    def chosen(self, name: str, required: Literal[True] = True) -> Path: ...
    @overload
    def chosen(self, name: str, required: bool) -> Path | None: ...
    def chosen(self, name: str, required: bool = True) -> Path | None:
        """The file or folder in a picker, which pages may read from now on. An upload is first copied to the study."""
        upload = self.form.get(f"{name}.upload")
        if isinstance(upload, UploadFile) and upload.filename:
            path = keep_upload(self.uploads, upload)
            # If another field is at fault, the form comes back with the copy in this one.
            others = [item for item in self.form.multi_items() if item[0] not in (name, f"{name}.upload")]
            self.form = FormData([*others, (name, self.study.relative(path))])
            return path
        if not self.text(name):
            if required:
                raise InputError("Nothing is chosen yet. Use Browse, or type the path.", option=name)
            return None
        with at_fault(name):
            path = typed_path(self.text(name), self.study.folder)
        if not path.exists():
            raise InputError(f"There is nothing at {path}. Check the path, or use Browse.", option=name)
        return self.study.allow(path)

    def require_version(self, present: str, message: str) -> None:
        """Refuse a form whose field "version" says that it shows an earlier state, as in a second tab."""
        if self.text("version") not in ("", present):
            self.form = FormData()  # What the stale form held must not fill the present one.
            raise InputError(message)

    def paged[Row](self, rows: Iterable[Row], text: Callable[[Row], str] = str, size: int = 50) -> Paged[Row]:
        """The page of a list that the address asks for."""
        return Paged(rows, self.query, text, size)

    def start(self, title: str, *tasks: Task, page: str | None = None, then: str | None = None) -> None:
        """Start a job. `page`, by default the form's own, shows its error, or goes on to `then` if all is well."""
        page = page or urlsplit(self.back).path
        self.site.launcher.start(self.study, title, tasks, page=page, then=then, typed=self._typed())
        self._started = True

    def render(self, template: str, status_code: int = 200, /, **values: Any) -> Response:
        """Fill in a page."""
        form = self._last_attempt()
        shared = {"visit": self, "study": self.study, "job": self.job, "form": form}
        shared["ui"] = TEMPLATES.get_template("web/components.html").make_module(shared)
        page = TEMPLATES.get_template(template)
        if form.message:
            # A first pass finds the page's fields, which settle where the message stands and how it is worded.
            page.render(shared | values)
        return HTMLResponse(page.render(shared | values).encode(errors="replace"), status_code)

    def bare(self, template: str, /, status_code: int = 200, **values: Any) -> Response:
        """Fill in a template that needs nothing of the study."""
        page = TEMPLATES.get_template(template).render(visit=self, **values)
        return HTMLResponse(page.encode(errors="replace"), status_code)

    def redirect(self, url: str, notice: str | None = None) -> Response:
        """Go on to a page, which shows the notice."""
        if (job := self.job) and job.state == "failed" and self._corrects(job):
            dismiss(self.study, job.id)
        return self._saying(url, Form(notice=notice)) if notice else RedirectResponse(url, 303)

    def refuse(self, error: InputError) -> Response:
        """Go back to the form, as it was filled in, with the error."""
        return self._saying(self.back, Form(str(error), error.option, self._typed()))

    def json(self, data: Any, status_code: int = 200) -> Response:
        """Answer a script."""
        return JSONResponse(data, status_code)

    def file(self, path: str | Path, download: bool = False) -> Response:
        """Serve a file of the study or of a chosen folder."""
        return file_response(self.study, path, download=download)

    def _corrects(self, job: Job) -> bool:
        """Whether this form corrects the page of a failed job, whose typed values would hide the new choices."""
        return self.request.method == "POST" and not self._started and job.page == urlsplit(self.back).path

    def _typed(self) -> dict[str, list[str]]:
        return {name: self.texts(name) or [""] for name in self.form}

    def _saying(self, url: str, form: Form) -> Response:
        remarks, key, parts = self.site.remarks, uuid4().hex[:12], urlsplit(url)
        remarks[key] = form
        for old in list(remarks)[:-_MOST_REMARKS]:
            remarks.pop(old, None)
        return RedirectResponse(parts._replace(query=f"{parts.query}&said={key}".lstrip("&")).geturl(), 303)

    def _last_attempt(self) -> Form:
        said, job = self.site.remarks.get(self.query.get("said", ""), Form()), self.job
        failed_here = job and job.state == "failed" and not job.dismissed and job.page == self.request.url.path
        if job and failed_here and not said.message:
            return Form(job.message, job.option, job.typed)
        return replace(said, labels={})
