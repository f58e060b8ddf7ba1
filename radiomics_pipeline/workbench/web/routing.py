"""From a step's handlers to Starlette's routes, with errors as pages and never as tracebacks."""

import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.store import Outside
from radiomics_pipeline.workbench.web.forms import reworded
from radiomics_pipeline.workbench.web.step import Handler
from radiomics_pipeline.workbench.web.visit import Site, Visit

_MOST_FIELDS = 50_000
_OTHER_STUDY = "Another study was opened since this page was shown, so nothing was changed. Go to Home to see which."
_FAULT = "The program met a fault of its own. Your files are safe. The details for its makers are in {}."
_NOT_FOUND = "There is no such page or file. It may have been moved or removed."


def endpoint(site: Site, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    """Read a request's form, and run the handler in a thread."""

    async def respond(request: Request) -> Response:
        try:
            async with request.form(max_fields=_MOST_FIELDS) as form:
                return await run_in_threadpool(_answer, handler, Visit(site, request, form))
        except ClientDisconnect:  # The tab was closed during an upload.
            return Response(status_code=400)

    return respond


def _answer(handler: Handler, visit: Visit) -> Response:
    try:
        if visit.text("_study") not in ("", visit.study_key):
            return error_page(visit, 409, _OTHER_STUDY)
        return handler(visit)
    except Outside as error:
        return error_page(visit, 403, str(error))
    except HTTPException as error:
        return http_error_page(visit, error)
    except (InputError, OSError) as error:
        if not isinstance(error, InputError):
            error = InputError(f"{error}. Check the path, its permissions and the free space.")
        if visit.request.method == "POST" and not _from_script(visit):
            return visit.refuse(error)
        return error_page(visit, 400, reworded(str(error)))
    except Exception:
        # The details may name a patient, so they stay in the study's folder.
        log = visit.study.workspace / "fault.log"
        with suppress(OSError):
            log.write_text(traceback.format_exc(), encoding="utf-8", errors="replace")
        return error_page(visit, 500, _FAULT.format(log))


def http_error_page(visit: Visit, error: HTTPException) -> Response:
    """The page for an address that leads nowhere, or for a request that makes no sense."""
    return error_page(visit, error.status_code, _NOT_FOUND if error.status_code == 404 else error.detail)


def error_page(visit: Visit, status: int, message: str) -> Response:
    """The message as a page or, for a script, as {"error": message}. It reads nothing of the study."""
    if _from_script(visit):
        return visit.json({"error": message}, status)
    return visit.bare("web/error.html", status, message=message)


def _from_script(visit: Visit) -> bool:
    return visit.request.headers.get("sec-fetch-dest") == "empty"
