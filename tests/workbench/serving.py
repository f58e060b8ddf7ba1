"""A workbench on a free loopback port, and a client without a browser."""

import json
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlencode

from radiomics_pipeline.workbench.jobs import current_job
from radiomics_pipeline.workbench.server import Server


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class Served(Server):
    """`get` and `post` act as the app's own pages do, and follow redirects. `send` adds nothing."""

    @property
    def study(self):
        return self.site.study

    @cached_property
    def cookie(self):
        answer = self.send("GET", f"/?token={self.token}", {"Accept": "text/html"})
        return {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}

    def send(self, method, path, headers=None, body=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, headers or {})
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())

    def get(self, path):
        return self._followed(self.send("GET", path, self.cookie))

    def post(self, path, fields=None, *, page=None):
        headers = self.cookie | {"Origin": self.origin, "Content-Type": "application/x-www-form-urlencoded"}
        headers |= {"Referer": self.origin + page} if page else {}
        return self._followed(self.send("POST", path, headers, urlencode(fields or {}, doseq=True)))

    def finish(self):
        """Wait for the job to end, and return it."""
        self.site.launcher.wait()
        return current_job(self.study)

    def _followed(self, answer):
        return self.get(answer.headers["Location"].partition("#")[0]) if answer.status == 303 else answer


@contextmanager
def serving(folder):
    server = Served(folder)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@contextmanager
def watched_page(chromium, server):
    """A page at Home. An error in the console, a breach of the policy or a request elsewhere fails the test."""
    faults = []

    def watch(page):
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))

    def check(request):
        if not request.url.startswith((f"{server.origin}/", "data:", "blob:", "chrome")):
            faults.append(f"request to {request.url}")

    with chromium.new_context(viewport={"width": 1366, "height": 768}, base_url=server.origin) as context:
        context.on("page", watch)
        context.on("request", check)
        page = context.new_page()
        page.faults = faults
        page.goto(server.address)
        yield page
    assert faults == []
