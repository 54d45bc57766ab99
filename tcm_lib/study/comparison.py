"""Recommenders side by side on the same test cases."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd

from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import groups
from tcm_lib.study.fits import Measured, fit_and_measure, ranked
from tcm_lib.study.jobs import run_jobs
from tcm_lib.study.models import RECOMMENDER, Models
from tcm_lib.study.scoreboard import Comparison


class Experiment(NamedTuple):
    """Models to fit on the same rows, and to score on each of several test sets.

    Given `validation` rows, a network keeps the epoch that does best on those.
    """

    models: Models
    train: pd.DataFrame
    tests: Mapping[str, pd.DataFrame]
    validation: pd.DataFrame | None = None


def compare(
    models: Models, train: pd.DataFrame, test: pd.DataFrame, seeds: int = 3, workers: int | str = 1
) -> Comparison:
    """Fit each model under each seed and score it on `test`.

    A model is one of our names, `module:Class`, or any class or object with `fit(cases)` and
    `scores(symptom_lists)`. Pass a list of them, or a mapping from labels to them.
    """
    [comparisons] = compare_all([Experiment(models, train, {"test": test})], seeds, workers)
    return comparisons["test"]


def compare_all(
    experiments: Iterable[Experiment], seeds: int | None = 3, workers: int | str = 1
) -> list[dict[str, Comparison]]:
    """A comparison per experiment and test set. All the fits share one queue, so none waits.

    With `seeds=None`, each model is fitted once under its own seed.
    """
    if seeds is not None and seeds < 1:
        raise InputError("A comparison needs at least one seed.")
    experiments = [
        each._replace(tests={n: with_lists(t, "symptoms", "herbs") for n, t in each.tests.items()})
        for each in experiments
    ]
    plans = [_jobs(experiment, seeds) for experiment in experiments]
    queue = chain.from_iterable(own for jobs in plans for own in jobs.values())
    results, comparisons = iter(run_jobs(queue, workers)), []
    for jobs, (_, _, tests, _) in zip(plans, experiments, strict=True):
        fits = {label: list(islice(results, len(own))) for label, own in jobs.items()}
        comparisons.append({name: _comparison(fits, name, test) for name, test in tests.items()})
    return comparisons


def _jobs(experiment: Experiment, seeds: int | None) -> dict[str, list[partial]]:
    models, train, tests, validation = experiment

    def job(model: Any) -> partial:
        stops_early = validation is not None and hasattr(type(model), "history")
        options = {"validation": validation} if stops_early else {}
        return partial(fit_and_measure, model, train, tests, ranked, keep_model=True, **options)

    return {
        label: [job(model.changed(seed=s)) for s in (range(seeds) if seeds else [model.seed])]
        for label, model in RECOMMENDER.labelled(models).items()
    }


def _comparison(fits: Mapping[str, list[Measured]], name: str, test: pd.DataFrame) -> Comparison:
    runs = {label: [results[name] for results, _ in own] for label, own in fits.items()}
    costs = pd.DataFrame(
        {"model": label, "seed": seed, **cost._asdict()}
        for label, own in fits.items()
        for seed, (_, cost) in enumerate(own)
    )
    return Comparison(runs, groups(test), costs)
