"""Closer looks at a model: how much data it needs, which herbs it finds, and how sure it is."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.grouping import groups
from tcm_lib.evaluation.classification import ratio
from tcm_lib.evaluation.interchange import action_class, evaluate_classes, substitute_class
from tcm_lib.evaluation.ranking import DEPTH
from tcm_lib.evaluation.splits import fold_numbers, split
from tcm_lib.evaluation.statistics import Estimate, estimate
from tcm_lib.study.cross_validation import cross_validate
from tcm_lib.study.fits import fit_and_measure, ranked
from tcm_lib.study.jobs import run_jobs

Rankings = Mapping[str, list[list[str]]]
CREDITS: dict[str, Callable[[str], str]] = {
    "same name": str,
    "or a substitute": substitute_class,
    "or same class": action_class,
}
BANDS = {"20 commonest": 20, "next 80": 100, "the rest": np.inf}


def learning_curve(
    models: Mapping[str, Any], cases: pd.DataFrame, sizes: Sequence[int], workers: int | str = 1
) -> pd.DataFrame:
    """P@5 on a fixed fifth of the cases, after training on nested samples of the rest."""
    rest, held = split(cases, 0.2)
    rest = rest.sample(frac=1, random_state=0)
    cells = [
        (m, n) for m in models for n in [*(n for n in sizes if n < 0.8 * len(rest)), len(rest)]
    ]
    jobs = [
        partial(fit_and_measure, models[m], rest[:size], {"": held}, ranked) for m, size in cells
    ]
    together = groups(held)
    rows = [
        (*cell, *estimate(fold.results[""].values("P@5"), together))
        for cell, fold in zip(cells, run_jobs(jobs, workers), strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "cases", *Estimate._fields])


def recall_by_rarity(rankings: Rankings, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The share of prescribed herbs that the rankings hold, by their frequency in training."""
    places = train["herbs"].explode().value_counts().rank(method="first", ascending=False)
    band_of = dict(zip(places.index, np.searchsorted(list(BANDS.values()), places), strict=True))

    def counts(rows: Any) -> np.ndarray:
        bands = ([band_of.get(herb, len(BANDS) - 1) for herb in herbs] for herbs in rows)
        return np.stack([np.bincount(np.array(row, int), minlength=len(BANDS)) for row in bands])

    truths, together, rows = list(map(set, test["herbs"])), groups(test), []
    wanted = counts(truths)
    for label, lists in rankings.items():
        found = counts(map(set.intersection, truths, lists))
        for number, band in enumerate(BANDS):
            parts = np.c_[found[:, number], wanted[:, number]][None]
            share = wanted[:, number].sum() / wanted.sum()
            rows.append((label, band, share, *estimate(parts, together, ratio)))
    return pd.DataFrame(rows, columns=["model", "herbs", "share", *Estimate._fields])


def lenient_scores(rankings: Rankings, test: pd.DataFrame) -> pd.DataFrame:
    """P@5 under each way of crediting a herb."""
    together = groups(test)
    rows = [
        (label, credit, *estimate(evaluate_classes(lists, test, kind).values("P@5"), together))
        for label, lists in rankings.items()
        for credit, kind in CREDITS.items()
    ]
    return pd.DataFrame(rows, columns=["model", "credit", *Estimate._fields])


def reliability(model: Any, test: pd.DataFrame) -> pd.DataFrame:
    """Every case's best herbs, in bins of probability: what was `said` and `prescribed`."""
    scores = model.scores(test)
    truth = model.herbs.matrix(test["herbs"]).toarray()
    best = np.argsort(-scores.to_numpy(), axis=1)[:, :DEPTH]
    said, prescribed = (np.take_along_axis(np.asarray(a), best, 1).ravel() for a in (scores, truth))
    pairs = pd.DataFrame({"said": said, "prescribed": prescribed}, dtype=float)
    bins = pairs.groupby(np.digitize(said, [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8]))
    return bins.mean().assign(herbs=bins.size()).reset_index(drop=True)


def classifier_checks(
    models: Mapping[str, Any], formulas: pd.DataFrame, folds: int, workers: int | str = 1
) -> pd.DataFrame:
    """The main metric on all folds, on the odd ones, and with near copies kept together."""
    usual = cross_validate(models, formulas, folds, workers)
    strict = cross_validate(models, formulas, folds, workers, near_copies=True)
    metric, odd, rows = usual.metrics[0], fold_numbers(formulas, folds) % 2 == 1, []
    for label in models:
        parts = usual.runs[label][0].parts(metric)[None, odd]
        checks = {
            "all folds": usual.estimate(label),
            "odd folds": estimate(parts, usual.groups[odd], ratio),
            "near copies together": strict.estimate(label),
        }
        rows += [(label, check, metric, *score) for check, score in checks.items()]
    return pd.DataFrame(rows, columns=["model", "check", "metric", *Estimate._fields])
