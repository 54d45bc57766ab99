"""Independent calls, cached, in this process, in local workers or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import BaseFileLock, FileLock
from threadpoolctl import threadpool_limits

from tcm_lib.core.cache import cached_under, key_of, load, store
from tcm_lib.core.device import (
    Devices,
    chosen_device,
    device_work,
    found_device,
    note_use,
    placed,
    use_device,
)
from tcm_lib.core.errors import InputError
from tcm_lib.core.fingerprint import changed_code
from tcm_lib.core.progress import progress

if TYPE_CHECKING:
    from distributed import Client

ONE_TENSORFLOW_THREAD = "TF_NUM_INTRAOP_THREADS", "1"  # read at TensorFlow's first operation
WORKERS_LOCK = "TCM_WORKERS_LOCK"  # names a file, by which a run's notebooks take turns


class Task(NamedTuple):
    number: int
    job: partial
    devices: Devices  # those that the key stands for
    key: str | None

    @classmethod
    def on(cls, machine: Devices, number: int, job: partial) -> "Task":
        devices = {work: machine[work] for work in device_work(job)}
        return cls(number, job, devices, key_of(placed(job, devices)))


class Done(NamedTuple):
    number: int
    devices: Devices  # those that computed the result
    key: str | None
    result: Any


def run_jobs(jobs: Iterable[partial], workers: int | str = 1, label: str = "fits") -> list[Any]:
    """Each job's result, in order. `workers` is a number of processes or a scheduler's address."""
    jobs = list(jobs)
    kinds = {work for job in jobs for work in device_work(job)}
    with ExitStack() as stack:
        client = cache(lambda: stack.enter_context(_connect(str(workers))))
        on_cluster = isinstance(workers, str)
        machines = _cluster_devices(client(), kinds) if on_cluster and kinds else [_found(kinds)]
        looked_up = [_look_up(number, job, machines) for number, job in enumerate(jobs)]
        finished = [done for done in looked_up if isinstance(done, Done)]
        if waiting := [task for task in looked_up if isinstance(task, Task)]:
            finished += progress(_execute(waiting, workers, client), label, len(waiting))
    for done in finished:
        note_use(done.devices)
    return [done.result for done in sorted(finished, key=lambda done: done.number)]


def _found(kinds: Iterable[str]) -> Devices:
    return {work: found_device(work) for work in kinds}


def _look_up(number: int, job: partial, machines: list[Devices]) -> Done | Task:
    """The stored result from any of these machines, or else the task that would give one."""
    for machine in machines:
        task = Task.on(machine, number, job)
        if task.key:
            with suppress(KeyError):
                return Done(number, task.devices, task.key, load(task.key))
    return task


def _execute(
    tasks: list[Task], workers: int | str, client: Callable[[], "Client"]
) -> Iterator[Done]:
    if workers == 1:
        yield from map(_run, tasks)
        return
    # A task without a key may reach code that was changed here, which a worker would not see.
    if (unkeyed := [task for task in tasks if not task.key]) and changed_code():
        yield from (_run(task._replace(devices=_found(task.devices))) for task in unkeyed)
        tasks = [task for task in tasks if task.key]
    if tasks and isinstance(workers, str):
        yield from _on_cluster(tasks, client())
    elif tasks:
        yield from _in_processes(tasks, int(workers))


def _run(task: Task) -> Done:
    # Sums round differently over more threads, and training makes that grow. With one thread for
    # each job, scores do not depend on the number of workers.
    os.environ.setdefault(*ONE_TENSORFLOW_THREAD)
    with threadpool_limits(1):
        return Done(task.number, task.devices, task.key, cached_under(task.key, task.job))


def _become_worker(setting: str) -> None:
    os.environ["TCM_QUIET"] = "1"
    use_device(setting)


def _run_in_worker(task: Task, setting: str) -> Done:
    _become_worker(setting)
    if task.key and key_of(placed(task.job, task.devices)) != task.key:
        raise InputError(
            "A worker has other code, library versions or another Keras backend than this "
            "process. Give them the same environment, and restart both."
        )
    if (own := _found(task.devices)) != task.devices:
        task = task._replace(devices=own, key=task.key and key_of(placed(task.job, own)))
    return _run(task)


def _in_processes(tasks: list[Task], count: int) -> Iterator[Done]:
    from joblib import Parallel, delayed, parallel_config

    if path := os.environ.get(WORKERS_LOCK):
        _take_turn(path)
    # Workers are bound to the device they first used. Other arguments make joblib start new ones.
    setting = chosen_device()
    start = {"initializer": _become_worker, "initargs": (setting,)}
    with parallel_config("loky", inner_max_num_threads=1, **start):
        pool = Parallel(count, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from pool(delayed(_run_in_worker)(task, setting) for task in tasks)


@cache
def _take_turn(path: str) -> BaseFileLock:
    """Held until the notebook ends, and its workers with it: a run never has two sets of them."""
    return FileLock(path).acquire().lock


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler's address needs Dask: install the cluster extra.") from None
    try:
        return Client(address, set_as_default=False)
    except OSError:
        raise InputError(f"No Dask scheduler answers at {address}. Start the cluster.") from None


def _cluster_devices(client: "Client", kinds: set[str]) -> list[Devices]:
    """Each distinct choice of devices among the workers, those with GPUs first."""
    question = partial(_found_in_worker, kinds, chosen_device())
    first = client.submit(question, pure=False).result()  # waits for a worker, or summons one
    answers = [first, *client.run(question, on_error="ignore").values()]
    distinct = {tuple(sorted(devices.items())) for devices in answers}
    return [dict(devices) for devices in sorted(distinct, reverse=True)]


def _found_in_worker(kinds: set[str], setting: str) -> Devices:
    _become_worker(setting)
    return _found(kinds)


def _on_cluster(tasks: list[Task], client: "Client") -> Iterator[Done]:
    from distributed import as_completed

    setting = chosen_device()
    futures = [client.submit(partial(_run_in_worker, task, setting), pure=False) for task in tasks]
    for _, done in as_completed(futures, loop=client.loop, with_results=True):
        if done.key:  # the workers need not share this cache
            store(done.key, done.result)
        yield done
