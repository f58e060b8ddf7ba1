"""What every request must pass, and the headers that every answer carries."""

from hmac import compare_digest, digest
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radiomics_pipeline.workbench.web.accounts import account_of, may_be_ours
from radiomics_pipeline.workbench.web.uploads import UPLOAD_LIMIT, UPLOAD_LIMIT_TEXT

_FORM_LIMIT = 2**24
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_NO_TOKEN = "This workbench is private. Open the whole address, with its token, that was printed when it started."


class Guard:
    """Lets through only requests that hold the token, name this server, and come from its own pages.

    The `ticket` stands for the token once. It is for the browser's arguments, which other accounts can read.
    """

    def __init__(self, app: ASGIApp, *, token: str, ticket: str, port: int) -> None:
        self._app, self._token = app, token
        self._ticket: str | None = ticket
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        # Browsers share a host's cookies among all its ports, so two workbenches need two names.
        self._cookie = f"radiomics-workbench-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request, or refuse it before any of its body is read."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        answer = self._refusal(request) or _too_large(request) or self._exchange(request) or self._app
        await answer(scope, receive, send_with_headers)

    def _cookie_for(self, request: Request) -> str:
        """Other servers on this computer are sent the cookie too, so it holds only for its own account."""
        return digest(self._token.encode(), str(account_of(request.scope)).encode(), "sha256").hex()

    def _spends_ticket(self, request: Request) -> bool:
        if not _is_secret(request.query_params.get("token"), self._ticket) or not may_be_ours(
            account_of(request.scope)
        ):
            return False
        self._ticket = None
        return True

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if (host := headers.get("host")) not in self._hosts:
            return PlainTextResponse("This workbench answers only at the address that it printed.", 403)
        in_address = _is_secret(request.query_params.get("token"), self._token) or self._spends_ticket(request)
        if not in_address and not _is_secret(request.cookies.get(self._cookie), self._cookie_for(request)):
            return PlainTextResponse(_NO_TOKEN, 403)
        foreign = _from_elsewhere(request) and not in_address
        if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This workbench takes requests only from its own pages.", 403)
        return None

    def _exchange(self, request: Request) -> Response | None:
        """Give a browser a cookie for its token, so that the token leaves the address bar."""
        query = request.query_params
        if request.method != "GET" or "token" not in query or "text/html" not in request.headers.get("accept", ""):
            return None
        rest = urlencode([(name, value) for name, value in query.multi_items() if name != "token"])
        path = "/" + quote(request.scope["path"].lstrip("/"))
        address = f"{path}?{rest}" if rest else path
        response: Response = RedirectResponse(address, 303)
        if _from_elsewhere(request):
            # After a link on another site, such as a notebook's, a redirect would arrive without the cookie.
            response = HTMLResponse("", headers={"Refresh": f"0; url={address}"})
        response.set_cookie(self._cookie, self._cookie_for(request), httponly=True, samesite="strict")
        return response


def _is_secret(given: str | None, secret: str | None) -> bool:
    return secret is not None and compare_digest((given or "").encode(errors="replace"), secret.encode())


def _from_elsewhere(request: Request) -> bool:
    """A page at another port counts too: it is of the same site, so its requests bring the cookie along."""
    return request.headers.get("sec-fetch-site") in ("same-site", "cross-site")


def _too_large(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request must state its length.", 411)
    uploading = request.headers.get("content-type", "").startswith("multipart/form-data")
    if int(request.headers.get("content-length", 0)) <= (UPLOAD_LIMIT if uploading else _FORM_LIMIT):
        return None
    return PlainTextResponse(
        f"That is too large: uploads may hold {UPLOAD_LIMIT_TEXT}. Go back, and choose the file where it lies.", 413
    )
