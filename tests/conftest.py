import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The tests run side by side, and threads that wait for a busy core make small matrices ten times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A child process must import the installed package, which has the presets, and not the bare folder that it starts in.
os.environ["PYTHONSAFEPATH"] = "1"

if sys.platform == "win32":
    import _winapi

    # Wine 8 ends the process at this call. Without it, shutil copies files in its portable way.
    vars(_winapi).pop("CopyFile2", None)

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests on whole cohorts and many seeds")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if {"chromium", "chinese_font"} & set(item.fixturenames):
            item.add_marker("desktop")
        if {"chromium", "timm"} & set(item.fixturenames):
            item.add_marker("slow")
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


def unavailable(reason, required_by="RADIOMICS_REQUIRE_REFERENCES"):
    """Users may lack the reference data, a compiler, a browser or a font; the project's CI may not."""
    if os.environ.get(required_by):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        unavailable("the reference data is not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def chinese_font():
    from radiomics_pipeline.report.figures.style import house_style

    with house_style("胃") as fonts:
        if fonts.lacking:
            unavailable("no installed font has Chinese characters", "RADIOMICS_REQUIRE_DESKTOP")


@pytest.fixture(scope="session")
def timm():
    try:
        import timm
    except ImportError:
        unavailable("timm is not installed: add the extra `deep`")
    return timm


@pytest.fixture(scope="session")
def pyradiomics():
    try:
        import radiomics.featureextractor
    except ImportError:
        unavailable("PyRadiomics is not installed: add the extra `pyradiomics`")
    radiomics.setVerbosity(60)
    return radiomics
