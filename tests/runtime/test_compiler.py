import os
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="the cache folders are Linux's")]

PROGRAM = """
from radiomics_pipeline.runtime.compiler import announcing, compiler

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


def test_a_change_to_what_a_kernel_calls_compiles_it_again_wherever_that_lies(tmp_path):
    decorated = "from radiomics_pipeline.runtime.compiler import compiler\n{}\n@compiler()\ndef {}(x):\n    return {}\n"
    (tmp_path / "engine/families").mkdir(parents=True)
    (tmp_path / "engine/factor.py").write_text("FACTOR = 2")
    (tmp_path / "engine/callee.py").write_text(decorated.format("from .factor import FACTOR", "scale", "FACTOR * x"))
    (tmp_path / "engine/families/caller.py").write_text(
        decorated.format("from engine import callee", "f", "callee.scale(x)")
    )

    def result():
        program = "from engine.families.caller import f; print(f(21), len(f.stats.cache_hits))"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()

    assert [result(), result()] == [["42", "0"], ["42", "1"]]
    (tmp_path / "engine/factor.py").write_text("FACTOR = 100")
    assert result() == ["2100", "0"]


def test_of_two_processes_that_lack_a_kernel_only_one_compiles_it(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.replace("with ", "input('ready')\nwith ").replace(", double(0.5)", ""))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    both = [subprocess.Popen([sys.executable, tmp_path / "program.py"], text=True, **pipes) for _ in range(2)]
    assert [process.stdout.read(5) for process in both] == ["ready", "ready"]
    for process in both:
        print(file=process.stdin, flush=True)
    printed, said = zip(*(process.communicate() for process in both), strict=True)
    assert printed == ("42\n", "42\n") and "".join(said).count("Compiling a sum.") == 1
