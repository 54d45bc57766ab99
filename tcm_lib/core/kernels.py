"""Kernel ridge regression, exact on thousands of rows and in bounded memory on millions."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from two lists of rows to their block
MAX_CENTRES, MIN_CENTRES = 4500, 1500
WORK = 1e12  # rows × centres², which a larger table keeps to by taking fewer centres
BLOCK = 1024  # rows compared with the centres at once
JITTER = 1e-2  # keeps the centres' kernel invertible in single precision


def products(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """Every row of `left` times every row of `right`, as a dense block."""
    if left.nnz > 0.05 * left.shape[0] * left.shape[1]:
        left = left.toarray()
    whole = np.empty((left.shape[0], right.shape[0]), np.result_type(left.dtype, right.dtype))
    for start in range(0, right.shape[0], BLOCK):
        whole[:, start : start + BLOCK] = left @ right[start : start + BLOCK].toarray().T
    return whole


def kernel_ridge(
    kernel: Kernel,
    targets: Callable[[np.ndarray], np.ndarray],
    counts: np.ndarray,
    penalties: Sequence[float],
    rng: np.random.Generator,
    trial: bool = False,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows that serve as centres, and the centres' weights under each penalty.

    Row i stands for counts[i] cases. Beyond `MAX_CENTRES` rows, all rows are still fitted, but only
    the commonest are centres (Nyström's method). A `trial`, which only chooses settings or
    weights, takes the fewest.
    """
    from scipy import linalg

    def solve(gram: np.ndarray, diagonal: np.ndarray | float, right: np.ndarray) -> np.ndarray:
        gram = gram.copy(order="F")
        gram[np.diag_indices_from(gram)] += diagonal
        return linalg.cho_solve(
            linalg.cho_factor(gram, overwrite_a=True), right, check_finite=False
        )

    rows = np.arange(len(counts))
    if len(rows) <= MAX_CENTRES:
        gram, right = kernel(rows, rows).T, targets(rows)
        return rows, [solve(gram, penalty / counts, right) for penalty in penalties]

    size = int(
        np.clip(np.sqrt(WORK / len(rows)), MIN_CENTRES, MIN_CENTRES if trial else MAX_CENTRES)
    )
    centres = np.argsort(-counts - rng.random(len(rows)))[:size]
    root = linalg.cholesky(kernel(centres, centres) + JITTER * np.eye(size, dtype=np.float32))
    gram, moments = np.zeros((size, size)), np.zeros((size, targets(rows[:1]).shape[1]))
    for block in np.array_split(rows, 1 + len(rows) // (4 * BLOCK)):
        scale = np.sqrt(counts[block])
        features = linalg.solve_triangular(root, kernel(centres, block) * scale, trans="T")
        gram += features @ features.T
        moments += features @ (targets(block) * scale[:, None])
    weights = (linalg.solve_triangular(root, solve(gram, p, moments)) for p in penalties)
    return centres, [each.astype(np.float32) for each in weights]


def remembered(kernel: Kernel, rows: int) -> Kernel:
    """The same kernel, worked out only once if all of it fits in memory."""
    if rows > MAX_CENTRES:
        return kernel
    gram = kernel(np.arange(rows), np.arange(rows))
    return lambda left, right: gram[left].take(right, axis=1)
