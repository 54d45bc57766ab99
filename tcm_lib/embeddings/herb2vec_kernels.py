"""The compiled loops of CBOW and FMh2v. CBOW is the case with no latent columns.

A herb, or a pair of herbs, is in the context of one unbroken run of places, less its own. So its
term is added where the run starts and taken away where it ends, and a running sum gives every
place's context at once. Gradients come back through the same runs. Each pair is thus visited once
a formula, not once for every place that sees it.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
# A called function would round one way when just compiled, and another when loaded from disk.
inlined = njit(cache=True, fastmath=True, error_model="numpy", inline="always")
ZERO, ONE = np.float32(0), np.float32(1)


@inlined
def _run(i: int, j: int, window: int, count: int) -> tuple[int, int, np.float32]:
    """The places whose window holds both i and j ≥ i, and 1 if i and j are among them."""
    return max(j - window, 0), min(i + window + 1, count), ONE if j - i <= window else ZERO


@inlined
def _dot(first: np.ndarray, i: int, second: np.ndarray, j: int) -> np.float32:
    total = ZERO
    for d in range(first.shape[1]):
        total += first[i, d] * second[j, d]
    return total


@inlined
def contexts(e: np.ndarray, v: np.ndarray, window: int) -> np.ndarray:
    """Each place's context vector h, from one formula's vectors e and latent vectors v."""
    count, width = e.shape
    steps, h = np.zeros((count + 1, width), e.dtype), np.zeros_like(e)
    term = np.empty(width, e.dtype)
    for i in range(count):
        for j in range(i, min(i + 2 * window + 1, count) if v.shape[1] else i + 1):
            start, end, own = _run(i, j, window, count)
            if i == j:
                for d in range(width):
                    term[d] = e[i, d]
            else:
                affinity = _dot(v, i, v, j)
                for d in range(width):
                    term[d] = affinity * e[i, d] * e[j, d]
                _add(h, j, -own, term)
            _add(h, i, -own, term)
            _add(steps, start, ONE, term)
            if end < count:
                _add(steps, end, -ONE, term)
    term[:] = 0
    for i in range(count):
        for d in range(width):
            term[d] += steps[i, d]
            h[i, d] += term[d]
    return h


@inlined
def _add(table: np.ndarray, row: int, times: np.float32, term: np.ndarray) -> None:
    for d in range(len(term)):
        table[row, d] += times * term[d]


@inlined
def gradients(e: np.ndarray, v: np.ndarray, window: int, g: np.ndarray) -> tuple:
    """The gradients of e and v, given the gradient g of `contexts`."""
    count, width = e.shape
    sums, of_e, of_v = np.zeros((count + 1, width), e.dtype), np.empty_like(e), np.zeros_like(v)
    for i in range(count):
        for d in range(width):
            sums[i + 1, d] = sums[i, d] + g[i, d]
    for i in range(count):
        start, end, _ = _run(i, i, window, count)
        for d in range(width):
            of_e[i, d] = sums[end, d] - sums[start, d] - g[i, d]
    of_term = np.empty(width, e.dtype)
    for i in range(count if v.shape[1] else 0):
        for j in range(i + 1, min(i + 2 * window + 1, count)):
            start, end, own = _run(i, j, window, count)
            affinity, of_affinity = _dot(v, i, v, j), ZERO
            for d in range(width):
                of_term[d] = sums[end, d] - sums[start, d] - own * (g[i, d] + g[j, d])
                of_affinity += of_term[d] * e[i, d] * e[j, d]
            for one, other in ((i, j), (j, i)):
                for d in range(width):
                    of_e[one, d] += affinity * of_term[d] * e[other, d]
                for d in range(v.shape[1]):
                    of_v[one, d] += of_affinity * v[other, d]
    return of_e, of_v


@inlined
def _rows(table: np.ndarray, herbs: np.ndarray) -> np.ndarray:
    rows = np.empty((len(herbs), table.shape[1]), table.dtype)
    for i, herb in enumerate(herbs):
        for d in range(table.shape[1]):
            rows[i, d] = table[herb, d]
    return rows


@inlined
def _descend(
    table: np.ndarray, squares: np.ndarray, herbs: np.ndarray, slope: np.ndarray, rate: np.float32
) -> None:
    """AdaGrad with one sum of squares per herb, so that rare herbs take larger steps."""
    for i, herb in enumerate(herbs):
        squares[herb] += _dot(slope, i, slope, i)
        step = rate / np.sqrt(squares[herb])
        for d in range(table.shape[1]):
            table[herb, d] -= step * slope[i, d]


@compiled
def run_epoch(
    formulas: np.ndarray,
    lengths: np.ndarray,
    negatives: np.ndarray,
    window: int,
    rate: np.float32,
    vectors: np.ndarray,
    latent: np.ndarray,
    outputs: np.ndarray,
    squares: np.ndarray,
) -> float:
    """One update per formula, in place. Returns the mean loss per herb.

    A formula's own herbs are never its negatives: that would push partners' vectors apart.
    """
    loss, token, last_seen = 0.0, 0, np.full(len(vectors), -1)
    for row in range(len(formulas)):
        herbs = formulas[row, : lengths[row]]
        for herb in herbs:
            last_seen[herb] = row
        e, v = _rows(vectors, herbs), _rows(latent, herbs)
        h, g = contexts(e, v, window), np.zeros_like(e)
        for i, target in enumerate(herbs):
            size, likelihood = _dot(h, i, h, i), 1.0
            for k in range(-1, negatives.shape[1]):
                herb, label = (target, ONE) if k < 0 else (negatives[token, k], ZERO)
                if k >= 0 and last_seen[herb] == row:
                    continue
                error = (
                    ONE / (ONE + np.exp(min(-_dot(outputs, herb, h, i), np.float32(30)))) - label
                )
                likelihood *= 1 - abs(error)
                squares[2, herb] += error * error * size
                step = error * rate / np.sqrt(squares[2, herb])
                for d in range(h.shape[1]):
                    g[i, d] += error * outputs[herb, d]
                    outputs[herb, d] -= step * h[i, d]
            loss -= np.log(likelihood + 1e-30)
            token += 1
        of_e, of_v = gradients(e, v, window, g)
        _descend(vectors, squares[0], herbs, of_e, rate)
        _descend(latent, squares[1], herbs, of_v, rate)
    return loss / token
