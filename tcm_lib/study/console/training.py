"""What `tcm train` does with a file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.files import cache_folder, check_folder
from tcm_lib.core.folders import check_target, save_model
from tcm_lib.data.readers import read_cases, read_formulas
from tcm_lib.recommenders import RECOMMENDERS
from tcm_lib.study.models import classifier, recommender
from tcm_lib.study.search import with_settings
from tcm_lib.study.training import CASE_LEVEL, train


def train_file(
    path: Path,
    folder: Path,
    name: str,
    task: str | None,
    settings: Mapping[str, Any],
    **columns: Any,
) -> Iterator[str]:
    """Read, score, fit and save, telling of each step. `columns` are the readers' options."""
    if name not in (known := RECOMMENDERS | CLASSIFIERS):
        raise unknown("model", name, known)
    check_target(folder)
    check_folder(cache_folder() / "results")
    if task is None and name not in CLASSIFIERS:
        task = "herbs"
    elif task is None and (columns["labels"] or name not in RECOMMENDERS):
        task = "efficacy"
    table, task = _read(path, task, columns)
    model = with_settings((recommender if task == "herbs" else classifier)(name), settings)
    kind = "cases, from symptoms to herbs" if task == "herbs" else "formulas, from herbs to labels"
    yield f"Training {name} on {len(table):,} {kind}."
    trained = train(table, model)
    save_model(trained.model, folder, checked=True)
    yield str(trained)
    command = "recommend" if task == "herbs" else "efficacy"
    yield f'Saved. Use it with: tcm {command} --model "{folder}" ...'
    yield CASE_LEVEL


def _read(path: Path, task: str | None, columns: dict[str, Any]) -> tuple[pd.DataFrame, str]:
    """Without a task, a file with symptoms trains a recommender."""
    if task != "efficacy":
        cases = read_cases(path, **{key: columns[key] for key in columns.keys() - {"labels"}})
        if "symptoms" in cases:
            return cases, "herbs"
        if task:
            raise InputError(f"'{path.name}' has no symptoms. Name their column with --symptoms.")
    of_cases = {"symptoms", "formula", "text", "patient", "case"}
    options = {key: columns[key] for key in columns.keys() - of_cases}
    formulas = read_formulas(path, name=columns["formula"], **options)
    if not any(formulas["labels"]):
        wanted = "labels (--labels)" if task else "symptoms (--symptoms) or labels (--labels)"
        raise InputError(f"'{path.name}' has only herbs. Name its column of {wanted}.")
    return formulas, "efficacy"
