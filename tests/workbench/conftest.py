import pytest
from browser.chromium import launched
from workbench.serving import serving, watched_page


@pytest.fixture(scope="session", autouse=True)
def own_key(tmp_path_factory):
    """Keep the workbench's key out of the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    """A workbench on an empty study."""
    with serving(tmp_path / "study") as server:
        yield server


@pytest.fixture
def page(chromium, server):
    """The workbench's Home in Chromium. Addresses may be relative, as in `page.goto("/scans/")`."""
    with watched_page(chromium, server) as page:
        yield page
