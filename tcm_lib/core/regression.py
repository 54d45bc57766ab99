"""Ridge, kernel ridge and logistic regression, and the least squares that weighs a blend."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from two lists of rows to their block
MAX_CENTRES, MIN_CENTRES = 4500, 1500
WORK = 1e12  # rows × centres², which a larger table keeps to by taking fewer centres
BLOCK = 1024  # rows compared with the centres at once
JITTER = 1e-2  # keeps the centres' kernel invertible in single precision
NEWTON_STEPS = 50
PRIOR_STRENGTH = 3.0


def ridge(gram: np.ndarray, moments: np.ndarray, penalty: np.ndarray | float) -> np.ndarray:
    """The weights W with (gram + penalty × I) W = moments."""
    from scipy import linalg  # a saved model answers sooner without it

    gram = gram.copy(order="F")
    gram[np.diag_indices_from(gram)] += penalty
    return linalg.cho_solve(linalg.cho_factor(gram, overwrite_a=True), moments, check_finite=False)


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

    rows = np.arange(len(counts))
    if len(rows) <= MAX_CENTRES:
        gram, right = kernel(rows, rows).T, targets(rows)
        return rows, [ridge(gram, right, penalty / counts) for penalty in penalties]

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
    weights = (linalg.solve_triangular(root, ridge(gram, moments, p)) for p in penalties)
    return centres, [each.astype(np.float32) for each in weights]


def remembered(kernel: Kernel, rows: int) -> Kernel:
    """The same kernel, worked out only once if all of it fits in memory."""
    if rows > MAX_CENTRES:
        return kernel
    gram = kernel(np.arange(rows), np.arange(rows))
    return lambda left, right: gram[left].take(right, axis=1)


def shares(trials: list[tuple[np.ndarray, np.ndarray]], prior: np.ndarray) -> np.ndarray:
    """Non-negative least squares from (..., members) to (...), drawn weakly to `prior`."""
    from scipy.optimize import nnls

    gram, moments = PRIOR_STRENGTH * np.eye(len(prior)), PRIOR_STRENGTH * prior
    for members, targets in trials:
        flat = members.reshape(-1, len(prior)).astype(float)
        gram, moments = gram + flat.T @ flat, moments + targets.ravel() @ flat
    root = np.linalg.cholesky(gram)
    return nnls(root.T, np.linalg.solve(root, moments))[0]


# On a block of float32 scores, SciPy's `logit` and `expit` take several times as long as these.
def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities / (1 - probabilities))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-60, 60)))


def logistic_weights(
    features: np.ndarray, targets: np.ndarray, prior: np.ndarray, exclusive: bool = False
) -> np.ndarray:
    """Weights that turn (..., features) into calibrated logits, drawn weakly to `prior`.

    The logits are for a sigmoid or, if the labels are `exclusive`, a softmax over the second axis.
    """

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights.astype(features.dtype)
        totals = np.logaddexp.reduce(logits, axis=1) if exclusive else np.logaddexp(0, logits)
        fit = totals.sum(dtype=float) - (logits * targets).sum(dtype=float)
        return fit + ((weights - prior) ** 2).sum() / 2

    weights, best = prior.astype(float), loss(prior)
    flat = features.reshape(-1, len(prior))
    for _ in range(NEWTON_STEPS):
        chances = link(features @ weights.astype(features.dtype), exclusive)
        gradient = (chances - targets).ravel() @ flat + weights - prior
        spread = chances if exclusive else chances * (1 - chances)
        curvature = (flat.T * spread.ravel()) @ flat + np.eye(len(prior))
        if exclusive:
            means = np.einsum("rl,rlf->rf", chances, features)
            curvature -= means.T @ means
        step = np.linalg.solve(curvature, gradient)
        while np.abs(step).max() > 1e-3 and (reached := loss(weights - step)) > best:
            step /= 2
        if np.abs(step).max() <= 1e-3:
            break
        weights, best = weights - step, reached
    return weights.astype(np.float32)


def link(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Probabilities from logits."""
    if exclusive:
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    return sigmoid(logits)
