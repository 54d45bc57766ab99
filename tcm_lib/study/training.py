"""Fitting a model for use: first an honest score, then a fit on every row."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from tcm_lib.classifiers.classifier import Classifier
from tcm_lib.core.columns import with_lists
from tcm_lib.core.grouping import Groups
from tcm_lib.core.model import State
from tcm_lib.core.rare_names import MIN_PATIENTS, private_names, without_private_names
from tcm_lib.evaluation.splits import FEWEST_GROUPS
from tcm_lib.evaluation.statistics import Estimate
from tcm_lib.study.cross_validation import make_plan, score_plan
from tcm_lib.study.models import CLASSIFIER, Family, family_of
from tcm_lib.study.scoreboard import BASELINE

CASE_LEVEL = (
    "A saved model holds case-level data: the standardised symptom and herb sets of its training "
    "cases. Share it only as you would share those. Of narratives it holds at most weights for "
    f"characters and pairs seen in {MIN_PATIENTS} or more patients, and of other columns nothing."
)
OWN_CLASS = " This one also holds whatever your class keeps of its rows."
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
    """Score a recommender or a classifier beside popularity, and then fit it on all rows.

    The held-out scores also turn a recommender's scores into probabilities.
    """
    columns = set(getattr(table, "columns", ()))
    family = family_of([model], columns - {"labels"} if "symptoms" in columns else columns)
    model, found = family.create(model), Groups(with_lists(table, "herbs"), strict=True)
    table = found.settled(table)
    fitted = model.changed().fit(table)  # first, so that bad input is refused before the folds
    label, scores = model.name.lower(), pd.DataFrame()
    if (count := len(found)) < FEWEST_GROUPS:
        notes = [f"No held-out score: that needs {FEWEST_GROUPS} patients or cases, not {count}."]
    elif (result := _held_out(family, label, model, table, workers)) is None:
        notes = ["No held-out score: nearly all formulas have one and the same label."]
    else:
        scores = result.intervals(result.metrics[:2] if family is CLASSIFIER else METRICS)
        notes = [f"Held-out scores, by {result.method}:", result.verdict(label)]
        if family is not CLASSIFIER:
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


def _held_out(
    family: Family, label: str, model: Any, table: pd.DataFrame, workers: int | str
) -> Any:
    if family is not CLASSIFIER:
        models = {BASELINE: family.create(BASELINE), label: model}
        return score_plan(models, make_plan(family, table, None), workers)
    table = with_lists(without_private_names(table), "herbs", "labels")
    table = table[table["labels"].map(bool) & table["herbs"].map(bool)]
    plan = make_plan(family, table.filter(["herbs", "labels", "group"]), None)
    folds = chain.from_iterable(plan.repeats)
    if any(plan.table["labels"].drop(fold.held).explode().nunique() < 2 for fold in folds):
        return None
    return score_plan({BASELINE: CommonestLabels(), label: model}, plan, workers)
