"""Which sets have a near copy among others, without comparing every pair."""

import numpy as np
from scipy import sparse

from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.evaluation.overlap import CELLS, NEAR_COPY, Sets

SLACK = 1e-9  # 0.8 × 15 must count as 12
PREFIX_MATCHES = 3  # more leaves fewer pairs to check, and costs longer prefixes


def has_near_copy(queries: Sets, references: Sets) -> np.ndarray:
    """For each query, whether some reference has a Jaccard similarity of `NEAR_COPY` or more.

    Near copies must share some of their rarest names (prefix filtering), so only such pairs are
    checked. The answer is exact.
    """
    vocabulary = Vocabulary.of([*queries, *references])
    left, right = vocabulary.matrix(queries), vocabulary.matrix(references)
    rarest_first = np.argsort(right.sum(axis=0), kind="stable")
    left, right = left[:, rarest_first].sorted_indices(), right[:, rarest_first].sorted_indices()
    left_sizes, right_sizes = np.diff(left.indptr), np.diff(right.indptr)
    needed = np.minimum(PREFIX_MATCHES, _least_overlap(left_sizes))
    left_prefixes, holders = _prefixes(left), _prefixes(right).T.tocsr()
    found = np.zeros(len(queries), bool)
    step = max(1, CELLS // max(len(references), 1))
    for start in range(0, len(queries), step):
        pairs = (left_prefixes[start : start + step] @ holders).tocoo()
        enough = pairs.data >= needed[start + pairs.row]
        rows, columns = start + pairs.row[enough], pairs.col[enough]
        shared = left[rows].multiply(right[columns]).sum(axis=1)
        near = shared >= _least_overlap(left_sizes[rows] + right_sizes[columns] - shared)
        found[rows[near]] = True
    return found


def _least_overlap(sizes: np.ndarray) -> np.ndarray:
    return np.ceil(NEAR_COPY * sizes - SLACK)


def _prefixes(sets: sparse.csr_array) -> sparse.csr_array:
    """Each row's first names: so many that a near copy's first matches must be among them."""
    sizes = np.diff(sets.indptr)
    places = np.arange(sets.nnz) - np.repeat(sets.indptr[:-1], sizes)
    prefixes = sets.copy()
    prefixes.data *= places < np.repeat(sizes - _least_overlap(sizes) + PREFIX_MATCHES, sizes)
    prefixes.eliminate_zeros()
    return prefixes
