import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from batch.manifests import MEAN, QUICK, manifest
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import InputError, extract
from radiomics_pipeline.batch.measure import running


@pytest.fixture
def measured(monkeypatch):
    """The IDs measured in this process, as a lone patient is."""
    calls, real = [], running.measure_entry
    monkeypatch.setattr(running, "measure_entry", lambda entry, **how: calls.append(entry.id) or real(entry, **how))
    return calls


def entries(folder):
    return sorted((folder / ".radiomics-cache").glob("?" * 32))


def test_a_rerun_and_a_renamed_copy_are_served_from_the_cache(folder, measured):
    first = extract(manifest(folder, "Ann Roe,scans/a.nii.gz,scans/mask.nii.gz"), folder / "f.csv", **QUICK)
    shutil.copy(folder / "scans/a.nii.gz", folder / "scans/copy.nii.gz")
    again = extract(manifest(folder, "B,scans/copy.nii.gz,scans/mask.nii.gz"), folder / "f.csv", **QUICK)
    assert measured == ["Ann Roe"]
    pd.testing.assert_frame_equal(first.features.iloc[:, 3:], again.features.iloc[:, 3:], check_exact=True)
    [entry] = entries(folder)
    assert b"Roe" not in entry.read_bytes() and b".nii" not in entry.read_bytes()


def test_a_changed_mask_of_the_same_size_and_date_is_measured_again(folder):
    path, mask, volumes = manifest(folder, "A,scans/a.nii.gz,scans/m.nii"), MASK.copy(), []
    for _ in range(2):
        save(mask, folder / "scans/m.nii")
        os.utime(folder / "scans/m.nii", (0, 0))
        volumes.append(extract(path, folder / "f.csv", **QUICK).features["original_shape_VoxelVolume"][0])
        mask[mask.nonzero()[0][0]] = 0
    assert volumes[1] < volumes[0]


@pytest.mark.parametrize("change", [{"as_stored": True}, {"any_units": True}, {"params": "own.yaml"}])
def test_another_way_of_measuring_is_a_miss(folder, measured, monkeypatch, change):
    monkeypatch.chdir(folder)
    (folder / "own.yaml").write_text("setting: {binWidth: 10}")
    for options in (QUICK, QUICK | change):
        extract(manifest(folder), folder / "f.csv", **options)
    assert measured == ["A", "A"]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-8], lambda b: b[:-1] + bytes([b[-1] ^ 1])])
def test_a_damaged_entry_is_a_miss(folder, measured, damage):
    first = extract(manifest(folder), folder / "f.csv", **QUICK).features
    [entry] = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    pd.testing.assert_frame_equal(extract(manifest(folder), folder / "f.csv", **QUICK).features, first)
    assert measured == ["A", "A"]


def test_a_file_that_changes_during_the_run_is_not_cached(folder, monkeypatch):
    real = running.measure_entry

    def edited_meanwhile(entry, **how):
        save(IMAGE + 7, entry.image)
        return real(entry, **how)

    monkeypatch.setattr(running, "measure_entry", edited_meanwhile)
    extract(manifest(folder), folder / "f.csv", **QUICK)
    assert not entries(folder)


def test_failures_and_calls_without_an_output_leave_nothing(folder, monkeypatch):
    monkeypatch.chdir(folder)
    extract(manifest(folder), **QUICK)
    assert not (folder / ".radiomics-cache").exists()
    with pytest.raises(InputError, match="is empty"):
        extract(manifest(folder, "A,scans/a.nii.gz,scans/empty.nii.gz"), folder / "f.csv", **QUICK)
    assert not entries(folder)
    with pytest.raises(InputError, match="Give --cache another folder"):
        extract(manifest(folder), cache=folder / "manifest.csv", **QUICK)


def test_a_cached_run_needs_neither_the_engine_nor_a_worker(folder):
    path = manifest(folder, *(f"{name},scans/{name}.nii.gz,scans/mask.nii.gz" for name in "ab"))
    extract(path, folder / "f.csv", **QUICK)
    code = (
        "import sys, radiomics_pipeline as r; r.extract(*sys.argv[1:], params='ct-107');"
        "sys.exit(' '.join({'numba', 'joblib', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code, path, folder / "f.csv"], check=True)


@pytest.mark.slow
def test_a_crash_costs_one_case_even_when_it_is_the_only_one_left(folder, monkeypatch):
    def crashes(entry, **how):
        from radiomics_pipeline.batch.measure.cases import measure_entry

        return os._exit(1) if entry.id == "bad" or entry.mask2 else measure_entry(entry, **how)

    monkeypatch.setattr(running, "measure_entry", crashes)
    save(IMAGE + 1, folder / "scans/c.nii.gz")
    rows = [
        "bad,scans/c.nii.gz,scans/mask.nii.gz,",
        "A,scans/a.nii.gz,scans/mask.nii.gz,",
        "B,scans/b.nii.gz,scans/mask.nii.gz,scans/mask.nii.gz",
    ]
    for count in (3, 2):
        result = extract(manifest(folder, *rows[:count], header="ID,Image,Mask,Mask2"), folder / "f.csv", **QUICK)
        assert list(result.features["ID"]) == ["A", "B"][: count - 1] and result.features[MEAN].notna().all()
        assert list(result.problems) == ["bad"] and "worker crashed" in result.problems["bad"]
        assert list(result.second_reader_problems) == ["B"] * (count == 3)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_keeps_its_cases(folder, stop):
    for number in range(150):
        save(IMAGE + number, folder / f"scans/{number}.nii")
    path = manifest(folder, *(f"{number},scans/{number}.nii,scans/mask.nii.gz" for number in range(150)))
    command = [sys.executable, "-m", "radiomics_pipeline", "extract", path, "-o", folder / "f.csv", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as run:
        while len(entries(folder)) < 3 and run.poll() is None:
            time.sleep(0.01)
        children = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, getattr(signal, stop))
        printed = run.stderr.read()  # ends only when every worker has
    assert children and b"Traceback" not in printed and not (folder / "f.csv").exists()
    if stop == "SIGINT":
        assert run.returncode == 130 and not any(child.is_running() for child in children)
    kept = {entry: entry.stat().st_mtime_ns for entry in entries(folder)}
    subprocess.run(command, check=True, capture_output=True)
    assert len(entries(folder)) == 150 and kept == {entry: entry.stat().st_mtime_ns for entry in kept}
