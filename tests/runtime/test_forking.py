"""Forks are made in a fresh interpreter, as on the command line, and never in the tests' own process."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")

START = """
import os, sys, time
from radiomics_pipeline.runtime.events import notify
from radiomics_pipeline.runtime.processes import fork_workers
from radiomics_pipeline.runtime.run import Run
from radiomics_pipeline.runtime.scratch import scratch_folder

sys.inherited = True
fork_workers(2)
"""


def printed(program):
    """A worker that outlived the program would hold its stderr open, and this would time out."""
    done = subprocess.run([sys.executable, "-c", START + program], capture_output=True, text=True, timeout=60)
    assert not done.stderr
    return done.stdout.splitlines()


def test_forks_do_the_jobs_and_send_their_notices_and_their_folders_are_removed():
    program = """
def job(number):
    notify("working")
    return sys.inherited, os.getpid(), scratch_folder()

events = []
with Run(2, listener=events.append) as run:
    inherited, workers, folders = zip(*run.map(job, range(4), description="Jobs"))
print(all(inherited), os.getpid() in workers, any(folder.exists() for folder in folders))
print(sum(getattr(event, "text", "") == "working" for event in events))
"""
    assert printed(program) == ["True False False", "4"]


def test_a_fork_that_dies_costs_only_its_job():
    program = """
with Run(2) as run:
    results = dict(run.finish(lambda status: status and os._exit(status), [3, 4, 0], description=None))
print(results[0].cause, results[1].cause, results[2], sep="\\n")
"""
    assert printed(program) == ["crashed with status 3", "crashed with status 4", "0"]


def test_idle_forks_end_with_a_parent_that_is_killed():
    assert printed("print('forked', flush=True); os.kill(os.getpid(), 9)") == ["forked"]


def test_forks_start_where_the_system_allows_a_billion_open_files():
    program = """
os.sysconf = lambda name, ask=os.sysconf: 2**30 if name == "SC_OPEN_MAX" else ask(name)
fork_workers(2)
with Run(2) as run:
    print(list(run.map(abs, [-1, -2], description="Jobs")))
"""
    assert printed(program) == ["[1, 2]"]


def test_a_worker_prepares_meanwhile_and_is_stopped_by_an_error(tmp_path):
    program = f"""
with Run(2, listener=lambda note: print(note.text)) as run:
    with run.meanwhile(lambda path: (open(path, "w").close(), notify("ready")), {str(tmp_path / "made")!r}):
        pass
    print(os.listdir({str(tmp_path)!r}))
    try:
        with run.meanwhile(time.sleep, 600):
            raise KeyError
    except KeyError:
        print("stopped")
"""
    assert printed(program) == ["ready", "['made']", "stopped"]
