"""A folder's files change all or not at all, whatever stops the run and whenever."""

import errno
import itertools
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from radiomics_pipeline import InputError
from radiomics_pipeline.runtime.outputs import claiming, files_in, lock, read_record, replacing_in, write_record
from radiomics_pipeline.runtime.outputs.replacement import WORKSPACE

OLD = {"main.csv": "old", "side.txt": "old", "same.txt": "same", "sub/stale.txt": "old"}
NEW = {"main.csv": "new", "side.txt": "new", "same.txt": "same", "other/added.txt": "new"}
OWN = {"sub/notes.txt": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {name: (folder / name).read_text() for name in files_in(folder)}


def replace(*folders):
    with replacing_in(*folders) as changes:
        for change in changes:
            fill(change.new, NEW)
            change.earlier, change.main = set(OLD), "main.csv"


def before_each_move(monkeypatch, action):
    move, count = Path.replace, itertools.count()
    monkeypatch.setattr(Path, "replace", lambda *paths: (action(next(count)), move(*paths))[1])


def test_earlier_files_go_and_a_users_own_stay(tmp_path):
    replace(fill(tmp_path, OLD | OWN))
    assert contents(tmp_path) == NEW | OWN and not (tmp_path / WORKSPACE).exists()


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_fault_at_any_move_leaves_both_folders_as_they_were(tmp_path, monkeypatch, fault):
    folders = [fill(tmp_path / name, OLD | OWN) for name in "ab"]
    for failing in itertools.count():

        def fail(move, failing=failing):
            if move == failing:
                raise fault
            if move > failing:
                signal.raise_signal(signal.SIGINT)  # An impatient user presses Ctrl-C while the moves are undone.

        with monkeypatch.context() as patch:
            before_each_move(patch, fail)
            try:
                replace(*folders)
                break
            except (InputError, KeyboardInterrupt) as error:
                assert error is fault or "No space left). Nothing was replaced" in str(error)
        assert [contents(folder) for folder in folders] == [OLD | OWN] * 2
    assert failing >= 2 * len(OLD | NEW) and [contents(folder) for folder in folders] == [NEW | OWN] * 2


def states_during(folder, work, monkeypatch):
    """Copies of the folder as a kill would leave it before each move."""
    copies = []

    def copy(move):
        place = folder.with_name(f"{folder.name}-{move}")
        copies.append(shutil.copytree(folder, place, ignore=shutil.ignore_patterns(lock.LOCK)))

    with monkeypatch.context() as patch:
        before_each_move(patch, copy)
        work(folder)
    return copies


def recover(folder):
    with claiming(folder):
        pass


def test_a_kill_mixes_nothing_hides_nothing_and_is_undone_even_if_that_is_killed_too(tmp_path, monkeypatch):
    killed = states_during(fill(tmp_path / "run", OLD), replace, monkeypatch)
    assert len(killed) >= len(OLD) + len(NEW)
    for folder in killed:
        assert not list(folder.rglob(".*"))
        shown = {name: text for name, text in contents(folder).items() if not name.startswith(WORKSPACE)}
        assert shown.items() <= OLD.items() or shown.items() <= NEW.items()
        assert "main.csv" not in shown or shown == OLD
        for killed_again in states_during(folder, recover, monkeypatch):
            recover(killed_again)
            assert contents(killed_again) == OLD
        assert contents(folder) == OLD


def test_the_lock_of_a_dead_run_holds_nobody_up(tmp_path):
    code = (
        "import os, pathlib, sys; from radiomics_pipeline.runtime.outputs import replacing_in\n"
        "with replacing_in(pathlib.Path(sys.argv[1])) as (run,): (run.new / 'rows.csv').touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code, fill(tmp_path, OLD)], check=True)
    assert list((tmp_path / WORKSPACE).rglob("rows.csv"))
    replace(tmp_path)
    assert contents(tmp_path) == NEW


def test_a_file_saved_after_a_kill_survives_the_recovery(tmp_path, monkeypatch):
    folder = states_during(fill(tmp_path / "run", OLD), replace, monkeypatch)[-1]
    recover(fill(folder, {"side.txt": "mine"}))
    assert contents(folder) == OLD | {"side.txt": "mine"}


@pytest.mark.parametrize("name", ["other/added.txt", "other", "side.txt/inside"])
def test_whatever_else_is_in_the_way_is_refused(tmp_path, name):
    before = contents(fill(tmp_path, {"main.csv": "old", name: "mine"}))
    with pytest.raises(InputError, match=r"Move (or rename )?it"):
        replace(tmp_path)
    assert contents(tmp_path) == before


def test_a_second_run_waits_for_the_first(tmp_path, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr(lock, "notify", lambda _: waiting.set())
    second = threading.Thread(target=replace, args=[tmp_path])
    with replacing_in(tmp_path) as (first,):
        fill(first.new, OLD)
        second.start()
        assert waiting.wait(60) and contents(first.new) == OLD
    second.join()
    assert contents(tmp_path) == NEW


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows keeps an open file in its place")
def test_a_file_held_open_is_named_and_nothing_changes(tmp_path):
    with (fill(tmp_path, OLD) / "side.txt").open():
        with pytest.raises(InputError, match=r"side\.txt cannot be written"), claiming(tmp_path) as change:
            change.earlier = set(OLD)
            change.check(NEW)
        with pytest.raises(InputError, match=r"side\.txt cannot be written"):
            replace(tmp_path)
    assert contents(tmp_path) == OLD


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_files_are_never_in_a_private_folder(tmp_path):
    """On Windows a file takes its rights from the folder that it is made in, and keeps them when it moves."""
    usual = os.umask(0o002)
    try:
        with replacing_in(tmp_path) as (change,):
            fill(change.new, NEW)
            modes = {stat.S_IMODE(path.stat().st_mode) & 0o777 for path in tmp_path.rglob("*")}
    finally:
        os.umask(usual)
    assert modes == {0o775, 0o664}


def test_a_record_tells_changed_files_and_reaches_nothing_outside(tmp_path):
    folder = fill(tmp_path / "study", {"a": "1", "b": "2", "c": "3"})
    write_record(folder)
    fill(folder, {"b": "edited", "../outside": ""})
    (folder / "c").unlink()
    assert read_record(folder) == {"a": True, "b": False}
    (folder / ".outputs").write_text(f"b\n../outside\n{tmp_path / 'outside'}")
    assert read_record(folder) == {"b": True}
