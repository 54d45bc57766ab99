"""Which rows go together in a batch, and identical rows as one."""

import os
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

POOL = 16  # batches sorted together: more pads less, fewer keeps batches closer to random
HEAVIEST = 16  # cases that one merged row may stand for
FEWEST_BATCHES = 12  # an epoch of a small data set would otherwise be a step or two


def shuffled(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Row numbers in random batches."""
    return np.split(rng.permutation(count), range(size, count, size))


def by_length(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Random batches whose rows are of like length, so that little padding is computed."""
    batches = []
    for pool in shuffled(len(lengths), size * POOL, rng):
        batches += np.split(
            pool[np.argsort(lengths[pool], kind="stable")], range(size, len(pool), size)
        )
    return [batches[i] for i in rng.permutation(len(batches))]


def shortest_first(padded: np.ndarray, size: int) -> list[np.ndarray]:
    """Row numbers in batches of like length, for predicting."""
    order = np.argsort(np.count_nonzero(padded, axis=1), kind="stable")
    return np.split(order, range(size, len(order), size))


def capped_size(size: int, count: int) -> int:
    """A batch size that cuts `count` rows into at least `FEWEST_BATCHES`."""
    return min(size, -(-count // FEWEST_BATCHES))


def trimmed(padded: np.ndarray) -> np.ndarray:
    """Right-padded rows without the columns that hold only padding."""
    width = max(1, int(padded.any(axis=0).sum()))
    spare = compiled_size(width) - width
    return np.pad(padded[:, :width], [(0, 0), (0, spare)]) if spare else padded[:, :width]


def filled(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows repeated up to `compiled_size`, and weights that leave the mean loss as it was."""
    size = compiled_size(len(rows))
    return np.resize(rows, size), np.pad(weights * (size / len(rows)), (0, size - len(rows)))


def compiled_size(size: int) -> int:
    """JAX compiles anew for each shape, so there a size that varies is rounded up."""
    if os.environ.get("KERAS_BACKEND") != "jax":
        return size
    return max(8, 1 << (size - 1).bit_length())


class Merged(NamedTuple):
    rows: np.ndarray  # the first row with each distinct input
    targets: sparse.csr_array  # the mean target of the rows with that input
    counts: np.ndarray


def merge_rows(keys: Iterable[Hashable], targets: sparse.csr_array) -> Merged:
    """Merge rows with equal keys: frozensets of symptoms, or tuples where order matters."""
    codes, _ = pd.factorize(np.fromiter(keys, object))
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    shares = (1 / counts[codes]).astype(np.float32)
    averaging = sparse.csr_array((shares, (codes, np.arange(len(codes)))))
    return Merged(firsts, averaging @ targets, counts.astype(np.float32))


def spread_heavy_rows(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers, in which a row that would swamp its batch is repeated, and each row's weight."""
    copies = np.ceil(counts / HEAVIEST).astype(int)
    return np.repeat(np.arange(len(counts)), copies), counts / copies
