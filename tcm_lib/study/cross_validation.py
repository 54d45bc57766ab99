"""Classifiers side by side under grouped cross-validation, with intervals and paired tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.evaluation.classification import METRICS, Labelling, ratio, score_labels
from tcm_lib.evaluation.overlap import NEAR_COPY, jaccard_blocks
from tcm_lib.evaluation.splits import fold_numbers, groups
from tcm_lib.evaluation.statistics import Difference, Estimate, estimate, holm, paired
from tcm_lib.study.classifier_fits import fit_and_predict
from tcm_lib.study.fits import seeded
from tcm_lib.study.jobs import run_jobs
from tcm_lib.study.models import classifier


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """Each model's prediction for every formula, made while that formula was held out."""

    runs: dict[str, Labelling]
    probabilities: dict[str, pd.DataFrame]
    groups: np.ndarray  # formulas that the bootstrap draws together
    costs: pd.DataFrame  # a row per model and fold

    @property
    def metrics(self) -> list[str]:
        """The metrics that suit the data. The first is the default."""
        if next(iter(self.runs.values())).true.sum(axis=1).max() > 1:
            return ["micro F1", "macro F1", "precision", "recall"]
        return ["accuracy", "macro F1"]

    def estimate(self, model: str, metric: str | None = None) -> Estimate:
        return estimate(self._parts(model, metric), self.groups, ratio)

    def difference(self, model: str, other: str, metric: str | None = None) -> Difference:
        """`model` minus `other`, paired by formula. The p-value is not yet corrected."""
        return paired(self._parts(model, metric), self._parts(other, metric), self.groups, ratio)

    def scores(self, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """A row per model and a column per metric."""
        columns = {m: [run[m] for run in self.runs.values()] for m in metrics or self.metrics}
        return pd.DataFrame(columns, index=pd.Index(self.runs, name="model"))

    def intervals(self, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """A row per model and metric, with the value and its 95% interval."""
        cells = [(model, metric) for metric in metrics or self.metrics for model in self.runs]
        rows = [(*cell, *self.estimate(*cell)) for cell in cells]
        return pd.DataFrame(rows, columns=["model", "metric", *Estimate._fields])

    def tests(self, against: str | None = None, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """Every other model minus one (the first by default), Holm-corrected over the table."""
        against = against or next(iter(self.runs))
        return self.paired_tests([(m, against) for m in self.runs if m != against], metrics)

    def paired_tests(
        self, pairs: Iterable[tuple[str, str]], metrics: Iterable[str] = ()
    ) -> pd.DataFrame:
        """The first of each pair minus the second, Holm-corrected over the table."""
        metrics = list(metrics) or self.metrics[:1]
        cells = [(*pair, metric) for pair in pairs for metric in metrics]
        rows = [(*cell, *self.difference(*cell)) for cell in cells]
        table = pd.DataFrame(rows, columns=["model", "against", "metric", *Difference._fields])
        return table.assign(p=holm(table["p"]))

    def confusion(self, model: str) -> pd.DataFrame:
        """How often a formula with the row's label was given the column's."""
        run = self._run(model)
        counts = run.true.T.astype(int) @ run.given
        return pd.DataFrame(counts, pd.Index(run.labels, name="true"), run.labels)

    def _run(self, model: str) -> Labelling:
        if model not in self.runs:
            raise unknown("model", model, self.runs)
        return self.runs[model]

    def _parts(self, model: str, metric: str | None) -> np.ndarray:
        return self._run(model).parts(metric or self.metrics[0])[None]

    def __repr__(self) -> str:
        return self.scores(METRICS).round(4).to_string()


def cross_validate(
    models: Mapping[str, Any] | Iterable[str],
    formulas: pd.DataFrame,
    folds: int = 10,
    workers: int | str = 1,
    near_copies: bool = False,
) -> CrossValidation:
    """Hold out each fold in turn. Formulas with the same herbs, or the same `group`, share a fold.

    A model is one of our names, `module:Class`, or any object with `fit`, `predict` and
    `predict_proba`. Its seed is the fold's number. `near_copies` also keeps those together.
    """
    labelled = models if isinstance(models, Mapping) else {name: name for name in models}
    if not labelled:
        raise InputError("A comparison needs at least one model.")
    formulas = with_lists(formulas, "herbs", "labels").filter(["herbs", "labels", "group"])
    linked = formulas.assign(group=_with_near_copies(formulas)) if near_copies else formulas
    numbers = fold_numbers(linked, folds)
    jobs = {
        (label, fold): partial(
            fit_and_predict,
            seeded(classifier(model) if isinstance(model, str) else model, fold),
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
    return CrossValidation(runs, probabilities, groups(linked), costs)


def _with_near_copies(formulas: pd.DataFrame) -> np.ndarray:
    """`groups`, joined wherever two formulas are near copies."""
    herbs, group = formulas["herbs"].tolist(), groups(formulas)
    near = sparse.vstack([sparse.csr_array(b >= NEAR_COPY) for b in jaccard_blocks(herbs, herbs)])
    rows, columns = near.nonzero()
    links = sparse.coo_array((np.ones(len(rows), bool), (group[rows], group[columns])))
    return connected_components(links, directed=False)[1][group]
