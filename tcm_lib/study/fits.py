"""The units of work that are cached and sent to workers: a fit, and a fit with its test."""

import copy
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.device import NETWORKS, found_device
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.evaluation.ranking import Evaluation, evaluate

BINS = 40
CELLS = 3_000_000  # scores that go into the bins

Measure = Callable[[Any, pd.DataFrame], Any]  # from a fitted model and test rows to a result


class Cost(NamedTuple):
    seconds: float  # by the clock
    cpu_seconds: float  # which leaves out a GPU's work
    parameters: int | None
    device: str


class Fit(NamedTuple):
    model: Any
    cost: Cost


class Measured(NamedTuple):
    results: dict[str, Any]  # by test set
    cost: Cost


def fit(model: Any, train: pd.DataFrame, **options: Any) -> Fit:
    """Fit a copy of the model, and time it."""
    model, device = copy.deepcopy(model), "cpu"
    if NETWORKS in getattr(model, "device_work", ()):
        from tcm_lib.core.framework import ops

        device = "cpu" if found_device() == "cpu" else "gpu"
        ops.zeros(1)  # loading Keras and starting its device are not the fit's cost
    start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(train.copy(), **options)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    device = str(getattr(getattr(model, "own", None), "device", device))
    return Fit(model, Cost(seconds, cpu_seconds, model.parameter_count, device))


def fit_and_measure(
    model: Any,
    train: pd.DataFrame,
    tests: Mapping[str, pd.DataFrame],
    measure: Measure,
    keep_model: bool = False,
    **options: Any,
) -> Measured:
    """The model sees no test row until it is fitted.

    Only the results are cached, and so no case, unless `keep_model` shares the fit with other jobs.
    """
    fitted, cost = (
        cached(fit, model, train, **options) if keep_model else fit(model, train, **options)
    )
    return Measured({name: measure(fitted, test) for name, test in tests.items()}, cost)


def ranked(recommender: Any, test: pd.DataFrame) -> Evaluation:
    return evaluate(recommender.rank(test), test)


def ranked_and_binned(recommender: Any, test: pd.DataFrame) -> tuple[Evaluation, pd.DataFrame]:
    sample = test.sample(min(len(test), CELLS // len(recommender.herbs)), random_state=0)
    return ranked(recommender, test), score_bins(recommender, sample)


def labelled(classifier: Any, test: pd.DataFrame) -> tuple[list[list[str]], pd.DataFrame]:
    herbs = list(map(list, test["herbs"]))
    return classifier.predict(herbs), classifier.predict_proba(herbs)


def score_bins(model: Any, cases: pd.DataFrame) -> pd.DataFrame:
    """Pairs of a case and a herb in bins of like `score`: their `count` and `rate` of prescription.

    The bins narrow towards the top, where few pairs lie and every answer comes from.
    """
    table = model.scores(cases)
    truth = Vocabulary(table.columns).matrix(cases["herbs"]).toarray().ravel()
    finite = np.isfinite(scores := table.to_numpy().ravel())
    scores, truth = scores[finite], truth[finite]
    shares = np.geomspace(min(30 / len(scores), 1), 1, BINS)
    edges = np.unique(np.quantile(scores, 1 - shares))
    pairs = pd.DataFrame({"score": scores, "rate": truth}, dtype=float)
    bins = pairs.groupby(np.searchsorted(edges, scores))
    return bins.mean().assign(count=bins.size()).reset_index(drop=True)
