import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from subprocess import DEVNULL

import pandas as pd
import psutil
import pytest

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.study.fitting import jobs


@pytest.fixture
def per_case(tmp_path, monkeypatch):
    train, test = tcm.split(practice_cases(400, 0))

    def scores(workers, cache=None):
        monkeypatch.setenv("TCM_CACHE", str(tmp_path / (cache or f"cache {hash(workers)}")))
        return tcm.compare(["ridge", "neighbours"], train, test, 6, workers).per_case

    return scores


def test_local_workers_give_a_serial_runs_scores(per_case):
    pd.testing.assert_frame_equal(per_case(2), per_case(1))


def test_workers_follow_the_device_even_when_they_are_reused(monkeypatch):
    for device in ("cpu", "auto"):
        monkeypatch.setenv("TCM_DEVICE", device)
        assert jobs.run_jobs([partial(os.getenv, "TCM_DEVICE")] * 2, workers=2) == [device] * 2


def test_a_worker_with_other_libraries_is_refused(monkeypatch):
    monkeypatch.setattr("tcm_lib.core.cache.environment", lambda: {"numpy": ["1.0"]})
    with pytest.raises(tcm.InputError, match="A worker has other"):
        jobs.run_jobs([partial(practice_cases, 10)], workers=2)


def test_a_cluster_gives_a_serial_runs_scores_even_when_a_worker_is_killed(per_case, tmp_path):
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        address = stack.enter_context(LocalCluster(n_workers=0, **options)).scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-dashboard"]
        workers = []
        for name in ("first", "second"):
            variables = os.environ | {"TCM_CACHE": str(tmp_path / name)}
            workers.append(
                stack.enter_context(psutil.Popen(command, env=variables, stderr=DEVNULL))
            )
            stack.callback(lambda worker=workers[-1]: worker.poll() is None and worker.kill())
        stack.enter_context(Client(address)).wait_for_workers(2, timeout=120)
        running = stack.enter_context(ThreadPoolExecutor()).submit(per_case, address, "client")
        while not (any(tmp_path.glob("first/results/*.lock")) or running.done()):
            time.sleep(0.002)
        workers[0].kill()
        distributed = running.result(timeout=120)
    assert (tmp_path / "first").exists() and any(tmp_path.glob("second/results/*.pickle"))
    pd.testing.assert_frame_equal(distributed, per_case(address, "client"))  # the cluster is gone
    pd.testing.assert_frame_equal(distributed, per_case(1))
