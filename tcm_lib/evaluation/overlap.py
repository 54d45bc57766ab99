"""How alike sets of names are."""

from collections.abc import Iterator, Sequence

import numpy as np

from tcm_lib.core.vocabulary import Vocabulary

NEAR_COPY = 0.8  # Jaccard similarity from which two prescriptions count as near copies
CELLS = 4_000_000  # similarities held in memory at once
Sets = Sequence[Sequence[str]] | np.ndarray


def jaccard_blocks(queries: Sets, references: Sets) -> Iterator[np.ndarray]:
    """The queries × references matrix of Jaccard similarities, some rows at a time."""
    vocabulary = Vocabulary.of([*queries, *references])
    left, right = vocabulary.matrix(queries), vocabulary.matrix(references)
    step, sizes = max(1, CELLS // max(len(references), len(vocabulary), 1)), right.sum(axis=1)
    for start in range(0, len(queries), step):
        block = left[start : start + step].toarray()
        shared = (right @ block.T).T
        yield shared / np.maximum(block.sum(axis=1, keepdims=True) + sizes - shared, 1)


def nearest(queries: Sets, references: Sets) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the position of the most similar reference and its Jaccard similarity."""
    best = [(b.argmax(axis=1), b.max(axis=1)) for b in jaccard_blocks(queries, references)]
    positions, similarities = zip(*best, strict=True)
    return np.concatenate(positions), np.concatenate(similarities)
