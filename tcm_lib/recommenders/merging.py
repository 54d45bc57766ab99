"""Identical inputs as one weighted row. This is exact for cross-entropy and squared loss."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse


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
