"""Scores for a table that comes without a test set: the one fold runner, for every model."""

from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import Groups, groups, linked
from tcm_lib.evaluation.classification import score_labels
from tcm_lib.evaluation.overlap import NEAR_COPY, jaccard_blocks
from tcm_lib.evaluation.ranking import Evaluation
from tcm_lib.evaluation.splits import FOLDS, fold_numbers, split
from tcm_lib.study.fits import Measure, Measured, fit_and_measure, labelled, ranked_and_binned
from tcm_lib.study.jobs import run_jobs
from tcm_lib.study.models import CLASSIFIER, Family, Models, by_label, family_of
from tcm_lib.study.scoreboard import Comparison, LabelComparison

SMALL = 1000  # below this many rows, a single split says too little
REPEATS = 3
LEARNED_FROM = ("symptoms", "herbs", "formula", "text")  # by a recommender
SHARE, MOST_HELD_OUT = 0.2, 20_000


class Fold(NamedTuple):
    held: np.ndarray  # positions in the table
    seed: int


class Plan(NamedTuple):
    """Which rows are held out in turn. Every repeat covers the same rows."""

    family: Family
    table: pd.DataFrame  # each row's patient, and the columns that a model may learn from
    repeats: list[list[Fold]]
    together: np.ndarray  # a number per row, shared by those that are held out together
    method: str
    grouping: str


def cross_validate(
    models: Models,
    formulas: pd.DataFrame,
    folds: int | None = 10,
    workers: int | str = 1,
    near_copies: bool = False,
    repeats: int = 1,
) -> Any:
    """Compare recommenders on cases, or classifiers on formulas, holding out each fold in turn.

    Copies, and one patient's likely visits, share a fold. With `near_copies`, so do nearly equal
    herb lists. Each fit has a seed of its own. With `folds=None` the table's size decides: a
    small one gets repeated folds, and a large one a single split.
    """
    family = family_of(models := by_label(models), getattr(formulas, "columns", ()))
    models = family.labelled(models)
    return score_plan(models, make_plan(family, formulas, folds, repeats, near_copies), workers)


def make_plan(
    family: Family,
    table: pd.DataFrame,
    folds: int | None,
    repeats: int = 1,
    near_copies: bool = False,
) -> Plan:
    if repeats < 1:
        raise InputError("Cross-validation needs at least one repeat.")
    # The table keeps its own names, whose marks tell each fit which of them may be private.
    if family is CLASSIFIER:
        columns = ["herbs", "labels"]
        table = table.assign(labels=with_lists(table, *columns)["labels"].to_numpy())
    else:
        columns = list(LEARNED_FROM)
        table = table[with_lists(table, "symptoms", "herbs")["herbs"].map(bool).to_numpy()]
    found = Groups(table)
    table = found.settled(table).filter([*columns, "group"]).reset_index(drop=True)
    grouped = table.assign(group=_with_near_copies(table)) if near_copies else table
    together = groups(grouped)
    if folds is None and len(table) >= SMALL:
        held = split(grouped, min(SHARE, MOST_HELD_OUT / len(table)))[1].index.to_numpy()
        method = f"a grouped split that holds out {len(held):,} rows"
        return Plan(family, table, [[Fold(held, 0)]], together, method, str(found))
    if folds is None:
        folds, repeats = int(np.clip(together.max() + 1, 2, FOLDS)), REPEATS
    dealt = [fold_numbers(grouped, folds, repeat) for repeat in range(repeats)]
    parts = [
        [Fold(np.flatnonzero(numbers == fold), repeat * folds + fold) for fold in range(folds)]
        for repeat, numbers in enumerate(dealt)
    ]
    method = f"{repeats} repeats of " * (repeats > 1) + f"{folds} grouped folds"
    return Plan(family, table, parts, together, method, str(found))


def run_plan(
    models: Mapping[Any, Any], plan: Plan, measure: Measure, workers: int | str = 1
) -> dict[Any, list[list[Measured]]]:
    """Each model's results by repeat and fold."""
    table, is_classifier = plan.table, plan.family is CLASSIFIER
    learnable = table[table["labels"].map(bool)] if is_classifier else table
    splits = [
        (seed, learnable.drop(held, errors="ignore"), {"fold": table.loc[held]})
        for held, seed in chain.from_iterable(plan.repeats)
    ]
    jobs = [
        partial(fit_and_measure, model.changed(seed=seed), rest, tests, measure)
        for model in models.values()
        for seed, rest, tests in splits
    ]
    results = iter(run_jobs(jobs, workers))
    return {label: [[next(results) for _ in folds] for folds in plan.repeats] for label in models}


def score_plan(models: Mapping[str, Any], plan: Plan, workers: int | str = 1) -> Any:
    """A comparison whose runs are the plan's repeats, with rows in the table's order."""
    measure = labelled if plan.family is CLASSIFIER else ranked_and_binned
    done = run_plan(models, plan, measure, workers)
    costs = pd.DataFrame(
        {"model": label, "fold": number, **measured.cost._asdict()}
        for label, repeats in done.items()
        for number, measured in enumerate(chain.from_iterable(repeats))
    )
    held = [np.concatenate([fold.held for fold in folds]) for folds in plan.repeats]
    orders, rows = list(map(np.argsort, held)), np.sort(held[0])
    runs: dict[str, list] = {label: [] for label in models}
    tables: dict[str, list[pd.DataFrame]] = {label: [] for label in models}
    for label, repeats in done.items():
        for folds, order in zip(repeats, orders, strict=True):
            answers, numbers = zip(*(fold.results["fold"] for fold in folds), strict=True)
            tables[label].append(pd.concat(numbers, ignore_index=True))
            if plan.family is CLASSIFIER:
                given = list(chain.from_iterable(answers))
                runs[label].append(score_labels([given[i] for i in order], plan.table.labels[rows]))
            else:
                runs[label].append(Evaluation.joined(answers).rows(order))
    shared = runs, plan.together[rows], costs
    if plan.family is CLASSIFIER:
        first = {m: tables[m][0].fillna(0).iloc[orders[0]].reset_index(drop=True) for m in models}
        return LabelComparison(*shared, first, method=plan.method, grouping=plan.grouping)
    bins = {label: pd.concat(tables[label], ignore_index=True) for label in models}
    return Comparison(*shared, bins, method=plan.method, grouping=plan.grouping)


def _with_near_copies(table: pd.DataFrame) -> np.ndarray:
    """`groups`, joined wherever two herb lists are near copies."""
    herbs = table["herbs"].tolist()
    near = sparse.vstack([sparse.csr_array(b >= NEAR_COPY) for b in jaccard_blocks(herbs, herbs)])
    return linked(groups(table), *near.nonzero())
