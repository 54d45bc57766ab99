"""From scores to rankings, and from rankings to precision, recall, F1, NDCG, MAP and MRR."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tcm_lib.core.columns import name_lists, with_lists
from tcm_lib.core.errors import InputError, unknown

DEPTH = 20
METRICS = ("P", "R", "F1", "NDCG", "hit-NDCG", "MAP", "MRR")
CHOOSE_BY = "NDCG@20"  # far steadier than P@5, which looks at a quarter of the ranking
HEADLINE = ("P@5", "R@5", "F1@5", "P@10", "R@10", "F1@10", "P@20", "R@20", "F1@20", "NDCG@20")


def top_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """Each row's k best columns, best first. A tie goes to the earlier column."""
    k = min(k, scores.shape[1])
    bar = np.partition(scores, -k, axis=1)[:, [-k]]
    above, level = scores > bar, scores == bar
    room = k - above.sum(axis=1, keepdims=True)
    chosen = above | (level & (level.cumsum(axis=1, dtype=np.int32) <= room))
    columns = chosen.nonzero()[1].reshape(len(scores), k)
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


def rank_scores(scores: pd.DataFrame) -> list[list[str]]:
    """The best herbs of each row of a table with a column per herb."""
    values = scores.to_numpy(np.float64)
    if np.isnan(values).any():
        raise InputError("The scores hold missing values, so they cannot be ranked.")
    return np.array(list(map(str, scores.columns)), object)[top_columns(values, DEPTH)].tolist()


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Which of each case's top 20 herbs were prescribed, and how many were prescribed in all."""

    hits: np.ndarray
    sizes: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        return cls(np.vstack([p.hits for p in parts]), np.hstack([p.sizes for p in parts]))

    def rows(self, chosen: np.ndarray) -> "Evaluation":
        return Evaluation(self.hits[chosen], self.sizes[chosen])

    def values(self, metric: str) -> np.ndarray:
        """One value per case, for a metric such as `P@5`."""
        name, k = parse_metric(metric)
        found = self.hits[:, :k].sum(axis=1)
        match name:
            case "P":
                return found / k
            case "R":
                return found / self.sizes
            case "F1":
                return 2 * found / (k + self.sizes)
            case "MAP":
                precisions = self.hits[:, :k].cumsum(axis=1) / np.arange(1, k + 1)
                return (precisions * self.hits[:, :k]).sum(axis=1) / np.minimum(self.sizes, k)
            case "MRR":
                return (found > 0) / (self.hits.argmax(axis=1) + 1)
        # SMGCN's code takes the ideal ranking from the hits it found, which inflates the score.
        relevant = self.sizes if name == "NDCG" else self.hits.sum(axis=1)
        gains = 1 / np.log2(np.arange(k) + 2)
        return self.hits[:, :k] @ gains / gains.cumsum()[np.clip(relevant, 1, k) - 1]

    def parts(self, metric: str) -> np.ndarray:
        """The per-case columns whose means `headline` turns into the metric."""
        name, k = parse_metric(metric)
        parts = [f"P@{k}", f"R@{k}"] if name == "F1" else [metric]
        return np.stack([self.values(part) for part in parts], axis=1)

    def __getitem__(self, metric: str) -> float:
        return float(headline(self.parts(metric).mean(axis=0)))

    @property
    def per_case(self) -> pd.DataFrame:
        metrics = [f"{name}@{k}" for name in METRICS for k in range(1, DEPTH + 1)]
        return pd.DataFrame({metric: self.values(metric) for metric in metrics})

    def summary(self) -> pd.DataFrame:
        """A row per K and a column per metric."""
        ks = pd.RangeIndex(1, DEPTH + 1, name="K")
        return pd.DataFrame({name: [self[f"{name}@{k}"] for k in ks] for name in METRICS}, index=ks)

    def __repr__(self) -> str:
        scores = ", ".join(f"{metric} {self[metric]:.4f}" for metric in HEADLINE)
        return f"{len(self.sizes):,} cases: {scores}"


def headline(means: np.ndarray) -> np.ndarray:
    """A mean as it is; from mean precision and mean recall, their harmonic mean."""
    if means.shape[-1] == 1:
        return means[..., 0]
    return 2 * means.prod(axis=-1) / np.maximum(means.sum(axis=-1), 1e-12)


def parse_metric(metric: str) -> tuple[str, int]:
    name, _, k = metric.partition("@")
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    if metric in ("MAP", "MRR"):  # papers usually give these without a K
        return name, DEPTH
    if not (k.isdecimal() and 1 <= int(k) <= DEPTH):
        raise InputError(f"Write the metric as {name}@K, with K from 1 to {DEPTH}.")
    return name, int(k)


def evaluate(predictions: Iterable[Sequence[str]] | pd.DataFrame, test: pd.DataFrame) -> Evaluation:
    """Score anyone's predictions: a ranking per test case, or a table with a column per herb.

    A prescribed herb that the model never saw counts as a miss. A repeated herb counts once.
    """
    if isinstance(predictions, pd.DataFrame):
        predictions = rank_scores(predictions)
    rankings = name_lists(predictions, "ranked herbs")
    truths = list(map(set, with_lists(test, "herbs")["herbs"]))
    if len(rankings) != len(truths):
        raise InputError(f"There are {len(rankings):,} predictions for {len(truths):,} test cases.")
    if not all(truths):
        raise InputError(f"Test case {truths.index(set()) + 1} has no herbs to score against.")
    hits = np.zeros((len(truths), DEPTH), bool)
    for row, (ranking, truth) in enumerate(zip(rankings, truths, strict=True)):
        hits[row, : len(ranking)] = [herb in truth for herb in ranking[:DEPTH]]
    return Evaluation(hits, np.array([len(truth) for truth in truths]))
