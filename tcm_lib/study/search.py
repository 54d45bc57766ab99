"""Choosing settings on validation rows. Nothing here is given a test row."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import Settings
from tcm_lib.evaluation.splits import Split
from tcm_lib.recommenders.neural import STOP_ON, NeuralRecommender, carve_validation
from tcm_lib.study.comparison import Comparison
from tcm_lib.study.fitting.fits import fit, fit_and_score
from tcm_lib.study.fitting.jobs import run_jobs

Trial = Mapping[str, Any]


class Search(NamedTuple):
    best: dict[str, Any]  # each model with its chosen settings, unfitted
    trials: pd.DataFrame  # model, settings, validation scores, and whether it was chosen


def validate(models: Mapping[str, Any], train: pd.DataFrame, workers: int | str = 1) -> Comparison:
    """Fit each model once without the validation rows of `train`, and score it on them.

    A network keeps its best epoch on those rows, so its score is slightly optimistic.
    """
    rest, rows = _carved(train)
    jobs = [
        partial(fit_and_score, model, rest, {"validation": rows}, **_options(model, rows))
        for model in models.values()
    ]
    results = zip(models, run_jobs(jobs, workers, "trials"), strict=True)
    return Comparison.of({label: [scored] for label, scored in results}, "validation", rows)


def validation_history(model: NeuralRecommender, train: pd.DataFrame) -> pd.DataFrame:
    """Loss and validation scores by epoch, from the fit that `validate` scores."""
    rest, rows = _carved(train)
    return cached(fit, model, rest, validation=rows).model.history


def search(
    models: Mapping[str, Any],
    spaces: Mapping[str, Sequence[Trial]],
    train: pd.DataFrame,
    workers: int | str = 1,
) -> Search:
    """Try each model's trials, and keep the one with the best NDCG@20 on validation rows.

    A trial maps settings to values, as in `{"topics": 50}` or `{"recipe.learning_rate": 0.01}`.
    A model without a space is kept as it is.
    """
    if not spaces or not all(spaces.values()) or spaces.keys() - models.keys():
        raise InputError("Each search space needs one of the models and at least one trial.")
    trials = [(label, trial) for label, space in spaces.items() for trial in space]
    candidates = [with_settings(models[label], trial) for label, trial in trials]
    scored = validate({str(n): model for n, model in enumerate(candidates)}, train, workers)
    table = pd.DataFrame(
        [(label, describe(trial)) for label, trial in trials], columns=["model", "settings"]
    ).join(scored.scores([STOP_ON, "P@5"]).reset_index(drop=True))
    winners = table.groupby("model")[STOP_ON].idxmax()
    best = dict(models) | {label: candidates[row] for label, row in winners.items()}
    return Search(best, table.assign(chosen=table.index.isin(winners)))


def with_settings(model: Settings, settings: Trial) -> Any:
    """A copy with these settings. A dotted key changes one part of a nested setting."""
    for key, value in settings.items():
        name, dot, part = key.partition(".")
        if dot and isinstance(nested := getattr(model, name, None), Settings):
            key, value = name, with_settings(nested, {part: value})
        model = model.changed(**{key: value})
    return model


def describe(trial: Trial) -> str:
    return ", ".join(f"{key}={value}" for key, value in trial.items()) or "defaults"


def _carved(train: pd.DataFrame) -> Split:
    return carve_validation(train[train["herbs"].map(len) > 0])


def _options(model: Any, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {"validation": rows} if isinstance(model, NeuralRecommender) else {}
