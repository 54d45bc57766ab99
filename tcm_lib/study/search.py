"""Choosing settings on validation rows. Nothing here is given a test row."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.evaluation.ranking import CHOOSE_BY
from tcm_lib.evaluation.splits import validation_split
from tcm_lib.study.comparison import Experiment, compare_all
from tcm_lib.study.models import RECOMMENDER, Models
from tcm_lib.study.scoreboard import Comparison

Trial = Mapping[str, Any]


class Search(NamedTuple):
    best: dict[str, Any]  # each model with its chosen settings, unfitted
    trials: pd.DataFrame  # model, settings, validation scores, and whether it was chosen


def validate(models: Models, train: pd.DataFrame, workers: int | str = 1) -> Comparison:
    """Fit each recommender once without the validation rows of `train`, and score it on them.

    A network keeps its best epoch on those rows, so its score is slightly optimistic.
    """
    rest, rows = validation_split(train[train["herbs"].map(len) > 0])
    [result] = compare_all([Experiment(models, rest, {"validation": rows}, rows)], None, workers)
    return result["validation"]


def search(
    models: Models,
    spaces: Mapping[str, Sequence[Trial]],
    train: pd.DataFrame,
    workers: int | str = 1,
) -> Search:
    """Try each recommender's trials, and keep the one with the best NDCG@20 on validation rows.

    A trial maps settings to values, as in `{"topics": 50}` or `{"recipe.learning_rate": 0.01}`.
    A model without a space is kept as it is.
    """
    models = RECOMMENDER.labelled(models)
    if not spaces or not all(spaces.values()) or spaces.keys() - models.keys():
        raise InputError("Each search space needs one of the models and at least one trial.")
    trials = [(label, trial) for label, space in spaces.items() for trial in space]
    candidates = [models[label].changed(**trial) for label, trial in trials]
    scored = validate({str(n): model for n, model in enumerate(candidates)}, train, workers)
    table = pd.DataFrame(
        [(label, describe(trial)) for label, trial in trials], columns=["model", "settings"]
    ).join(scored.scores([CHOOSE_BY, "P@5"]).reset_index(drop=True))
    winners = table.groupby("model")[CHOOSE_BY].idxmax()
    best = models | {label: candidates[row] for label, row in winners.items()}
    return Search(best, table.assign(chosen=table.index.isin(winners)))


def describe(trial: Trial) -> str:
    return ", ".join(f"{key}={value}" for key, value in trial.items()) or "defaults"
