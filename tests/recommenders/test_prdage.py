import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tcm_lib as tcm
from tcm_lib.core.batches import merge_rows
from tcm_lib.core.training_loop import Network
from tcm_lib.recommenders import prdage_network

CASES = pd.DataFrame(
    [([f"s{n % 4}", f"t{n % 7}"], [f"h{n % 4}", f"x{n % 11}"]) for n in range(140)],
    columns=["symptoms", "herbs"],
)


def small(**settings):
    return tcm.recommender("prdage", encoder="ngrams", width=32, **settings)


def test_the_predictor_has_the_papers_size():
    assert Network(prdage_network.build, symptoms=427, herbs=429).parameter_count == 942_765


def test_pooling_ignores_padding():
    states = np.array([[[1], [3], [9]], [[2], [9], [9]]], np.float32)
    mask = np.array([[[1], [1], [0]], [[1], [0], [0]]], np.float32)
    assert np.ravel(prdage_network.LastStep()(states, mask)).tolist() == [3, 2]
    for predictor in prdage_network.PREDICTORS.values():
        network = prdage_network.build(symptoms=9, herbs=3, width=4, network=predictor)
        padded = network(np.array([[5, 6, 0, 0]]))
        np.testing.assert_allclose(padded, network(np.array([[5, 6]])), atol=1e-6)


def test_softmax_with_binary_cross_entropy_by_hand():
    loss = prdage_network.softmax_binary_cross_entropy(np.ones((1, 2)), np.log([[3.0, 1.0]]))
    assert float(loss[0]) == pytest.approx(-np.log(3 / 4 * 1 / 4) / 2)


def test_merging_averages_the_targets_of_equal_inputs():
    merged = merge_rows([("a",), ("b",), ("a",)], sparse.csr_array([[1, 0], [0, 1], [1, 1]]))
    assert (merged.rows.tolist(), merged.counts.tolist()) == ([0, 1], [2, 1])
    assert merged.targets.toarray().tolist() == [[1, 0.5], [0, 1]]


@pytest.mark.parametrize(
    "ablation",
    [
        {"embeddings": False, "anchor": 0},
        {"graphs": False, "pooling": "mean"},
        {"properties": "none", "output": "softmax", "reading": "algorithm"},
    ],
)
def test_each_ablation_learns(ablation):
    model = small(recipe={"learning_rate": 0.01, "epochs": 15, "patience": 0}, **ablation)
    assert model.fit(CASES).rank([["s0", "t1"], ["t1", "s3"]], k=1) == [["h0"], ["h3"]]


def test_the_papers_recipe_is_a_setting_of_the_same_loop():
    recipe = small(recipe="paper").recipe
    assert (recipe.batch_size, recipe.learning_rate, recipe.beta_2) == (8, 1e-4, 0.99)
    history = small(recipe=recipe.changed(epochs=3)).fit(CASES).history
    assert history["loss"].is_monotonic_decreasing and len(history) == 3
    with pytest.raises(tcm.InputError, match="paper and fast"):
        small(recipe="papre")


def test_the_refit_on_all_rows_runs_for_the_best_number_of_epochs():
    stopped = small().fit(CASES)
    epochs = int(stopped.history["NDCG@20"].argmax()) + 1
    fixed = small(recipe={"epochs": epochs, "patience": 0}).fit(CASES)
    pd.testing.assert_frame_equal(stopped.scores(CASES), fixed.scores(CASES))
