"""The steps, put together as one application."""

from importlib import import_module

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from radiomics_pipeline.workbench.web import Step, Visit
from radiomics_pipeline.workbench.web.guard import Guard
from radiomics_pipeline.workbench.web.routing import endpoint, http_error_page
from radiomics_pipeline.workbench.web.shared_routes import SHARED
from radiomics_pipeline.workbench.web.visit import Site

# The subpackages that export a STEP, in the order of the navigation.
STEPS = ("home", "scans", "outlines", "table", "train", "clinic")


def load_steps() -> list[Step]:
    """Import every step."""
    return [import_module(f"{__package__}.{name}").STEP for name in STEPS]


def application(site: Site, *, token: str, ticket: str, port: int) -> Guard:
    """Every step's routes, behind the guard."""

    def no_route(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return http_error_page(Visit(site, request), error)

    routes = [
        Route(path, endpoint(site, handler), methods=[method])
        for step in (SHARED, *site.steps)
        for method, path, handler in step.handlers
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: no_route})
    return Guard(app, token=token, ticket=ticket, port=port)
