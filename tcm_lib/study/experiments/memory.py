"""The memory that fitting a model takes, measured in a process that has done nothing else."""

import os
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
import psutil

from tcm_lib.core.device import NETWORKS
from tcm_lib.core.fresh_process import fresh_process

POLL_SECONDS = 0.01


class Peaks(NamedTuple):
    main_mb: float  # with Python and the libraries that the model loads
    gpu_mb: float | None  # of a network's tensors, if it ran on a GPU


def memory_peaks(model: Any, train: pd.DataFrame) -> Peaks:
    """The most memory that a new process holds while it fits the model."""
    with fresh_process(TCM_QUIET="1") as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        fitting, peak = pool.submit(_fit, model, train), 0
        # The system's own record of the peak would include the parent's, from before the spawn.
        with suppress(psutil.NoSuchProcess):  # loky retires a process that has grown much
            while wait([fitting], POLL_SECONDS).not_done:
                peak = max(peak, process.memory_info().rss)
            peak = max(peak, process.memory_info().rss)
        on_gpu = fitting.result()
    return Peaks(peak / 1e6, None if on_gpu is None else on_gpu / 1e6)


def _fit(model: Any, train: pd.DataFrame) -> int | None:
    model.fit(train)
    if NETWORKS not in getattr(model, "device_work", ()):
        return None
    from tcm_lib.core.framework import peak_gpu_bytes

    return peak_gpu_bytes()
