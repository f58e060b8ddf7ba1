import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="the cache folders are Linux's")]

PROGRAM = """
from radiomics_pipeline.compiler import announcing, compiler

@compiler()
def double(x):
    return 2 * x

with announcing("a sum"):
    print(double(21), double(0.5))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a read-only program. Files stand where its folders would go, which stops root too."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}

    def announcements():
        done = subprocess.run(
            [sys.executable, tmp_path / "program.py"], env=environment, capture_output=True, text=True, check=True
        )
        assert done.stdout == "42 1.0\n"
        return done.stderr.count("Compiling a sum.")

    return announcements


def test_a_read_only_install_keeps_its_kernels_in_the_home_folder(run, tmp_path):
    assert [run(), run()] == [1, 0]
    assert list((tmp_path / "home").rglob("*.nbi"))


def test_with_a_read_only_home_too_they_are_kept_among_the_temporary_files(run, tmp_path):
    (tmp_path / "home").touch()
    assert [run(), run()] == [1, 0]
    assert list((tmp_path / "tmp").rglob("*.nbi"))


def test_a_folder_that_others_can_write_to_is_not_used(run, tmp_path):
    (tmp_path / "home").touch()
    folder = tmp_path / "tmp" / f"radiomics-pipeline-kernels-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert run() == 1
    assert not list(folder.iterdir())


def test_a_change_to_a_neighbouring_file_compiles_the_kernels_again(run, tmp_path):
    (tmp_path / "called.py").write_text("")
    assert [run(), run()] == [1, 0]
    (tmp_path / "called.py").write_text("# changed")
    assert run() == 1
