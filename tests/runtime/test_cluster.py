import os
import socket
import threading
import time

import pandas as pd
import psutil
import pytest
from batch.manifests import QUICK, manifest
from scans.phantom import IMAGE, MASK, save

from radiomics_pipeline import Cancelled, InputError, extract
from radiomics_pipeline.runtime.processes import Crash
from radiomics_pipeline.runtime.run import Run

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as started:
        yield started


def test_a_cluster_gives_the_same_features(cluster, tmp_path):
    for name, voxels in {"a": IMAGE, "b": IMAGE + 100, "mask": MASK * 255}.items():
        save(voxels, tmp_path / f"{name}.nii.gz")
    path = manifest(tmp_path, *(f"{name},{name}.nii.gz,mask.nii.gz" for name in ("a", "gone", "b")))
    there, here = extract(path, params="ct-107", scheduler=cluster.scheduler_address), extract(path, **QUICK)
    pd.testing.assert_frame_equal(there.features, here.features, check_exact=True)
    assert there.problems == here.problems and list(there.problems) == ["gone"]


def test_a_crash_costs_one_job_and_no_dask_worker(cluster):
    before = {worker.pid for worker in cluster.workers.values()}
    with Run(scheduler=cluster.scheduler_address) as workers:
        results = dict(workers.finish(lambda n: os._exit(1) if n == 2 else n, range(5), description=""))
    assert isinstance(results.pop(2), Crash) and results == {0: 0, 1: 1, 3: 3, 4: 4}
    assert {worker.pid for worker in cluster.workers.values()} == before


def test_a_dask_worker_killed_mid_run_costs_nothing(cluster):
    results = {}
    with Run(scheduler=cluster.scheduler_address) as workers:
        for position, result in workers.finish(lambda n: time.sleep(0.2) or n, range(12), description=""):
            if len(results) == 2:
                psutil.Process(next(iter(cluster.workers.values())).pid).kill()
            results[position] = result
    assert results == {n: n for n in range(12)}


def test_an_address_where_nothing_answers(monkeypatch):
    monkeypatch.setattr("radiomics_pipeline.runtime.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers at"):
            Run(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}").__enter__()


def test_cancelling_ends_the_jobs_under_way_and_spares_the_cluster(cluster, tmp_path):
    def endless(_):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def cancel_when_both_are_busy():
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.05)
        run.cancel()

    with Run(scheduler=cluster.scheduler_address) as run, pytest.raises(Cancelled):
        threading.Thread(target=cancel_when_both_are_busy, daemon=True).start()
        list(run.map(endless, range(6), description=""))
    assert not any(psutil.pid_exists(int(path.name)) for path in tmp_path.iterdir())
    with Run(scheduler=cluster.scheduler_address) as run:
        assert list(run.map(abs, [-1, -2], description="")) == [1, 2]
