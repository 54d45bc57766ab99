import random

import numpy as np
import pytest

import tcm_lib as tcm
from tcm_lib.core.batches import by_length, trimmed
from tcm_lib.core.framework import keras
from tcm_lib.core.settings import Recipe
from tcm_lib.core.training_loop import shared_network, sigmoid_cross_entropy, softmax_cross_entropy

X = np.array([[1, 0], [0, 1], [1, 1]], np.float32)
BATCH = (X, X[:, ::-1].copy(), np.array([1, 2, 0], np.float32))


def build(dropout=0.0):
    inputs = keras.Input((2,))
    return keras.Model(inputs, keras.layers.Dense(2)(keras.layers.Dropout(dropout)(inputs)))


def trained(seed=0, validate=None, dropout=0.0, **recipe):
    network = shared_network(build, dropout=dropout)
    network.reset(seed)
    recipe = Recipe(**{"learning_rate": 0.1} | recipe)
    history = network.train(lambda _: [BATCH], sigmoid_cross_entropy, recipe, seed, validate)
    return network.weights[0], history


def test_losses_by_hand():
    targets, logits = np.array([[1.0, 0.0]]), np.log([[3.0, 1.0]])
    assert float(sigmoid_cross_entropy(targets, logits)[0]) == pytest.approx(-np.log(3 / 8) / 2)
    assert float(softmax_cross_entropy(targets, logits)[0]) == pytest.approx(-np.log(3 / 4))


def test_the_loop_takes_the_same_steps_as_plain_keras():
    network = shared_network(build, dropout=0.0)
    network.reset(0)
    plain = build()
    plain.set_weights(network.weights)
    plain.compile(keras.optimizers.Adam(0.1, beta_2=0.99), sigmoid_cross_entropy)
    # Older releases of Keras return a running mean unless it is reset.
    losses = [plain.reset_metrics() or float(plain.train_on_batch(*BATCH)) for _ in range(5)]
    weights, history = trained(epochs=5, beta_2=0.99)
    np.testing.assert_allclose(weights, plain.get_weights()[0], atol=1e-5)
    assert [epoch["loss"] for epoch in history] == pytest.approx(losses, abs=1e-5)


def test_early_stopping_keeps_the_best_epoch():
    scores = iter([0.1, 0.5, 0.4, 0.5, 0.9])
    weights, history = trained(validate=lambda: {"score": next(scores)}, patience=2)
    assert len(history) == 4
    np.testing.assert_array_equal(weights, trained(epochs=2)[0])


def test_averaging_weighs_later_epochs_more():
    first, second = trained(epochs=1)[0], trained(epochs=2)[0]
    averaged = trained(epochs=2, averaging=0.5)[0]
    np.testing.assert_allclose(averaged, (first + 2 * second) / 3, atol=1e-6)


def test_a_shared_network_forgets_earlier_fits_and_spares_global_randomness():
    state = random.getstate()
    first, other, again = (trained(seed, epochs=3, dropout=0.5)[0] for seed in (0, 1, 0))
    assert (first == again).all() and (first != other).all()
    assert random.getstate() == state


def test_divergence_is_an_error():
    with pytest.raises(tcm.InputError, match="diverged"):
        trained(learning_rate=3e38, epochs=5)


def test_batches_by_length_hold_each_row_once_and_little_padding():
    lengths = np.random.default_rng(0).integers(1, 20, 1000)
    batches = by_length(lengths, 16, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(len(batch) * lengths[batch].max() for batch in batches) < 1.15 * lengths.sum()
    assert trimmed(np.array([[3, 0, 0], [1, 2, 0]])).tolist() == [[3, 0], [1, 2]]
