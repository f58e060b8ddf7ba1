"""Serving a file of the study, or of a folder that the user chose."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from radiomics_pipeline.runtime.outputs.record import stays_inside
from radiomics_pipeline.workbench.store import Outside, Study

# Anything else is downloaded. Python's own table of types is not used, as on Windows it follows the registry.
_SHOWN = {
    ".html": "text/html",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}
# A sandboxed page has an origin of its own: its scripts run, but can neither read the app's pages nor post to them.
_SANDBOX = (
    "sandbox allow-scripts allow-forms allow-modals allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def file_response(study: Study, path: str | Path, *, download: bool = False) -> FileResponse:
    """Serve the file, if pages may read it."""
    place = study.allowed(path)
    if not place.is_file():
        raise HTTPException(404)
    kind = None if download else _SHOWN.get(place.suffix.lower())
    # Browsers show no PDF in a sandbox.
    policy = "frame-ancestors 'self'" if kind == "application/pdf" else _SANDBOX
    return FileResponse(
        place,
        headers={"Content-Security-Policy": policy},
        media_type=kind or "application/octet-stream",
        filename=place.name,
        content_disposition_type="inline" if kind else "attachment",
    )


def below(name: str) -> str:
    """A name from an address, once it is known to lead below its folder on every system."""
    if not stays_inside(name) or any(sign in name for sign in "\\:\0"):
        raise Outside
    return name
