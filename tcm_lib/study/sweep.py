"""Every combination of some settings, over seeds and folds. No test row is touched."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.evaluation.classification import METRICS, score_labels
from tcm_lib.evaluation.ranking import CHOOSE_BY, HEADLINE
from tcm_lib.study.cross_validation import make_plan, run_plan
from tcm_lib.study.fits import labelled, ranked
from tcm_lib.study.models import CLASSIFIER, Models, by_label, family_of
from tcm_lib.study.search import Trial, describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Grid = Mapping[str, Sequence[Any]]  # the values to try for each setting


class Sweep(NamedTuple):
    best: dict[str, Any]  # each model with its best settings, unfitted
    summary: pd.DataFrame  # a row per model and combination: `value`, its spread, and `chosen`
    table: pd.DataFrame  # a row per model, combination, seed, fold and metric

    def plot(self) -> "Figure":
        """Each combination's mean score, with the range of its folds. A star marks the best."""
        from tcm_lib.study import plots

        return plots.in_style(plots.sweep, self.summary)

    def __repr__(self) -> str:
        return self.summary.round(4).to_string(index=False)


def sweep(
    models: Models,
    grids: Mapping[str, Grid],
    table: pd.DataFrame,
    folds: int = 5,
    seeds: int = 1,
    workers: int | str = 1,
) -> Sweep:
    """Cross-validate each model's grid. The best has the highest NDCG@20, accuracy or micro F1."""
    family = family_of(models := by_label(models), table.columns)
    models = family.labelled(models)
    if grids.keys() - models.keys() or not all(len(v) for g in grids.values() for v in g.values()):
        raise InputError(
            "Each grid needs one of the models, and a list of values for each setting."
        )
    if seeds < 1:
        raise InputError("A sweep needs at least one seed.")
    points = [(label, trial) for label in models for trial in trials(grids.get(label, {}))]
    candidates = {n: models[label].changed(**trial) for n, (label, trial) in enumerate(points)}
    is_classifier = family is CLASSIFIER
    plan = make_plan(family, table[table["labels"].map(len) > 0] if is_classifier else table, folds)
    repeats = [[fold._replace(seed=seed) for fold in plan.repeats[0]] for seed in range(seeds)]
    metrics, metric = (METRICS, "accuracy") if is_classifier else (HEADLINE, CHOOSE_BY)
    if is_classifier and plan.table["labels"].map(len).max() > 1:
        metric = "micro F1"

    rows = []
    plan, measure = plan._replace(repeats=repeats), labelled if is_classifier else ranked
    for point, results in run_plan(candidates, plan, measure, workers).items():
        label, trial = points[point]
        for seed, (number, fold) in product(range(seeds), enumerate(repeats[0])):
            scored = results[seed][number].results["fold"]
            if is_classifier:
                scored = score_labels(scored[0], plan.table["labels"][fold.held])
            about = {"point": point, "kind": family.name, "model": label, **trial}
            about |= {"seed": seed, "fold": number}
            rows += [about | {"metric": m, "value": scored[m]} for m in metrics]
    tidy = pd.DataFrame(rows)

    by_fold = tidy[tidy["metric"] == metric].groupby(["point", "fold"])["value"].mean()
    summary = pd.DataFrame(
        [(label, describe(trial), metric) for label, trial in points],
        columns=["model", "settings", "metric"],
    ).join(by_fold.groupby("point").agg(value="mean", low="min", high="max"))
    winners = summary.groupby("model", sort=False)["value"].idxmax()
    return Sweep(
        {label: candidates[point] for label, point in winners.items()},
        summary.assign(chosen=summary.index.isin(winners)),
        settings_first(tidy.drop(columns="point")),
    )


def trials(grid: Grid) -> Iterator[Trial]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def settings_first(table: pd.DataFrame) -> pd.DataFrame:
    last = ["seed", "fold", "metric", "value"]
    return table[[*table.columns.drop(last), *last]]
