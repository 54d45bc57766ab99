"""Independent calls, cached, in this process, in local workers or on a Dask cluster."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from tcm_lib.core.cache import cached, key_of, load, store
from tcm_lib.core.progress import progress

ONE_TENSORFLOW_THREAD = "TF_NUM_INTRAOP_THREADS", "1"  # read at TensorFlow's first operation


def run_jobs(jobs: Iterable[partial], workers: int | str = 1, label: str = "fits") -> list[Any]:
    """Each job's result, in order. `workers` is a number of processes or a scheduler's address."""
    jobs = list(jobs)
    keys = [key_of(job.func, *job.args, **job.keywords) for job in jobs]
    results = {}
    for number, key in enumerate(keys):
        with suppress(KeyError):
            results[number] = load(key or "")
    waiting = {number: job for number, job in enumerate(jobs) if number not in results}
    for number, result in progress(_execute(waiting, workers), label, len(waiting)):
        results[number] = result
        if key := keys[number]:  # a cluster's workers need not share this cache
            store(key, result)
    return [results[number] for number in range(len(jobs))]


def _run(number: int, job: partial) -> tuple[int, Any]:
    # Sums round differently over more threads, and training makes that grow. With one thread for
    # each job, scores do not depend on the number of workers.
    os.environ.setdefault(*ONE_TENSORFLOW_THREAD)
    with threadpool_limits(1):
        return number, cached(job.func, *job.args, **job.keywords)


def _execute(jobs: dict[int, partial], workers: int | str) -> Iterator[tuple[int, Any]]:
    if workers == 1 or not jobs:
        yield from map(_run, jobs, jobs.values())
    elif isinstance(workers, int):
        from joblib import Parallel, delayed, parallel_config

        with parallel_config("loky", inner_max_num_threads=1, initializer=_quieten):
            pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            yield from pool(delayed(_run)(*item) for item in jobs.items())
    else:
        from distributed import Client, as_completed

        with Client(workers, set_as_default=False) as client:
            futures = [client.submit(_run, *item, pure=False) for item in jobs.items()]
            yield from (
                result for _, result in as_completed(futures, loop=client.loop, with_results=True)
            )


def _quieten() -> None:
    os.environ["TCM_QUIET"] = "1"
