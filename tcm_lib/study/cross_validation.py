"""Classifiers side by side under grouped cross-validation."""

from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tcm_lib.core.columns import with_lists
from tcm_lib.core.grouping import groups, with_patients
from tcm_lib.evaluation.classification import METRICS, Labelling, ratio, score_labels
from tcm_lib.evaluation.overlap import NEAR_COPY, jaccard_blocks
from tcm_lib.evaluation.splits import fold_numbers
from tcm_lib.study.fitting.classifier_fits import fit_and_predict
from tcm_lib.study.fitting.fits import seeded
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.models import Models, labelled_classifiers
from tcm_lib.study.scoreboard import Scoreboard


@dataclass(frozen=True, repr=False)
class CrossValidation(Scoreboard):
    """Each model's prediction for every formula, made while that formula was held out."""

    runs: dict[str, Labelling]
    probabilities: dict[str, pd.DataFrame]
    _statistic = staticmethod(ratio)

    @property
    def metrics(self) -> list[str]:
        if next(iter(self.runs.values())).true.sum(axis=1).max() > 1:
            return ["micro F1", "macro F1", "precision", "recall"]
        return ["accuracy", "macro F1"]

    def confusion(self, model: str) -> pd.DataFrame:
        """How often a formula with the row's label was given the column's."""
        run = self.runs[self._known(model)]
        counts = run.true.T.astype(int) @ run.given
        return pd.DataFrame(counts, pd.Index(run.labels, name="true"), run.labels)

    def _repeats(self, model: str) -> list[Labelling]:
        return [self.runs[model]]

    def __repr__(self) -> str:
        return self.scores(METRICS).round(4).to_string()


def cross_validate(
    models: Models,
    formulas: pd.DataFrame,
    folds: int = 10,
    workers: int | str = 1,
    near_copies: bool = False,
) -> CrossValidation:
    """Hold out each fold in turn. The same herbs, and one patient's likely visits, share a fold.

    A model is one of our names, `module:Class`, or any object with `fit`, `predict` and
    `predict_proba`. Its seed is the fold's number. `near_copies` also keeps those together.
    """
    labelled = labelled_classifiers(models)
    formulas = with_patients(with_lists(formulas, "herbs", "labels"))
    formulas = formulas.filter(["herbs", "labels", "group"])
    linked = formulas.assign(group=_with_near_copies(formulas)) if near_copies else formulas
    numbers = fold_numbers(linked, folds)
    jobs = {
        (label, fold): partial(
            fit_and_predict,
            seeded(model, fold),
            formulas[(numbers != fold) & formulas["labels"].map(bool)],
            formulas["herbs"][numbers == fold].tolist(),
        )
        for label, model in labelled.items()
        for fold in range(folds)
    }
    results = dict(zip(jobs, run_jobs(jobs.values(), workers), strict=True))
    places = np.argsort(np.argsort(numbers, kind="stable"))  # of each row among the folds' results
    runs, probabilities = {}, {}
    for label in labelled:
        given, tables, _ = zip(*(results[label, fold] for fold in range(folds)), strict=True)
        in_fold_order = list(chain.from_iterable(given))
        runs[label] = score_labels([in_fold_order[place] for place in places], formulas["labels"])
        probabilities[label] = pd.concat(tables).fillna(0).iloc[places].reset_index(drop=True)
    costs = pd.DataFrame(
        {"model": label, "fold": fold, **result.cost._asdict()}
        for (label, fold), result in results.items()
    )
    return CrossValidation(runs, groups(linked), costs, probabilities)


def _with_near_copies(formulas: pd.DataFrame) -> np.ndarray:
    """`groups`, joined wherever two formulas are near copies."""
    herbs, group = formulas["herbs"].tolist(), groups(formulas)
    near = sparse.vstack([sparse.csr_array(b >= NEAR_COPY) for b in jaccard_blocks(herbs, herbs)])
    rows, columns = near.nonzero()
    links = sparse.coo_array((np.ones(len(rows), bool), (group[rows], group[columns])))
    return connected_components(links, directed=False)[1][group]
