"""One fit and its rankings: the unit of work that is cached and sent to workers."""

import copy
import inspect
import time
from typing import Any, NamedTuple

import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.device import NETWORKS, found_device
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import Model
from tcm_lib.evaluation.ranking import Evaluation, evaluate


class Cost(NamedTuple):
    seconds: float  # by the clock
    cpu_seconds: float  # which leaves out a GPU's work
    parameters: int | None
    device: str


class Fit(NamedTuple):
    model: Any
    cost: Cost


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy for this seed: through a `seed` argument of a class, or attribute."""
    if isinstance(model, Model):
        return model.changed(seed=seed)
    if isinstance(model, type):
        return model(seed=seed) if "seed" in inspect.signature(model).parameters else model()
    twin = copy.deepcopy(model)
    if hasattr(twin, "seed"):
        twin.seed = seed
    return twin


def fit(model: Any, train: pd.DataFrame, **options: Any) -> Fit:
    """Fit a copy of the model, and time it."""
    model = copy.deepcopy(model)
    device = str(getattr(model, "device", "cpu"))
    if NETWORKS in getattr(model, "device_work", ()):
        from tcm_lib.core.framework import ops

        device = "cpu" if found_device() == "cpu" else "gpu"
        ops.zeros(1)  # loading Keras and starting its device are not the fit's cost
    start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(train.copy(), **options)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    cost = Cost(seconds, cpu_seconds, getattr(model, "parameter_count", None), device)
    return Fit(model, cost)


def fit_and_score(
    model: Any, train: pd.DataFrame, tests: dict[str, pd.DataFrame], **options: Any
) -> tuple[dict[str, Evaluation], Cost]:
    """Fit once and score every test set. The model sees no test row until it is fitted."""
    fitted, cost = cached(fit, model, train, **options)
    return {name: evaluate(_predict(fitted, test), test) for name, test in tests.items()}, cost


def _predict(model: Any, test: pd.DataFrame) -> Any:
    if isinstance(model, Model) and hasattr(model, "rank"):
        return model.rank(test)
    scores = model.scores([list(symptoms) for symptoms in test["symptoms"]])
    if not isinstance(scores, pd.DataFrame):
        raise InputError(
            f"{type(model).__name__}.scores must return a DataFrame with a column per herb."
        )
    return scores
