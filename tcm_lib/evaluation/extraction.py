"""Scores for extraction: exact spans, and whole cases against labelled records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

Span = tuple[int, int]
Item = Sequence[Span]  # one symptom or herb, with each place where it is written


class Counts(NamedTuple):
    right: int
    found: int
    labelled: int


def score_table(counts: Mapping[str, Sequence[Counts]]) -> pd.DataFrame:
    """Micro-averaged scores for each kind of name, from its counts in each text."""
    rows = {}
    for kind, each in counts.items():
        right, found, labelled = np.sum(each, axis=0)
        rows[kind] = {
            "labelled": labelled,
            "precision": right / max(found, 1),
            "recall": right / max(labelled, 1),
            "F1": 2 * right / max(found + labelled, 1),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("kind")


def exact_matches(found: Iterable[Span], labelled: Iterable[Span]) -> Counts:
    found, labelled = set(found), set(labelled)
    return Counts(len(found & labelled), len(found), len(labelled))


def overlap_matches(found: Sequence[Item], labelled: Sequence[Item]) -> Counts:
    """Pairs items that share a character, one to one: splitting or merging names is an error."""
    overlaps = np.array(
        [[_overlap(one, other) for other in labelled] for one in found], dtype=bool
    ).reshape(len(found), len(labelled))
    right = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    return Counts(int(right), len(found), len(labelled))


def _overlap(one: Item, other: Item) -> bool:
    return any(a < d and c < b for a, b in one for c, d in other)
