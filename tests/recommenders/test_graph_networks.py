"""SMGCN's and KDHR's layers against values worked by hand, and their batches."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tcm_lib as tcm
from tcm_lib.core.framework import keras
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.recommenders import kdhr_network as kdhr
from tcm_lib.recommenders import smgcn_network as smgcn
from tcm_lib.recommenders.set_based import SetBatches

f32 = np.float32
LINKS = f32([[1, 1], [0, 0]])  # the first node has two neighbours, the second none
CASES = pd.DataFrame(
    {
        "symptoms": [["a", "b"], ["b", "a"], ["a", "b"], ["c"]],
        "herbs": [["X", "Y"], ["X"], ["X"], ["X", "Z"]],
    }
)


def linear(kernel, bias):
    layer = kdhr.Linear(1, 1)
    layer.set_weights([f32([[kernel]]), f32([bias])])
    return layer


def test_smgcn_averages_a_node_with_its_neighbours():
    assert_allclose(smgcn.neighbourhood(LINKS, f32([[1], [5]]), f32([[2], [6]])), [[3], [5]])


def test_smgcn_convolution():
    layer = smgcn.BipartiteConvolution(1, 1)
    layer.set_weights([f32([[0.5]]), f32([[0.1], [-1]]), f32([0.2])])
    # tanh(0.1 × 3 − tanh(0.5 × 2) + 0.2) = tanh(−0.26159)
    assert_allclose(layer(f32([[3]]), f32([[2]])), [[-0.25579]], atol=1e-5)


def test_smgcn_penalises_only_the_marked_vectors():
    layer = smgcn.NormPenalty(0.1)
    layer(f32([[3, 4], [9, 9]]), f32([1, 0]))
    assert_allclose(layer.losses, [2.5], rtol=1e-6)


def test_smgcn_weights_each_herb_by_its_rarity():
    model = tcm.recommender("smgcn", recipe={"epochs": 1, "patience": 0}).fit(CASES)
    batches, loss = model._prepare(CASES)
    ((inputs, targets, _),) = batches(np.random.default_rng(0))
    halves = 0.5 * inputs[2]
    # X is in four cases, and Y and Z in one: the weights are 1, 4 and 4.
    expected = [1 / 4 + 4 * (1 / 3 - 1 / 2) ** 2 + 4 / 4, 1 / 4 + 4 / 4 + 4 / 4]
    assert_allclose(loss(targets, halves), expected, rtol=1e-5)


def test_kdhr_messages_carry_the_bias_inside_the_mean_or_sum():
    vectors, layer = f32([[1], [3]]), linear(0.1, 0.2)
    assert_allclose(kdhr.mean_messages(layer, LINKS, vectors), np.tanh([[0.4], [0]]), atol=1e-6)
    assert_allclose(kdhr.summed_messages(layer, LINKS, vectors), np.tanh([[0.8], [0]]), atol=1e-6)


def test_kdhr_normalises_merged_rows_as_it_would_their_copies():
    layer, vectors, counts = kdhr.Normalisation(1), f32([[0], [5]]), f32([[4], [1]])
    # 0, 0, 0, 0 and 5 have mean 1 and variance 4.
    assert_allclose(layer(vectors, counts, training=True), [[-0.5], [2]], atol=1e-4)
    assert_allclose(layer(vectors, counts), (vectors - 0.1) / np.sqrt(1.3), atol=1e-4)
    assert_allclose(layer(vectors), [[-1], [1]], atol=1e-4)


def test_kdhr_decays_every_weight():
    model = kdhr.build(2, 2, attributes=1, weight_decay=0.2)
    squares = sum(np.square(weight.numpy()).sum() for weight in model.trainable_weights)
    assert_allclose(keras.ops.sum(keras.ops.stack(model.losses)), 0.1 * squares, rtol=1e-4)


def test_the_networks_have_the_published_shapes():
    def size(model):
        return sum(np.prod(weight.shape) for weight in model.trainable_weights)

    table, head = (360 + 753) * 64, 256 * 257
    tower = 64 * 64 + 129 * 128 + 128 * 128 + 257 * 256 + 64 * 256
    assert size(smgcn.build(360, 753, 0.0)) == table + 2 * tower + head
    tower = 2 * 65 * 64 + 65 * 256 + 2 * 256
    pairs = 65 * 256 + 92 * 256
    assert size(kdhr.build(360, 753, 27, 0.0)) == table + 2 * tower + pairs + head + 2 * 256


def test_a_merged_batch_has_the_gradient_of_the_plain_one():
    herbs = Vocabulary("XYZ")
    ((rows, targets, weights),) = SetBatches(CASES, herbs, 4).epoch(np.random.default_rng(0))
    assert rows.tolist() == [0, 1]
    plain = herbs.matrix(CASES["herbs"]).toarray().mean(axis=0)
    assert_allclose((weights[:, None] * targets).mean(axis=0), plain, rtol=1e-6)


@pytest.mark.parametrize("name", ["smgcn", "kdhr"])
def test_too_many_nodes_are_refused_at_once(name):
    cases = pd.DataFrame({"symptoms": [list(range(10_001))], "herbs": [["X"]]})
    with pytest.raises(tcm.InputError, match="at most 10,000"):
        tcm.recommender(name).fit(cases)
