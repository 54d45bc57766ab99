"""Independent calls, cached, in this process, in local workers or on a Dask cluster."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from filelock import BaseFileLock, FileLock
from threadpoolctl import threadpool_limits

from tcm_lib.core.cache import cached_under, key_of, load, store
from tcm_lib.core.device import chosen_device
from tcm_lib.core.errors import InputError
from tcm_lib.core.progress import progress

ONE_TENSORFLOW_THREAD = "TF_NUM_INTRAOP_THREADS", "1"  # read at TensorFlow's first operation
WORKERS_LOCK = "TCM_WORKERS_LOCK"  # names a file, by which a run's notebooks take turns


class Task(NamedTuple):
    number: int
    job: partial
    key: str | None
    device: str


def run_jobs(jobs: Iterable[partial], workers: int | str = 1, label: str = "fits") -> list[Any]:
    """Each job's result, in order. `workers` is a number of processes or a scheduler's address."""
    tasks = [Task(number, job, key_of(job), chosen_device()) for number, job in enumerate(jobs)]
    results = {}
    for task in tasks:
        if task.key:
            with suppress(KeyError):
                results[task.number] = load(task.key)
    if waiting := [task for task in tasks if task.number not in results]:
        results.update(progress(_execute(waiting, workers), label, len(waiting)))
    return [results[task.number] for task in tasks]


def _execute(tasks: list[Task], workers: int | str) -> Iterator[tuple[int, Any]]:
    if isinstance(workers, str):
        return _on_cluster(tasks, workers)
    return map(_run, tasks) if workers == 1 else _in_processes(tasks, workers)


def _run(task: Task) -> tuple[int, Any]:
    # Sums round differently over more threads, and training makes that grow. With one thread for
    # each job, scores do not depend on the number of workers.
    os.environ.setdefault(*ONE_TENSORFLOW_THREAD)
    with threadpool_limits(1):
        return task.number, cached_under(task.key, task.job)


def _run_in_worker(task: Task) -> tuple[int, Any]:
    os.environ.update(TCM_QUIET="1", TCM_DEVICE=task.device)
    if task.key and key_of(task.job) != task.key:
        raise InputError(
            "A worker has other code, library versions or another Keras backend than this "
            "process. Give them the same environment, and restart both."
        )
    return _run(task)


def _in_processes(tasks: list[Task], count: int) -> Iterator[tuple[int, Any]]:
    from joblib import Parallel, delayed, parallel_config

    if path := os.environ.get(WORKERS_LOCK):
        _take_turn(path)
    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(count, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from pool(map(delayed(_run_in_worker), tasks))


@cache
def _take_turn(path: str) -> BaseFileLock:
    """Held until the notebook ends, and its workers with it: a run never has two sets of them."""
    return FileLock(path).acquire().lock


def _on_cluster(tasks: list[Task], address: str) -> Iterator[tuple[int, Any]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("A scheduler's address needs Dask: install the cluster extra.") from None

    keys = {task.number: task.key for task in tasks}
    with Client(address, set_as_default=False) as client:
        futures = [client.submit(partial(_run_in_worker, task), pure=False) for task in tasks]
        for _, (number, result) in as_completed(futures, loop=client.loop, with_results=True):
            if key := keys[number]:  # the workers need not share this cache
                store(key, result)
            yield number, result
