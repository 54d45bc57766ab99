"""Recommenders side by side on the same cases, with intervals and paired tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.evaluation.ranking import DEPTH, HEADLINE, Evaluation, headline
from tcm_lib.evaluation.splits import groups
from tcm_lib.evaluation.statistics import Difference, Estimate, estimate, holm, paired
from tcm_lib.study.fits import fit_and_score, seeded
from tcm_lib.study.jobs import run_jobs
from tcm_lib.study.models import recommender

Models = Mapping[str, Any] | Iterable[str]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each model's evaluation under each seed, on one test set."""

    runs: dict[str, list[Evaluation]]
    groups: np.ndarray  # test cases that the bootstrap draws together
    costs: pd.DataFrame  # a row per model and seed

    def estimate(self, model: str, metric: str = "P@5") -> Estimate:
        return estimate(self._parts(model, metric), self.groups, headline)

    def difference(self, model: str, other: str, metric: str = "P@5") -> Difference:
        """`model` minus `other`, paired by case. The p-value is not yet corrected."""
        return paired(self._parts(model, metric), self._parts(other, metric), self.groups, headline)

    def scores(self, metrics: Iterable[str] = HEADLINE) -> pd.DataFrame:
        """Means over seeds: a row per model and a column per metric."""
        return pd.DataFrame(
            {
                metric: [np.mean([run[metric] for run in runs]) for runs in self.runs.values()]
                for metric in metrics
            },
            index=pd.Index(self.runs, name="model"),
        )

    def intervals(self, metrics: Iterable[str] = HEADLINE) -> pd.DataFrame:
        """A row per model and metric, with the value and its 95% interval."""
        rows = [(m, metric, *self.estimate(m, metric)) for metric in metrics for m in self.runs]
        return pd.DataFrame(rows, columns=["model", "metric", *Estimate._fields])

    def curves(self, names: Iterable[str] = ("P", "R", "F1")) -> pd.DataFrame:
        """`intervals` at every K, with the metric's name and K in columns of their own."""
        table = self.intervals([f"{name}@{k}" for name in names for k in range(1, DEPTH + 1)])
        name, k = table["metric"].str.split("@", expand=True).T.to_numpy()
        return table.assign(metric=name, K=k.astype(int))

    def tests(self, against: str | None = None, metrics: Iterable[str] = ("P@5",)) -> pd.DataFrame:
        """Every other model minus one (the first by default), Holm-corrected over the table."""
        against = against or next(iter(self.runs))
        rows = [
            (model, against, metric, *self.difference(model, against, metric))
            for metric in metrics
            for model in self.runs
            if model != against
        ]
        table = pd.DataFrame(rows, columns=["model", "against", "metric", *Difference._fields])
        return table.assign(p=holm(table["p"]))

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

    def _parts(self, model: str, metric: str) -> np.ndarray:
        if model not in self.runs:
            raise unknown("model", model, self.runs)
        return np.stack([run.parts(metric) for run in self.runs[model]])

    def __repr__(self) -> str:
        return self.scores().round(4).to_string()


def compare(
    models: Models, train: pd.DataFrame, test: pd.DataFrame, seeds: int = 3, workers: int | str = 1
) -> Comparison:
    """Fit each model under each seed and score it on `test`.

    A model is one of our names, `module:Class`, or any class or object with `fit(cases)` and
    `scores(symptom_lists)`. Pass a list of names, or a mapping from labels to models.
    """
    return compare_on(models, train, {"test": test}, seeds, workers)["test"]


def compare_on(
    models: Models,
    train: pd.DataFrame,
    tests: dict[str, pd.DataFrame],
    seeds: int = 3,
    workers: int | str = 1,
    **fit_options: Any,
) -> dict[str, Comparison]:
    """`compare` on several test sets, from the same fits."""
    labelled = models if isinstance(models, Mapping) else {name: name for name in models}
    if not labelled or seeds < 1:
        raise InputError("A comparison needs at least one model and one seed.")
    tests = {name: with_lists(test, "symptoms", "herbs") for name, test in tests.items()}
    jobs = {
        (label, seed): partial(
            fit_and_score, seeded(_resolve(label, model), seed), train, tests, **fit_options
        )
        for label, model in labelled.items()
        for seed in range(seeds)
    }
    results = dict(zip(jobs, run_jobs(jobs.values(), workers), strict=True))
    costs = pd.DataFrame(
        {"model": label, "seed": seed, **cost._asdict()}
        for (label, seed), (_, cost) in results.items()
    )
    return {
        name: Comparison(
            {label: [results[label, seed][0][name] for seed in range(seeds)] for label in labelled},
            groups(test),
            costs,
        )
        for name, test in tests.items()
    }


def _resolve(label: str, model: Any) -> Any:
    model = recommender(model) if isinstance(model, str) else model
    if not (hasattr(model, "fit") and hasattr(model, "scores")):
        raise InputError(f"The model '{label}' needs the methods fit(cases) and scores(symptoms).")
    return model
