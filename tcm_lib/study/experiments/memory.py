"""The memory that fitting a model takes, measured in a process that has done nothing else."""

import os
from concurrent.futures import wait
from typing import Any

import pandas as pd
import psutil
from joblib.externals.loky import ProcessPoolExecutor

POLL_SECONDS = 0.01


def peak_memory(model: Any, train: pd.DataFrame) -> float:
    """The most main memory, in MB, that a new process holds while it fits the model.

    It counts Python and the libraries that the model loads. A GPU's own memory is not counted.
    """
    with ProcessPoolExecutor(1, env={"TCM_QUIET": "1"}) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        fitting, peak = pool.submit(_fit, model, train), 0
        # The system's own record of the peak would include the parent's, from before the spawn.
        while wait([fitting], POLL_SECONDS).not_done:
            peak = max(peak, process.memory_info().rss)
        fitting.result()
        return max(peak, process.memory_info().rss) / 1e6


def _fit(model: Any, train: pd.DataFrame) -> None:
    model.fit(train)
