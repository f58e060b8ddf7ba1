import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from threadpoolctl import threadpool_info

from radiomics_pipeline.commands.progress import ConsoleProgress
from radiomics_pipeline.runtime.errors import Cancelled, InputError
from radiomics_pipeline.runtime.events import Note, Progress, Stage, notify
from radiomics_pipeline.runtime.outputs.lock import locked
from radiomics_pipeline.runtime.processes import Crash
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.runtime.scratch import scratch_folder


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_keep_the_order_of_the_items(jobs, capsys):
    def first_is_slowest(number):
        time.sleep(0.2 * (number == 0))
        return number**2

    run = Run(jobs, listener=ConsoleProgress())
    assert list(run.map(first_is_slowest, range(6), description="[Squares]")) == [0, 1, 4, 9, 16, 25]
    printed = capsys.readouterr()
    assert "[Squares]" in printed.err and "6/6" in printed.err and not printed.out


def test_a_single_item_runs_in_this_process():
    assert list(Run(4).map(lambda _: os.getpid(), [0], description="")) == [os.getpid()]
    assert list(Run(4).map(abs, [], description="")) == []


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_job_has_one_thread(jobs):
    def threads(_):
        import numpy  # noqa: F401

        # Wine's stand-in for Microsoft's OpenMP reports the number of cores, whatever limit is set.
        return max(pool["num_threads"] for pool in threadpool_info() if pool["prefix"] != "vcomp")

    assert list(Run(jobs).map(threads, range(2), description="")) == [1, 1]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_reaches_the_caller(jobs):
    def refuse(_):
        raise InputError("fold 3 has no events")

    with pytest.raises(InputError, match="fold 3 has no events"):
        list(Run(jobs).map(refuse, range(2), description=""))


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="--jobs is 0"):
        Run(0)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from radiomics_pipeline.runtime.run import Run\n"
        "print(list(Run(2).map(lambda x: -x, [1, 2, 3], description='')))\n"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, check=True).stdout.strip() == b"[-1, -2, -3]"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_death_costs_its_own_job_and_no_other(jobs):
    def work(number):
        print("noise from a library", flush=True)
        if number == 1:
            os._exit(3)
        if number == 4:
            psutil.Process().kill()
        return -number

    with Run(jobs) as workers:
        results = dict(workers.finish(work, range(7), description=""))
    assert "status 3" in str(results.pop(1)) and isinstance(results.pop(4), Crash)
    assert results == {number: -number for number in (0, 2, 3, 5, 6)}


def test_a_death_in_map_is_a_clear_error():
    with pytest.raises(InputError, match="Fitting stopped: the worker crashed"):
        list(Run(2).map(os._exit, [1, 1], description="Fitting"))


def test_workers_are_reused_and_end_with_their_owner():
    with Run(2) as workers:
        pids = {pid for _ in range(3) for pid in workers.map(lambda _: os.getpid(), range(4), description="")}
    assert len(pids) <= 2 and not any(map(psutil.pid_exists, pids))


def test_jobs_and_a_scheduler_are_refused_together():
    with pytest.raises(InputError, match="one or the other"):
        Run(2, "tcp://127.0.0.1:1")


def test_a_scheduler_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"the dask extra.*pip install distributed"):
        Run(scheduler="tcp://127.0.0.1:1").__enter__()


@pytest.mark.parametrize("jobs", [1, 2])
def test_events_reach_the_listener_in_order_and_in_the_callers_thread(jobs):
    heard = []
    with Run(jobs, listener=lambda event: heard.append((event, threading.current_thread()))) as run:
        list(run.map(lambda number: number or notify("Compiling."), [0, 1], description="Work"))
    events, threads = zip(*heard, strict=True)
    assert set(threads) == {threading.current_thread()} and events.count(Note("Compiling.")) == 1
    counts = [Progress("Work", done, 2) for done in range(3)]
    assert [event for event in events if not isinstance(event, Note)] == [
        *(Stage("Work"), *counts, Progress("Work", 2, 2, ended=True))
    ]


def test_a_notice_outside_any_run_is_printed(capsys):
    with Run(1, listener=lambda _: None):
        notify("Inside.")
    notify("Outside.")
    assert capsys.readouterr().err == "Outside.\n"


def test_cancelling_ends_busy_workers_and_starts_no_more():
    def endless(_):
        notify(str(os.getpid()))
        time.sleep(600)

    def cancel_when_both_are_busy(event):
        if isinstance(event, Note):
            pids.append(int(event.text))
            if len(pids) == 2:
                threading.Thread(target=run.cancel).start()

    pids, results = [], []
    with Run(2, listener=cancel_when_both_are_busy) as run:
        with pytest.raises(Cancelled):
            results.extend(run.finish(endless, range(6), description=""))
        assert not results and len(pids) == 2 and not any(map(psutil.pid_exists, pids))
        with pytest.raises(Cancelled):
            list(run.branch(1).map(abs, [1], description=""))


def test_cancelling_ends_the_wait_for_a_folder(tmp_path):
    run = Run(1, listener=lambda _: run.cancel())
    with locked(tmp_path / "workspace"), run, pytest.raises(Cancelled), locked(tmp_path / "workspace"):
        pytest.fail("The folder was held twice.")


@pytest.mark.parametrize("killed", [False, True])
def test_a_worker_leaves_no_temporary_folder(tmp_path, killed):
    def fill(_):
        (scratch_folder() / "font.ttf").touch()
        (tmp_path / "used").write_text(str(scratch_folder()))
        if killed:
            psutil.Process().kill()

    with Run(2) as run:
        ((_, result),) = run.finish(fill, [0], description=None)
    assert isinstance(result, Crash) == killed
    assert not Path((tmp_path / "used").read_text()).exists()


def test_a_process_removes_its_temporary_folder_in_silence():
    script = f"from {scratch_folder.__module__} import *; (scratch_folder() / 'a').touch(); print(scratch_folder())"
    ended = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, text=True, check=True)
    assert not ended.stderr and not Path(ended.stdout.strip()).exists()
