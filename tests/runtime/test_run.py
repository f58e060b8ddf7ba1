import os
import subprocess
import sys
import time

import psutil
import pytest
from threadpoolctl import threadpool_info

from radiomics_pipeline.runtime.errors import InputError
from radiomics_pipeline.runtime.processes import Crash
from radiomics_pipeline.runtime.run import Run


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_keep_the_order_of_the_items(jobs, capsys):
    def first_is_slowest(number):
        time.sleep(0.2 * (number == 0))
        return number**2

    assert list(Run(jobs).map(first_is_slowest, range(6), description="[Squares]")) == [0, 1, 4, 9, 16, 25]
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
        Run(scheduler="tcp://127.0.0.1:1")
