import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from subprocess import DEVNULL

import pandas as pd
import psutil
import pytest

import tcm_lib as tcm
from tcm_lib.core.device import use_device, used_devices
from tcm_lib.data.starter import practice_cases
from tcm_lib.study import jobs
from tcm_lib.study.experiments.costs import memory_peaks
from tcm_lib.study.fits import fit


@pytest.fixture
def per_case(tmp_path, monkeypatch):
    train, test = tcm.split(practice_cases(400, 0))

    def scores(workers, cache=None):
        monkeypatch.setenv("TCM_CACHE", str(tmp_path / (cache or f"cache {hash(workers)}")))
        return tcm.compare(["ridge", "neighbours"], train, test, 6, workers).per_case

    return scores


def test_local_workers_give_a_serial_runs_scores(per_case):
    pd.testing.assert_frame_equal(per_case(2), per_case(1))


def test_workers_follow_the_device_and_spread_over_the_gpus(monkeypatch, pretend_gpus, tmp_path):
    def visible_gpus(meeting):
        import tcm_lib.core.framework  # noqa: F401

        (meeting / str(os.getpid())).touch()
        while len(list(meeting.iterdir())) < 2:  # so that each worker takes one job
            time.sleep(0.01)
        tf = sys.modules["tensorflow"]
        tf.ones(1)
        return [gpu.name for gpu in tf.config.get_visible_devices("GPU")]

    for name, value in pretend_gpus("A100", "A100").items():
        monkeypatch.setenv(name, value)
    for setting, expected in [("gpu", [["GPU:0"], ["GPU:1"]]), ("cpu", [[], []])]:
        use_device(setting)
        (meeting := tmp_path / setting).mkdir()
        assert sorted(jobs.run_jobs([partial(visible_gpus, meeting)] * 2, workers=2)) == expected


def test_a_worker_with_other_libraries_is_refused(monkeypatch):
    monkeypatch.setattr("tcm_lib.core.cache.environment", lambda: {"numpy": ["1.0"]})
    with pytest.raises(tcm.InputError, match="A worker has other"):
        jobs.run_jobs([partial(practice_cases, 10)], workers=2)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's client, and a function that adds a default worker, which a nanny watches."""
    from distributed import Client, LocalCluster

    def kill(nanny):
        with suppress(psutil.NoSuchProcess):
            for process in [nanny, *nanny.children(recursive=True)]:
                process.kill()

    def add_worker(name, variables=os.environ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-dashboard", "--name", name]
        variables = variables | {"TCM_CACHE": str(tmp_path / name)}
        nanny = stack.enter_context(psutil.Popen(command, env=variables, stderr=DEVNULL))
        stack.callback(kill, nanny)
        return partial(kill, nanny)

    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        scheduler = stack.enter_context(LocalCluster(n_workers=0, **options))
        client = stack.enter_context(Client(scheduler))
        yield client, add_worker


def test_a_cluster_gives_a_serial_runs_scores_even_when_a_worker_is_killed(
    per_case, cluster, tmp_path
):
    client, add_worker = cluster
    address, kill_first, _ = client.scheduler.address, add_worker("first"), add_worker("second")
    client.wait_for_workers(2, timeout=120)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(per_case, address, "client")
        while not (any(tmp_path.glob("first/results/*.lock")) or running.done()):
            time.sleep(0.002)
        kill_first()
        distributed = running.result(timeout=120)
    assert (tmp_path / "first").exists() and any(tmp_path.glob("second/results/*.pickle"))
    client.cluster.close()
    pd.testing.assert_frame_equal(distributed, per_case(address, "client"))
    pd.testing.assert_frame_equal(distributed, per_case(1))


def test_results_belong_to_the_device_of_the_worker_that_computed_them(cluster, pretend_gpus):
    client, add_worker = cluster
    address, t4 = client.scheduler.address, "gpu (Tesla T4, TF32 off)"
    model, cases = tcm.recommender("tcmpr", recipe={"epochs": 1, "patience": 0}), practice_cases(40)
    use_device("auto")
    add_worker("gpu", pretend_gpus("Tesla T4"))
    calls = [partial(fit, model, cases), partial(memory_peaks, model, cases)]
    (_, cost), peaks = jobs.run_jobs(calls, address)
    assert (cost.device, used_devices()) == ("gpu", {"networks": [t4]})
    assert peaks.main_mb > 100 and peaks.gpu_mb == 123  # measured in the worker's own child

    add_worker("cpu", os.environ | {"CUDA_VISIBLE_DEVICES": "-1"})
    client.wait_for_workers(2, timeout=120)
    assert jobs.run_jobs(calls[:1], address)[0].cost == cost
    task = jobs.Task.on({"networks": t4}, 0, calls[0])
    done = client.submit(partial(jobs._run_in_worker, task, "auto"), workers="cpu").result()
    assert done.devices == {"networks": "cpu"} and done.result.cost.device == "cpu"
    assert done.key == jobs.Task.on(done.devices, 0, calls[0]).key != task.key

    use_device("cpu")
    assert jobs.run_jobs(calls[:1])[0].cost.device == "cpu"
