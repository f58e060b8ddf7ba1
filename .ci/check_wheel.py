"""Install the wheel outside the checkout, and run the README's commands with it on the demo's synthetic cohort.

The dependencies are borrowed from the Python that runs this script.
"""

import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["package-dir"]
SET_UP = "python3.14 -m venv .venv && .venv/bin/pip install -e . && "
COMPILED = ["the feature engine", "the LASSO"]
OUTPUTS = [
    *("radiomics-demo/report.html", "radiomics-demo/nomogram.pdf", "features.csv", "study/report.html"),
    *("study/model.zip", "risks.csv", "external/report.html"),
]


def build_wheel(folder: Path) -> Path:
    """By way of the sdist, and from a copy: what an earlier build left in the checkout could hide a missing file."""
    leftovers = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "dist")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    subprocess.run([sys.executable, "-m", "build", "--quiet", "--quiet", "--outdir", folder, source], check=True)
    (wheel,) = folder.glob("*.whl")
    expected = {
        f"{package.replace('.', '/')}/{path.relative_to(source / kept_in).as_posix()}"
        for package, kept_in in FOLDERS.items()
        for path in (source / kept_in).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert found == expected, (
        f"The wheel lacks {expected - found or 'nothing'}, and adds {found - expected or 'nothing'}."
    )
    return wheel


def install(wheel: Path, venv: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", venv, "install", "--no-deps", wheel], check=True)
    # The .pth files of a folder added in this way are not read, so the editable install stays out of reach.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))


def block(language: str, start: str) -> str:
    return re.search(rf"^```{language}\n({re.escape(start)}.*?)^```", README, re.MULTILINE | re.DOTALL)[1]


def run(folder: Path, *command: str, may_withhold: bool = False) -> str:
    """What the command wrote to stderr, which must hold no warning."""
    print(command[-1], flush=True)
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}
    environment["PATH"] = f"{folder / '.venv/bin'}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)
    print(done.stderr, file=sys.stderr, flush=True)
    if not (may_withhold and done.returncode == 1 and "unlike the patients" in done.stderr):
        done.check_returncode()
    assert "Warning:" not in done.stderr, "Users would see a warning."
    return done.stderr


def share_out(cohort: Path, folder: Path) -> None:
    """Under the README's file names: the first half of the patients to train on, and the second as new ones."""
    for name in ("images", "masks"):
        (cohort / name).rename(folder / name)
    for name in ("manifest.csv", "clinical.csv"):
        header, *rows = (cohort / name).read_bytes().splitlines(keepends=True)
        (folder / name).write_bytes(b"".join([header, *rows[: len(rows) // 2]]))
        (folder / f"new-{name}").write_bytes(b"".join([header, *rows[len(rows) // 2 :]]))


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def check_readme(folder: Path) -> None:
    first = run(folder, "bash", "-ec", block("sh", SET_UP).removeprefix(SET_UP))
    for subject in COMPILED:
        assert first.count(f"Compiling {subject}.") == 1, f"Compiling {subject} must be announced once."
    share_out(folder / "radiomics-demo/synthetic-cohort", folder)
    lines = block("sh", "radiomics-pipeline ").splitlines()
    later = "".join(run(folder, "bash", "-ec", line, may_withhold="model.zip" in line) for line in lines)
    later += run(folder, "python", "-c", block("python", "from radiomics_pipeline "))
    assert "Compiling" not in later, "The compiled kernels were not kept."
    for name in OUTPUTS:
        assert (folder / name).stat().st_size, f"{name} is empty."
    risks = {row["ID"]: row["risk"] for row in read_rows(folder / "risks.csv")}
    assert set(risks) == {row["ID"] for row in read_rows(folder / "new-manifest.csv")}, "Not every patient is listed."
    scored = [risk for risk in risks.values() if risk and 0 <= float(risk) <= 1]
    assert len(scored) >= 0.98 * len(risks), "Over 2% of patients like the training set's have no risk."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as building, tempfile.TemporaryDirectory() as working:
        install(build_wheel(Path(building)), Path(working, ".venv"))
        check_readme(Path(working))
