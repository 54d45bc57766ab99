"""Any settings of any model over seeds and folds, as one tidy table. No test row is touched."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from tcm_lib.data import efficacy, starter
from tcm_lib.data.readers import read_cases, read_formulas
from tcm_lib.evaluation.classification import METRICS, score_labels
from tcm_lib.evaluation.ranking import HEADLINE
from tcm_lib.evaluation.splits import folds
from tcm_lib.study.corpora import case_sets
from tcm_lib.study.fitting.classifier_fits import fit_and_predict
from tcm_lib.study.fitting.fits import fit_and_score, seeded
from tcm_lib.study.fitting.jobs import run_jobs
from tcm_lib.study.params import Params

Rows = Iterator[dict[str, Any]]


def sweep(params: Params) -> pd.DataFrame:
    """A row per model, combination of settings, seed, fold and metric."""
    table = pd.DataFrame([*_recommender_rows(params), *_classifier_rows(params)])
    last = ["seed", "fold", "metric", "value"]
    return table[[*table.columns.drop(last), *last]]


def _recommender_rows(params: Params) -> Rows:
    def job(model: Any, rest: pd.DataFrame, held: pd.DataFrame) -> partial:
        return partial(fit_and_score, model, rest, {"fold": held})

    if params.recommender_sweep:
        cases = read_cases(params.sweep_file) if params.sweep_file else case_sets(params)[0].train
        for row, _, (scored, _) in _run(params, "recommender", cases, job):
            yield from (row | {"metric": m, "value": scored["fold"][m]} for m in HEADLINE)


def _classifier_rows(params: Params) -> Rows:
    def job(model: Any, rest: pd.DataFrame, held: pd.DataFrame) -> partial:
        return partial(fit_and_predict, model, rest, held["herbs"].tolist())

    if params.classifier_sweep:
        built_in = efficacy.fd2 if params.corpus == "public" else starter.formulas
        formulas = read_formulas(params.sweep_file) if params.sweep_file else built_in()
        labelled = formulas[formulas["labels"].map(bool)]
        for row, held, predicted in _run(params, "classifier", labelled, job):
            scored = score_labels(predicted.labels, held["labels"])
            yield from (row | {"metric": m, "value": scored[m]} for m in METRICS)


def _run(
    params: Params, kind: str, table: pd.DataFrame, job: Callable[..., partial]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, Any]]:
    splits = list(folds(table, params.folds))
    rows, held_out, jobs = [], [], []
    for name, settings, model in params.swept(kind):
        for seed in range(params.seeds):
            for fold, (rest, held) in enumerate(splits):
                rows.append({"kind": kind, "model": name, **settings, "seed": seed, "fold": fold})
                held_out.append(held)
                jobs.append(job(seeded(model, seed), rest, held))
    return zip(rows, held_out, run_jobs(jobs, params.workers), strict=True)
