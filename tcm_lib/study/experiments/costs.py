"""What a fit costs: the fair measure of its time, and its memory in a fresh process."""

import os
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
import psutil

from tcm_lib.core.device import NETWORKS
from tcm_lib.core.fresh_process import fresh_process
from tcm_lib.recommenders.kgetm import KGETM
from tcm_lib.recommenders.neural_recommender import NeuralRecommender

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


def fair_time(costs: pd.DataFrame) -> tuple[str, str]:
    """The column of `costs` by which to compare these fits' times, and its heading.

    Processor time is the steadier, but it leaves out what a GPU does.
    """
    if (costs["device"] == "cpu").all():
        return "cpu_seconds", "processor seconds"
    return "seconds", "wall-clock seconds"


def shortened(model: Any) -> Any:
    """The model cut to its first steps, by which time it holds all the memory it will need."""
    if isinstance(model, NeuralRecommender):
        return model.changed(**{"recipe.epochs": 1})
    if isinstance(model, KGETM):
        return model.changed(graph_epochs=2, burn_in=1, sweeps=2)
    return model
