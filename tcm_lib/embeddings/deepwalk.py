"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): skip-gram on random walks."""

import numpy as np
from numba import njit
from scipy import sparse

WALKS, LENGTH, WINDOW, NEGATIVES = 10, 40, 5, 5
LEARNING_RATE = 0.025  # falls linearly to zero over one pass, as in word2vec
NOISE_TABLE = 100_003


def deepwalk(links: sparse.csr_array, width: int, seed: int) -> np.ndarray:
    """A vector per node of an undirected graph."""
    rng = np.random.default_rng(seed)
    walks = random_walks(links, rng)
    frequency = np.bincount(walks.ravel()) ** 0.75
    noise = rng.choice(len(frequency), NOISE_TABLE, p=frequency / frequency.sum())
    vectors = ((rng.random((len(frequency), width)) - 0.5) / width).astype(np.float32)
    reaches = rng.integers(1, WINDOW + 1, walks.shape)
    _skip_gram(walks, reaches, noise, vectors, np.zeros_like(vectors))
    return vectors


def random_walks(links: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """`WALKS` rows from each node, shuffled. A node without neighbours stays where it is."""
    alone = np.diff(links.indptr) == 0
    links = (links + sparse.diags_array(alone.astype(np.float32))).tocsr()
    steps = [rng.permutation(np.repeat(np.arange(len(alone)), WALKS))]
    for _ in range(LENGTH - 1):
        here = steps[-1]
        steps.append(links.indices[rng.integers(links.indptr[here], links.indptr[here + 1])])
    return np.stack(steps, axis=1)


@njit(cache=True, fastmath=True)
def _skip_gram(
    walks: np.ndarray,
    reaches: np.ndarray,
    noise: np.ndarray,
    vectors: np.ndarray,
    outputs: np.ndarray,
) -> None:
    change, drawn = np.empty_like(vectors[0]), 0
    for row in range(len(walks)):
        rate = LEARNING_RATE * (1 - row / len(walks))
        for centre in range(LENGTH):
            reach = reaches[row, centre]
            for near in range(max(0, centre - reach), min(LENGTH, centre + reach + 1)):
                if near == centre:
                    continue
                vector = vectors[walks[row, near]]
                change[:] = 0
                for sample in range(NEGATIVES + 1):
                    drawn += sample > 0
                    output = outputs[noise[drawn % NOISE_TABLE] if sample else walks[row, centre]]
                    logit = np.float32(0)
                    for i in range(len(vector)):
                        logit += vector[i] * output[i]
                    step = np.float32(rate * ((sample == 0) - 1 / (1 + np.exp(-logit))))
                    for i in range(len(vector)):
                        change[i] += step * output[i]
                        output[i] += step * vector[i]
                for i in range(len(vector)):
                    vector[i] += change[i]
