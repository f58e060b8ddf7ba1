import os
import socket
import sys

import pytest
from workbench.serving import serving

from radiomics_pipeline.workbench.store import Outside
from radiomics_pipeline.workbench.web import accounts, guard
from radiomics_pipeline.workbench.web.uploads import UPLOAD_LIMIT

PATHS = ["/", "/job", "/static/web/workbench.css", "/files/notes.txt"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("guard")
    with serving(root / "study") as server:
        for path in (root / "private.txt", root / "study-2" / "private.txt", root / "study" / "notes.txt"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(path.stem)
        yield server


def test_only_loopback_is_listened_on(server):
    assert (server._socket.family, server._socket.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")


@pytest.mark.parametrize("path", PATHS)
def test_every_request_needs_the_token(server, path):
    assert server.send("GET", path).status == 403
    for wrong in ("", server.token[:-1], server.token + "x", "%E8%83%83"):
        assert server.send("GET", f"{path}?token={wrong}").status == 403
        assert server.send("GET", path, {"Cookie": f"radiomics-workbench-{server.port}={wrong}"}).status == 403
    assert server.send("GET", f"{path}?token={server.token}").status == 200
    assert server.send("GET", path, server.cookie).status == 200


def test_a_browser_exchanges_the_token_for_a_cookie(server):
    answer = server.send("GET", f"/?q=1&token={server.token}", {"Accept": "text/html"})
    assert (answer.status, answer.headers["Location"]) == (303, "/?q=1")
    cookie, *flags = answer.headers["Set-Cookie"].split("; ")
    assert cookie == server.cookie["Cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(flags)
    assert server.send("GET", f"/%2Fa?token={server.token}", {"Accept": "text/html"}).headers["Location"] == "/a"


def test_the_address_in_the_browsers_arguments_works_once(server):
    path = server.address_for_one_use.removeprefix(server.origin)
    assert server.token not in path
    assert server.send("GET", path, {"Accept": "text/html"}).headers["Set-Cookie"].startswith(server.cookie["Cookie"])
    assert server.send("GET", path, {"Accept": "text/html"}).status == 403


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whose a connection is.")
def test_another_account_can_use_neither_the_cookie_nor_the_browsers_address(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(guard, "account_of", lambda scope: seen.append(accounts.account_of(scope)) or seen[-1])
    with serving(tmp_path) as server:
        cookie, path = server.cookie, server.address_for_one_use.removeprefix(server.origin)
        assert server.token not in cookie["Cookie"] and set(seen) == {os.getuid()}
        for stranger in (os.getuid() + 1, None):
            with monkeypatch.context() as patch:
                patch.setattr(guard, "account_of", lambda scope, stranger=stranger: stranger)
                assert server.send("GET", "/job", cookie).status == server.send("GET", path).status == 403
        assert server.send("GET", "/job", cookie).status == server.send("GET", path).status == 200


def test_the_host_must_be_this_server(server):
    for host, status in {"clinic.invalid": 403, "127.0.0.1.invalid": 403, "localhost": 200}.items():
        assert server.send("GET", "/", server.cookie | {"Host": f"{host}:{server.port}"}).status == status


def test_only_its_own_pages_may_post(server):
    for origin in ("null", "http://clinic.invalid", f"http://127.0.0.1:{server.port + 1}"):
        assert server.send("POST", "/browse", server.cookie | {"Origin": origin}).status == 403
    assert server.send("POST", "/browse", server.cookie | {"Origin": server.origin}).status == 200
    for site, status in {"same-site": 403, "cross-site": 403, "same-origin": 200, "none": 200}.items():
        assert server.send("GET", "/job", server.cookie | {"Sec-Fetch-Site": site}).status == status


def test_pages_and_refusals_carry_the_strict_headers(server):
    for answer in (server.get("/"), server.get("/nowhere"), server.send("GET", "/")):
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Referrer-Policy"] == "same-origin"
        assert answer.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "name",
    ["../private.txt", "%2e%2e%2fprivate.txt", "..%5cprivate.txt", "../study-2/private.txt", "C:private.txt",
     "notes.txt::$DATA", "notes.txt%00", "{root}/private.txt"],
)  # fmt: skip
def test_no_address_leads_out_of_the_study(server, name):
    name = name.format(root=server.study.folder.parent.as_posix())
    assert server.get(f"/files/{name}").status == 403
    assert server.get(f"/static/web/{name}").status == 403


def test_a_link_is_followed_only_to_a_chosen_place(server):
    study = server.study
    chosen = study.folder.parent / "study-2"
    (study.folder / "link.txt").symlink_to(chosen / "private.txt")
    (chosen / "onward.txt").symlink_to(study.folder.parent / "private.txt")
    assert server.get("/files/link.txt").status == 403
    study.allow(chosen)
    assert server.get("/files/link.txt").text == "private"
    for path in (chosen / "onward.txt", chosen / ".." / "private.txt"):
        with pytest.raises(Outside):
            study.allowed(path)


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(server):
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(UPLOAD_LIMIT + 1)}
    answer = server.send("POST", "/open", server.cookie | headers)
    assert answer.status == 413 and "1 GB" in answer.text
