"""Recommenders side by side on the same cases."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import groups
from tcm_lib.evaluation.ranking import DEPTH, HEADLINE, Evaluation, headline
from tcm_lib.study.fitting.fits import Cost, fit_and_score, seeded
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.models import Models, labelled_recommenders
from tcm_lib.study.scoreboard import Scoreboard

Scored = tuple[dict[str, Evaluation], Cost]


class Comparison(Scoreboard):
    """Each model's evaluation under each seed, on one test set."""

    runs: dict[str, list[Evaluation]]
    _statistic = staticmethod(headline)

    @classmethod
    def of(cls, scored: Mapping[str, list[Scored]], name: str, test: pd.DataFrame) -> "Comparison":
        """From each model's results of `fit_and_score`, for the test set of that name."""
        runs = {label: [tests[name] for tests, _ in fits] for label, fits in scored.items()}
        costs = pd.DataFrame(
            {"model": label, "seed": seed, **cost._asdict()}
            for label, fits in scored.items()
            for seed, (_, cost) in enumerate(fits)
        )
        return cls(runs, groups(test), costs)

    @property
    def metrics(self) -> Sequence[str]:
        return HEADLINE

    def curves(self) -> pd.DataFrame:
        """`intervals` of P, R and F1 at every K, with the metric and K in separate columns."""
        table = self.intervals(f"{m}@{k}" for m in ("P", "R", "F1") for k in range(1, DEPTH + 1))
        name, k = table["metric"].str.split("@", expand=True).T.to_numpy()
        return table.assign(metric=name, K=k.astype(int))

    @property
    def per_case(self) -> pd.DataFrame:
        """Every metric at every K, with a row per model, seed and case."""
        tables = {
            (model, seed): run.per_case
            for model, runs in self.runs.items()
            for seed, run in enumerate(runs)
        }
        return pd.concat(tables, names=["model", "seed", "case"])

    def subset(self, cases: Any) -> "Comparison":
        """The same comparison on the test cases where a boolean mask is true."""
        mask = np.asarray(cases, bool)
        runs = {
            model: [Evaluation(run.hits[mask], run.sizes[mask]) for run in runs]
            for model, runs in self.runs.items()
        }
        return Comparison(runs, self.groups[mask], self.costs)

    def _repeats(self, model: str) -> list[Evaluation]:
        return self.runs[model]

    def __repr__(self) -> str:
        return self.scores().round(4).to_string()


class Experiment(NamedTuple):
    """Models to fit on the same rows, and to score on each of several test sets."""

    models: Models
    train: pd.DataFrame
    tests: Mapping[str, pd.DataFrame]
    fit_options: Mapping[str, Any] = {}


def compare(
    models: Models, train: pd.DataFrame, test: pd.DataFrame, seeds: int = 3, workers: int | str = 1
) -> Comparison:
    """Fit each model under each seed and score it on `test`.

    A model is one of our names, `module:Class`, or any class or object with `fit(cases)` and
    `scores(symptom_lists)`. Pass a list of names, or a mapping from labels to models.
    """
    [comparisons] = compare_all([Experiment(models, train, {"test": test})], seeds, workers)
    return comparisons["test"]


def compare_all(
    experiments: Iterable[Experiment], seeds: int = 3, workers: int | str = 1
) -> list[dict[str, Comparison]]:
    """A comparison per experiment and test set. All the fits share one queue, so none waits."""
    if seeds < 1:
        raise InputError("A comparison needs at least one seed.")
    plans = [_plan(experiment, seeds) for experiment in experiments]
    queue = chain.from_iterable(own for jobs, _ in plans for own in jobs.values())
    results, comparisons = iter(run_jobs(queue, workers)), []
    for jobs, tests in plans:
        scored = {label: list(islice(results, seeds)) for label in jobs}
        comparisons.append({name: Comparison.of(scored, name, tests[name]) for name in tests})
    return comparisons


def _plan(
    experiment: Experiment, seeds: int
) -> tuple[dict[str, list[partial]], dict[str, pd.DataFrame]]:
    """Each model's job under each seed, and the checked test sets."""
    models, train, tests, options = experiment
    checked = {name: with_lists(test, "symptoms", "herbs") for name, test in tests.items()}
    jobs = {
        label: [
            partial(fit_and_score, seeded(model, seed), train, checked, **options)
            for seed in range(seeds)
        ]
        for label, model in labelled_recommenders(models).items()
    }
    return jobs, checked
