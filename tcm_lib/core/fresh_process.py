"""A Python process that has done nothing else, for work that must not touch this one."""

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import current_process

from joblib.externals.loky import ProcessPoolExecutor

IDLE_SECONDS = 60  # after which it ends by itself, should its parent have been killed


@contextmanager
def fresh_process(**variables: str) -> Iterator[ProcessPoolExecutor]:
    """An executor of one new process, with these environment variables added."""
    # Dask's workers are daemons, which Python forbids to have children lest they leave orphans.
    parent = current_process()
    daemon, parent.daemon = parent.daemon, False
    pool = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, env=variables)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        parent.daemon = daemon
