"""Small dropout networks, which share what they learn between symptoms and between herbs.

They are plain NumPy, so that the default model starts, trains and loads without a framework.
"""

import numpy as np
from scipy import sparse

from tcm_lib.core.batches import spread_heavy_rows
from tcm_lib.core.model import State
from tcm_lib.core.regression import logit, sigmoid
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.blend.member_inputs import Examples, Inputs

WIDTH = 256
DROPOUT, INPUT_DROPOUT = 0.4, 0.15
LEARNING_RATE = 0.01
PENALTY = 2.5  # on the squared weights, against the summed loss: more cases, less shrinkage
EPOCHS, FEWEST_STEPS, MOST_ROWS = 11, 100, 1_000_000
NARRATIVE_WEIGHT = 1.5
CHUNK = 32  # batches prepared at once


def fit(
    examples: Examples,
    spellings: sparse.csr_array,
    rates: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> State:
    """`count` networks side by side as one wide one, whose logits are their mean."""
    trained = [_train(examples, spellings, rates, rng) for _ in range(count)]
    first, hidden_bias, second, bias = zip(*trained, strict=True)
    by_symptom, by_gram = np.split(np.hstack(first), [spellings.shape[1]])
    return {
        "weights": spellings @ by_symptom,
        "gram_weights": NARRATIVE_WEIGHT * by_gram,
        "hidden_bias": np.concatenate(hidden_bias),
        "output": np.vstack(second) / count,
        "bias": np.mean(bias, axis=0),
    }


def predict(state: State, inputs: Inputs) -> np.ndarray:
    hidden = unit_rows(inputs.symptoms) @ state["weights"] + state["hidden_bias"]
    if inputs.grams.nnz:
        hidden += inputs.grams @ state["gram_weights"]
    return sigmoid(np.maximum(hidden, 0, out=hidden) @ state["output"] + state["bias"])


def gradients(
    layers: list[np.ndarray],
    inputs: sparse.csr_array,
    targets: np.ndarray,
    weights: np.ndarray,
    kept: np.ndarray,
) -> list[np.ndarray]:
    """Of the weighted cross-entropy, with the hidden units scaled by `kept`."""
    first, hidden_bias, second, bias = layers
    sums = inputs @ first + hidden_bias
    slopes = kept * (sums > 0)
    hidden = sums * slopes
    errors = (sigmoid(hidden @ second + bias) - targets) * weights[:, None]
    back = errors @ second.T * slopes
    return [inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]


def _train(
    examples: Examples, spellings: sparse.csr_array, rates: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    inputs, targets, counts = examples
    rows, each = spread_heavy_rows(counts)
    batch = min(len(rows), int(np.clip(len(rows) // 40, 128, 1024)))
    steps = max(FEWEST_STEPS, min(EPOCHS * len(rows), MOST_ROWS) // batch)
    weights = (each * len(rows) / counts.sum() / batch).astype(np.float32)
    order = np.concatenate([rng.permutation(rows) for _ in range(1 + steps * batch // len(rows))])
    width = spellings.shape[1] + inputs.grams.shape[1]
    layers = [
        0.1 * rng.standard_normal((width, WIDTH), np.float32),
        np.zeros(WIDTH, np.float32),
        np.zeros((WIDTH, len(rates)), np.float32),
        logit(rates.clip(1e-6, 0.999)),
    ]
    adam = _Adam(layers, steps, PENALTY / float(counts.sum()))
    for start in range(0, steps * batch, CHUNK * batch):
        chunk = order[start : min(start + CHUNK * batch, steps * batch)]
        features, truths = _thinned(inputs.rows(chunk), spellings, rng), targets[chunk]
        for first in range(0, len(chunk), batch):
            part = slice(first, first + batch)
            kept = (rng.random((batch, WIDTH), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
            truth = truths[part].toarray()
            adam.step(gradients(layers, features[part], truth, weights[chunk[part]], kept))
    return layers


def _thinned(
    inputs: Inputs, spellings: sparse.csr_array, rng: np.random.Generator
) -> sparse.csr_array:
    """Features with some symptoms and n-grams hidden, as if the record were less complete."""
    for matrix in inputs:
        matrix.data *= rng.random(matrix.nnz) > INPUT_DROPOUT
    parts = [unit_rows(inputs.symptoms) @ spellings, NARRATIVE_WEIGHT * unit_rows(inputs.grams)]
    return sparse.hstack(parts, format="csr")


class _Adam:
    """Updates the layers in place. The rate falls to zero over the second half of the steps."""

    def __init__(self, layers: list[np.ndarray], steps: int, penalty: float) -> None:
        self.layers, self.steps, self.penalty, self.done = layers, steps, penalty, 0
        self.moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]

    def step(self, slopes: list[np.ndarray]) -> None:
        rate = LEARNING_RATE * min(1, 2 * (1 - self.done / self.steps))
        self.done += 1
        rate *= (1 - 0.99**self.done) ** 0.5 / (1 - 0.9**self.done)
        for layer, slope, (mean, square) in zip(self.layers, slopes, self.moments, strict=True):
            if layer.ndim == 2:
                slope += self.penalty * layer
            # Both moments are kept as sums, 10 and 100 times the means, which cancels in the ratio.
            mean *= 0.9
            mean += slope
            square *= 0.99
            square += np.square(slope, out=slope)
            np.sqrt(square, out=slope)
            slope += 1e-5
            layer -= np.multiply(np.divide(mean, slope, out=slope), rate, out=slope)
