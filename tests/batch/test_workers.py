import os
import subprocess
import sys
import time

import pytest
from threadpoolctl import threadpool_info

from radiomics_pipeline.errors import InputError
from radiomics_pipeline.workers import Workers


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_keep_the_order_of_the_items(jobs, capsys):
    def first_is_slowest(number):
        time.sleep(0.2 * (number == 0))
        return number**2

    assert list(Workers(jobs).map(first_is_slowest, range(6), description="[Squares]")) == [0, 1, 4, 9, 16, 25]
    printed = capsys.readouterr()
    assert "[Squares]" in printed.err and "6/6" in printed.err and not printed.out


def test_a_single_item_runs_in_this_process():
    assert list(Workers(4).map(lambda _: os.getpid(), [0], description="")) == [os.getpid()]
    assert list(Workers(4).map(abs, [], description="")) == []


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_job_has_one_thread(jobs):
    def threads(_):
        import numpy  # noqa: F401

        return max(pool["num_threads"] for pool in threadpool_info())

    assert list(Workers(jobs).map(threads, range(2), description="")) == [1, 1]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_reaches_the_caller(jobs):
    def refuse(_):
        raise InputError("fold 3 has no events")

    with pytest.raises(InputError, match="fold 3 has no events"):
        list(Workers(jobs).map(refuse, range(2), description=""))


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="--jobs is 0"):
        Workers(0)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from radiomics_pipeline.workers import Workers\n"
        "print(list(Workers(2).map(lambda x: -x, [1, 2, 3], description='')))\n"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, check=True).stdout.strip() == b"[-1, -2, -3]"
