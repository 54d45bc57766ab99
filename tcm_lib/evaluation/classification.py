"""Accuracy, precision, recall and F1, for one label or several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tcm_lib.core.columns import name_lists
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.vocabulary import Vocabulary

METRICS = ("accuracy", "precision", "recall", "micro F1", "macro F1")


@dataclass(frozen=True, repr=False)
class Labelling:
    """The labels that each formula has and was given, as boolean formulas × labels arrays."""

    labels: list[str]
    true: np.ndarray
    given: np.ndarray

    def parts(self, metric: str) -> np.ndarray:
        """Per formula, numerators and then denominators, whose means `ratio` takes.

        Accuracy asks for exactly the right labels. Precision and recall are pooled over labels.
        """
        true, given = self.true.astype(float), self.given.astype(float)
        right = true * given
        match metric:
            case "accuracy":
                return np.c_[(true == given).all(axis=1), np.ones(len(true))]
            case "precision":
                return np.c_[right.sum(axis=1), given.sum(axis=1)]
            case "recall":
                return np.c_[right.sum(axis=1), true.sum(axis=1)]
            case "micro F1":
                return np.c_[2 * right.sum(axis=1), (true + given).sum(axis=1)]
            case "macro F1":
                return np.c_[2 * right, true + given]
        raise unknown("metric", metric, METRICS)

    def __getitem__(self, metric: str) -> float:
        return float(ratio(self.parts(metric).mean(axis=0)))

    def __repr__(self) -> str:
        scores = ", ".join(f"{metric} {self[metric]:.4f}" for metric in METRICS)
        return f"{len(self.true):,} formulas: {scores}"


def ratio(means: np.ndarray) -> np.ndarray:
    """The mean of the first half over the second half, leaving out labels that never occur."""
    above, below = np.split(means, 2, axis=-1)
    return (above / np.maximum(below, 1e-12)).sum(axis=-1) / np.maximum((below > 0).sum(axis=-1), 1)


def score_labels(given: Iterable[Sequence[str]], true: Iterable[Sequence[str]]) -> Labelling:
    """Score anyone's predictions. A label that the model never saw counts as a miss."""
    given, true = name_lists(given, "predicted labels"), name_lists(true, "labels")
    if len(given) != len(true):
        raise InputError(f"There are {len(given):,} predictions for {len(true):,} formulas.")
    labels = Vocabulary.of([*true, *given])
    return Labelling(labels.names, *(labels.matrix(rows).toarray() > 0 for rows in (true, given)))
