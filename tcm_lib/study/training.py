"""Fitting a model for use: first an honest score, then a fit on every row."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from tcm_lib.classifiers.base import Classifier
from tcm_lib.core.columns import with_lists
from tcm_lib.core.grouping import Groups
from tcm_lib.core.model import State
from tcm_lib.core.privacy import MIN_PATIENTS, private_names, without_private_names
from tcm_lib.evaluation.classification import ratio, score_labels
from tcm_lib.evaluation.statistics import Estimate, estimate, paired
from tcm_lib.study.fitting.classifier_fits import fit_and_predict
from tcm_lib.study.fitting.fits import seeded
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.held_out import BASELINE, held_out, plan_for, verdict
from tcm_lib.study.models import recommender

CASE_LEVEL = (
    "A saved model holds case-level data: the standardised symptom and herb sets of its training "
    "cases. Share it only as you would share those. Of narratives it holds at most weights for "
    f"characters and pairs seen in {MIN_PATIENTS} or more patients, and of other columns nothing."
)
FEWEST_GROUPS = 10  # patients or distinct cases, for a held-out score to mean anything
METRICS = ("P@5", "R@10", "NDCG@20")


@dataclass(frozen=True, repr=False)
class Trained:
    model: Any
    scores: pd.DataFrame  # model, metric, value, low, high
    notes: list[str]

    def __repr__(self) -> str:
        if self.scores.empty:
            return "\n".join(self.notes)
        cells = [str(Estimate(*row)) for row in self.scores[list(Estimate._fields)].to_numpy()]
        table = self.scores.assign(cell=cells).pivot(index="metric", columns="model", values="cell")
        table = table.loc[self.scores["metric"].unique(), self.scores["model"].unique()]
        first, *rest = self.notes
        return "\n".join([first, table.rename_axis(index=None, columns=None).to_string(), *rest])


class CommonestLabels(Classifier):
    """Popularity for classifiers: the same labels for every formula."""

    def _learn(self, formulas: pd.DataFrame) -> State:
        return {}

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        return np.tile(self.base_rates, (len(formulas), 1))


def train(table: pd.DataFrame, model: Any = "blend", workers: int | str = 1) -> Trained:
    """Score a recommender (or its name) or a classifier beside popularity, and fit it on all rows.

    The held-out scores also turn a recommender's scores into probabilities.
    """
    model = recommender(model) if isinstance(model, str) else model
    found = Groups(with_lists(table, "herbs"), strict=True)
    table = found.settled(table)
    fitted = model.changed().fit(table)  # first, so that bad input is refused before the folds
    label, scores = type(model).__name__.lower(), pd.DataFrame()
    if (count := len(found)) < FEWEST_GROUPS:
        notes = [f"No held-out score: that needs {FEWEST_GROUPS} patients or cases, not {count}."]
    elif isinstance(model, Classifier):
        scores, notes = _assess_classifier(label, model, without_private_names(table), workers)
    else:
        result = held_out({label: model}, table, workers)
        scores = result.comparison.intervals(METRICS)
        notes = [f"Held-out scores, by {result.method}:", result.verdict(label)]
        fitted.state.setdefault("calibration", calibration(result.bins[label]))
    notes.append(str(found))
    if private := private_names(table):
        notes.append(
            f"Left out {len(private):,} names that no dictionary knows and that may identify "
            f"someone: they hold a long number, or fewer than {MIN_PATIENTS} patients have them. "
            "An aliases file makes a name known."
        )
    return Trained(fitted, scores, notes)


def calibration(bins: pd.DataFrame) -> np.ndarray:
    """Scores, and the rising share of held-out herbs with such a score that were prescribed."""
    totals = bins.assign(hits=bins["rate"] * bins["count"]).groupby("score").sum()
    steps = isotonic_regression(totals["hits"] / totals["count"], weights=totals["count"])
    starts = steps.blocks[:-1]
    middles = np.add.reduceat((totals.index * totals["count"]).to_numpy(), starts) / steps.weights
    return np.stack([middles, steps.x[starts]])


def _assess_classifier(
    label: str, model: Classifier, formulas: pd.DataFrame, workers: int | str
) -> tuple[pd.DataFrame, list[str]]:
    formulas = with_lists(formulas, "herbs", "labels").filter(["herbs", "labels", "group"])
    formulas = formulas[formulas["labels"].map(bool) & formulas["herbs"].map(bool)]
    formulas = formulas.reset_index(drop=True)
    plan, single = plan_for(formulas), formulas["labels"].map(len).max() == 1
    folds = list(chain.from_iterable(plan.repeats))
    if any(formulas["labels"].drop(rows).explode().nunique() < 2 for rows in folds):
        return pd.DataFrame(), [
            "No held-out score: nearly all formulas have one and the same label."
        ]
    metrics, labellings = ["accuracy" if single else "micro F1", "macro F1"], {}
    for name, each in {BASELINE: CommonestLabels(), label: model}.items():
        jobs = [
            partial(fit_and_predict, seeded(each, n), formulas.drop(rows), [*formulas.herbs[rows]])
            for n, rows in enumerate(folds)
        ]
        given = chain.from_iterable(result.labels for result in run_jobs(jobs, workers))
        labellings[name] = score_labels(given, formulas["labels"][np.concatenate(folds)])
    order = np.argsort(np.concatenate(folds).reshape(len(plan.repeats), -1), axis=1)
    order += np.arange(len(order))[:, None] * order.shape[1]  # by repeat, in the table's order
    parts = {(name, m): run.parts(m)[order] for m in metrics for name, run in labellings.items()}
    together = plan.groups.numbers[plan.rows]
    rows = [(*key, *estimate(values, together, ratio)) for key, values in parts.items()]
    gain = paired(parts[label, metrics[0]], parts[BASELINE, metrics[0]], together, ratio)
    return (
        pd.DataFrame(rows, columns=["model", "metric", *Estimate._fields]),
        [f"Held-out scores, by {plan.method}:", verdict(label, metrics[0], gain)],
    )
