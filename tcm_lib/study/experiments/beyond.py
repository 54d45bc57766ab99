"""Closer looks at a model: how much data it needs, which herbs it finds, and how sure it is."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from tcm_lib.core.grouping import groups
from tcm_lib.evaluation.classification import ratio
from tcm_lib.evaluation.interchange import action_class, evaluate_classes, substitute_class
from tcm_lib.evaluation.ranking import DEPTH
from tcm_lib.evaluation.splits import fold_numbers, split
from tcm_lib.evaluation.statistics import Estimate, estimate
from tcm_lib.study.cross_validation import cross_validate
from tcm_lib.study.fitting.fold_scores import score_fold
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.plots import colours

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
    jobs = [partial(score_fold, models[label], rest[:size], held) for label, size in cells]
    together = groups(held)
    rows = [
        (*cell, *estimate(fold.evaluation.values("P@5"), together))
        for cell, fold in zip(cells, run_jobs(jobs, workers), strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "cases", *Estimate._fields])


def recall_by_rarity(rankings: Rankings, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The share of prescribed herbs that the rankings hold, by their frequency in training."""
    places = train["herbs"].explode().value_counts().rank(method="first", ascending=False)
    band_of = dict(zip(places.index, np.searchsorted(list(BANDS.values()), places), strict=True))

    def counts(lists: Any) -> np.ndarray:
        bands = ([band_of.get(herb, len(BANDS) - 1) for herb in herbs] for herbs in lists)
        return np.stack([np.bincount(np.array(row, int), minlength=len(BANDS)) for row in bands])

    truths, together, rows = list(map(set, test["herbs"])), groups(test), []
    wanted = counts(truths)
    for label, ranked in rankings.items():
        found = counts(map(set.intersection, truths, ranked))
        for number, band in enumerate(BANDS):
            parts = np.c_[found[:, number], wanted[:, number]][None]
            share = wanted[:, number].sum() / wanted.sum()
            rows.append((label, band, share, *estimate(parts, together, ratio)))
    return pd.DataFrame(rows, columns=["model", "herbs", "share", *Estimate._fields])


def lenient_scores(rankings: Rankings, test: pd.DataFrame) -> pd.DataFrame:
    """P@5 under each way of crediting a herb."""
    together = groups(test)
    rows = [
        (label, credit, *estimate(evaluate_classes(ranked, test, kind).values("P@5"), together))
        for label, ranked in rankings.items()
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
        parts = usual.runs[label].parts(metric)[None, odd]
        checks = {
            "all folds": usual.estimate(label),
            "odd folds": estimate(parts, usual.groups[odd], ratio),
            "near copies together": strict.estimate(label),
        }
        rows += [(label, check, metric, *score) for check, score in checks.items()]
    return pd.DataFrame(rows, columns=["model", "check", "metric", *Estimate._fields])


def bars(table: pd.DataFrame, x: str, **labels: str) -> Figure:
    """A panel per `data`, and at each `x` a bar per `model` with its interval."""
    panels, palette = table.groupby("data", sort=False), colours(table["model"])
    size = (4 * len(panels), 2.9)
    figure, axes = pyplot.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for ax, (data, rows) in zip(axes[0], panels, strict=True):
        kinds, width = rows[x].unique(), 0.8 / len(palette)
        for number, (model, colour) in enumerate(palette.items()):
            own = rows[rows["model"] == model]
            errors = (own[["low", "high"]].T - own["value"]).abs().to_numpy()
            places = np.arange(len(kinds)) + (number + 0.5) * width - 0.4
            ax.bar(places, own["value"], width, yerr=errors, color=colour, label=model)
        ax.set(title=data, xticks=range(len(kinds)), xticklabels=kinds, **labels)
        ax.grid(False, axis="x")
        ax.label_outer()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
