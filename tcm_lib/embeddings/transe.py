"""TransE (Bordes et al., NeurIPS 2013): head + relation should land near tail."""

import numpy as np
from numba import njit

WIDTH, MARGIN = 50, 1.0
LEARNING_RATE, BETA_1, BETA_2 = 0.01, 0.9, 0.999


def transe(triples: np.ndarray, entities: int, epochs: int, seed: int) -> np.ndarray:
    """Unit vectors for the entities, then the relations' vectors, by full-batch Adam.

    A row of `triples` is head, relation and tail. Relations are numbered after the entities.
    """
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(triples[:, 1].max(initial=entities) + 1, WIDTH)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    mean, square = np.zeros_like(vectors), np.zeros_like(vectors)
    for step in range(1, epochs + 1):
        corrupted, ends = triples.copy(), 2 * rng.integers(2, size=len(triples))
        corrupted[np.arange(len(triples)), ends] = rng.integers(entities, size=len(triples))
        gradient = margin_gradient(vectors, triples, corrupted)
        mean += (1 - BETA_1) * (gradient - mean)
        square += (1 - BETA_2) * (gradient**2 - square)
        rate = LEARNING_RATE * (1 - BETA_2**step) ** 0.5 / (1 - BETA_1**step)
        vectors -= rate * mean / (np.sqrt(square) + 1e-8)
        vectors[:entities] /= np.linalg.norm(vectors[:entities], axis=1, keepdims=True)
    return vectors


@njit(cache=True, fastmath=True)
def margin_gradient(vectors: np.ndarray, triples: np.ndarray, corrupted: np.ndarray) -> np.ndarray:
    """The gradient of Σ max(0, margin + distance of a triple − distance of its corruption)."""
    gradient = np.zeros_like(vectors)
    true_gap, false_gap = np.empty_like(vectors[0]), np.empty_like(vectors[0])
    for row in range(len(triples)):
        true = _distance(vectors, triples[row], true_gap)
        false = _distance(vectors, corrupted[row], false_gap)
        if MARGIN + true > false:
            _push(gradient, triples[row], true_gap, np.float32(1 / true))
            _push(gradient, corrupted[row], false_gap, np.float32(-1 / false))
    return gradient


@njit(fastmath=True, inline="always")
def _distance(vectors: np.ndarray, triple: np.ndarray, gap: np.ndarray) -> float:
    head, relation, tail = triple[0], triple[1], triple[2]
    total = np.float32(1e-12)
    for i in range(len(gap)):
        gap[i] = vectors[head, i] + vectors[relation, i] - vectors[tail, i]
        total += gap[i] * gap[i]
    return np.sqrt(total)


@njit(fastmath=True, inline="always")
def _push(gradient: np.ndarray, triple: np.ndarray, gap: np.ndarray, scale: np.float32) -> None:
    for place in range(3):
        row, factor = triple[place], -scale if place == 2 else scale
        for i in range(len(gap)):
            gradient[row, i] += factor * gap[i]
