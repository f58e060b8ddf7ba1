import signal
import subprocess
import sys
import time

import pytest
from workbench.serving import serving

from radiomics_pipeline import InputError
from radiomics_pipeline.workbench.jobs import Job, Task, current_job
from radiomics_pipeline.workbench.jobs.job import follow
from radiomics_pipeline.workbench.store import Study
from radiomics_pipeline.workbench.store.disk import is_held

SERVER_WITH_A_JOB = """
import sys
sys.path[:] = {path!r}
from radiomics_pipeline.workbench.jobs import Task
from radiomics_pipeline.workbench.server import Server
server = Server({folder!r})
server.site.launcher.start(server.site.study, "Waiting", [Task("workbench.chores:occupy_a_worker")])
server.run()
"""


def start(server, *chores):
    tasks = [Task(f"workbench.chores:{name}", result=name) for name in chores]
    server.site.launcher.start(server.study, "Chores", tasks)


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


def test_the_time_left_follows_the_pace_after_the_first_case():
    job = Job("1", "Extract", "/", "/", {}, "running")
    times = {0: 0, 1: 60, 2: 70, 3: 80}
    follow(job, [{"event": "Progress", "stage": "Scans", "done": n, "total": 21, "time": times[n]} for n in times], 80)
    assert job.progress == "Scans: 3 of 21, about 3 minutes left"


def test_a_failure_stands_at_its_field_and_keeps_what_was_finished(server):
    start(server, "count", "refuse", "crash")
    assert server.finish().state == "failed"
    assert list(server.study.results()) == ["count"]
    assert server.study.result("count").problems == {"P2": "The mask is empty."}
    message = 'class="field-error" role="alert">No such place. Give “Study folder” another, or set “Rim range”.'
    assert message in server.get("/").text
    assert "No such place" not in server.post("/job/dismiss", {"job": server.finish().id}).text


@pytest.mark.slow
def test_a_crash_is_told_after_a_restart_and_blocks_nothing(server):
    start(server, "count", "crash")
    server.finish()
    with serving(server.study.folder) as again:
        assert 'data-state="interrupted"' in again.get("/").text
        assert list(again.study.results()) == ["count"]
        start(again, "count")
        assert again.finish().state == "done"


@pytest.mark.slow
@pytest.mark.parametrize("chore", ["occupy_a_worker", "ignore_cancelling"])
def test_a_second_server_sees_the_job_and_can_cancel_it(server, chore):
    start(server, chore)
    wait_until((server.study.folder / "worker.held").exists)
    with serving(server.study.folder) as second:
        with pytest.raises(InputError, match="under way"):
            start(second, "count")
        second.post("/job/cancel", {"job": "an earlier one"})
        assert not current_job(second.study).cancelling
        second.post("/job/cancel", {"job": second.get("/job").json()["id"]})
    assert server.finish().state == "cancelled"
    assert not is_held(server.study.folder / "worker.lock")
    assert server.study.results() == {}


@pytest.mark.slow
@pytest.mark.parametrize("state", ["interrupted"] if sys.platform == "win32" else ["interrupted", "cancelled"])
def test_no_worker_outlives_a_server_that_is_killed_or_hears_ctrl_c(tmp_path, state):
    script = SERVER_WITH_A_JOB.format(path=sys.path, folder=str(tmp_path))
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{script}"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        wait_until((tmp_path / "worker.held").exists)
        if state == "interrupted":
            process.kill()
        else:
            process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b""
    wait_until(lambda: current_job(Study(tmp_path)).state == state)
    assert not is_held(tmp_path / "worker.lock")
