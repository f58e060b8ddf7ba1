"""The `workbench` command: a server on this computer's loopback address."""

import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from radiomics_pipeline.commands.options.serving import WorkbenchOptions
from radiomics_pipeline.runtime.console import say
from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.workbench.app import application, load_steps
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.web.visit import Site

_LOOPBACK = "127.0.0.1"


class Server:
    """A workbench that listens from the moment it is made, and answers once `run` is called."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.site = Site(Study.open(folder), load_steps())
        try:
            self._socket = socket.create_server((_LOOPBACK, port or 0))
        except OSError:
            raise InputError(
                f"Port {port} is in use or reserved. Give another with --port, or leave that out to take a free one.",
                option="port",
            ) from None
        self.port: int = self._socket.getsockname()[1]
        self.token, ticket = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self.origin = f"http://{_LOOPBACK}:{self.port}"
        self.address = f"{self.origin}/?token={self.token}"
        self.address_for_one_use = f"{self.origin}/?token={ticket}"
        config = uvicorn.Config(
            application(self.site, token=self.token, ticket=ticket, port=self.port),
            http="h11",
            ws="none",
            lifespan="off",
            # A log of requests would hold the token.
            access_log=False,
            log_config=None,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Answer requests until Ctrl+C or `stop`. Then cancel any job, and wait for it to end."""
        try:
            with self._socket, suppress(KeyboardInterrupt):
                self._uvicorn.run([self._socket])
        finally:
            self.site.launcher.close()

    def stop(self) -> None:
        """Make `run` return. Any thread may call this."""
        self._uvicorn.should_exit = True


def workbench(folder: str | Path | None = None, *, port: int | None = None, no_browser: bool = False) -> None:
    """Serve the study in `folder` to this computer's browser, until Ctrl+C. The address is printed, with its token."""
    options = WorkbenchOptions.checked({"folder": folder, "port": port, "no_browser": no_browser})
    server = Server(options.folder, options.port)
    print(f"The workbench is at {server.address}", flush=True)
    say(f"The study is kept in {server.site.study.folder}. Leave this window open; Ctrl+C ends the workbench.")
    if not options.no_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(server.address_for_one_use,), daemon=True).start()
    server.run()
