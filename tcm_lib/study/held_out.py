"""Scores for a table that comes without a test set."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.columns import with_lists
from tcm_lib.core.grouping import Groups
from tcm_lib.evaluation.ranking import Evaluation
from tcm_lib.evaluation.splits import fold_numbers, split
from tcm_lib.evaluation.statistics import Difference
from tcm_lib.study.comparison import Comparison
from tcm_lib.study.fitting.fits import seeded
from tcm_lib.study.fitting.fold_scores import score_fold
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.models import Models, labelled_recommenders

BASELINE = "popularity"
SMALL = 1000  # below this many rows, a single split says too little
FOLDS, REPEATS = 5, 3
SHARE, MOST_HELD_OUT = 0.2, 20_000


class Plan(NamedTuple):
    """For each repeat, the positions of each fold's rows. Every repeat covers the same rows."""

    repeats: list[list[np.ndarray]]
    method: str
    groups: Groups

    @property
    def rows(self) -> np.ndarray:
        return np.sort(np.concatenate(self.repeats[0]))


class HeldOut(NamedTuple):
    comparison: Comparison  # its runs are the repeats, with cases in the table's order
    method: str
    grouping: str  # how the rows that stay together were found
    bins: dict[str, pd.DataFrame]  # each model's `score_bins`, of every fold

    def verdict(self, label: str) -> str:
        return verdict(label, "P@5", self.comparison.difference(label, BASELINE))


def grouped_folds(table: pd.DataFrame, folds: int, repeats: int = 1) -> Plan:
    return _folds(table, Groups(table), folds, repeats)


def _folds(table: pd.DataFrame, found: Groups, folds: int, repeats: int) -> Plan:
    numbers = (fold_numbers(found.settled(table), folds, seed) for seed in range(repeats))
    parts = [[np.flatnonzero(each == fold) for fold in range(folds)] for each in numbers]
    return Plan(parts, f"{repeats} repeats of " * (repeats > 1) + f"{folds} grouped folds", found)


def plan_for(table: pd.DataFrame) -> Plan:
    """Repeated folds for a small table, and one split for a large one."""
    found = Groups(table)
    if len(table) < SMALL:
        return _folds(table, found, int(np.clip(len(found), 2, FOLDS)), REPEATS)
    share = min(SHARE, MOST_HELD_OUT / len(table))
    held = split(found.settled(table).reset_index(drop=True), share)[1].index.to_numpy()
    return Plan([[held]], f"a grouped split that holds out {len(held):,} rows", found)


def held_out(models: Models, cases: pd.DataFrame, workers: int | str = 1) -> HeldOut:
    """Recommenders beside popularity. A patient's visits, and copies, are held out together."""
    labelled = labelled_recommenders(models)
    cases = cases[with_lists(cases, "symptoms", "herbs")["herbs"].map(bool).to_numpy()]
    return cross_compare({BASELINE: BASELINE, **labelled}, cases, plan_for(cases), workers)


def cross_compare(
    models: Models, cases: pd.DataFrame, plan: Plan, workers: int | str = 1
) -> HeldOut:
    """Every model on every fold of the plan. Each fold's fit has a seed of its own."""
    models = labelled_recommenders(models)
    cases = plan.groups.settled(cases.filter(["symptoms", "herbs", "formula", "text"]))
    cases = cases.reset_index(drop=True)
    folds = [rows for repeat in plan.repeats for rows in repeat]
    splits = [(cases.drop(rows), cases.loc[rows]) for rows in folds]
    jobs = [
        partial(score_fold, seeded(model, seed), *parts)
        for model in models.values()
        for seed, parts in enumerate(splits)
    ]
    results = iter(run_jobs(jobs, workers))
    scored = {m: [[next(results) for _ in repeat] for repeat in plan.repeats] for m in models}
    runs = {
        label: [
            _in_order([fold.evaluation for fold in repeat], rows)
            for repeat, rows in zip(repeats, plan.repeats, strict=True)
        ]
        for label, repeats in scored.items()
    }
    each = {label: sum(repeats, []) for label, repeats in scored.items()}
    costs = pd.DataFrame({"model": m, **fold.cost._asdict()} for m in each for fold in each[m])
    bins = {m: pd.concat([fold.bins for fold in each[m]], ignore_index=True) for m in each}
    comparison = Comparison(runs, plan.groups.numbers[plan.rows], costs)
    return HeldOut(comparison, plan.method, str(plan.groups), bins)


def verdict(label: str, metric: str, gain: Difference) -> str:
    if label == BASELINE:
        return "This model is popularity itself: it ignores the symptoms."
    if gain.low > 0:
        return f"{label} beats popularity: {metric} {gain} (95% interval)."
    return (
        f"{label} does not beat popularity: {metric} {gain} (95% interval). On this data it is "
        "not shown to be better than always giving the commonest answer."
    )


def _in_order(folds: list[Evaluation], rows: list[np.ndarray]) -> Evaluation:
    order = np.argsort(np.concatenate(rows))
    hits, sizes = np.vstack([f.hits for f in folds]), np.hstack([f.sizes for f in folds])
    return Evaluation(hits[order], sizes[order])
