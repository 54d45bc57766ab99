import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.classifiers import tcm2vec_network
from tcm_lib.classifiers.tcm2vec import thinned
from tcm_lib.classifiers.tcm2vec_network import RReLU, activation
from tcm_lib.core.framework import keras
from tcm_lib.embeddings.properties import shipped_properties
from tcm_lib.embeddings.word2vec_format import write_vectors

FORMULAS = pd.DataFrame(
    {"herbs": [["麻黄"], ["人参"], ["黄连", "x"]] * 8, "labels": [["a"], ["b"], ["c"]] * 8}
)
VECTORS = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 100)), ["麻黄", "人参", "黄连"])


@pytest.mark.parametrize(
    ("name", "at_minus_two"),
    [("rrelu", -0.6), ("prelu", -0.2), ("relu", 0), ("elu", 0.1 * (np.exp(-2) - 1))],
)
def test_activations_in_evaluation(name, at_minus_two):
    result = activation(name)(np.array([[[-2, 3]]], np.float32))
    np.testing.assert_allclose(result, [[[at_minus_two, 3]]], atol=1e-6)


def test_rrelu_draws_its_slopes_in_training():
    slopes = -np.asarray(RReLU()(-np.ones((1, 1, 2000), np.float32), training=True))
    assert 0.1 <= slopes.min() < 0.11 and 0.49 < slopes.max() <= 0.5


def test_convnet_by_hand():
    x, mask = keras.Input((None, 1)), keras.Input((None, 1))
    network = keras.Model((x, mask), tcm2vec_network.convnet(x, mask, units=1))
    network.set_weights([np.ones_like(w) * (w.ndim > 1) for w in network.get_weights()])
    herbs = np.array([[[1], [2], [4], [-8], [0]]], np.float32)
    # The largest sums over 2, 3 and 4 places, with zeros past the ends.
    assert np.asarray(network((herbs, (herbs != 0).astype("f")))).tolist() == [[6, 7, 7]]


def test_reverse_keeps_padding_on_the_right():
    x, mask = np.array([[[1], [2], [3], [9]]], "f"), np.array([[[1], [1], [1], [0]]], "f")
    assert np.ravel(tcm2vec_network.Reverse()(x, mask)).tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("name", "units", "features", "parameters"),
    [
        ("convnet", 128, 384, (2 + 3 + 4) * 123 * 128 + 384),
        ("recnet", 32, 64, 2 * 4 * (123 + 32 + 1) * 32),
        ("rcnnnet", 32, 187, 2 * 4 * (123 + 32 + 1) * 32),
        ("widedeepnet", 250, 250, (3 * 123 + 1) * 250 + (3 * 250 + 1) * 250),
    ],
)
def test_sizes_are_the_authors(name, units, features, parameters):
    network = tcm2vec_network.build(
        getattr(tcm2vec_network, name),
        units,
        11,
        rows=9,
        width=100,
        properties=23,
        rectifier="relu",
    )
    assert tcm.classifier(name).units == units
    assert network.count_params() == 9 * 123 + parameters + (features + 1) * 11


def test_thinning_keeps_order_and_at_least_one_herb():
    herbs = np.tile([[1, 2, 3, 4], [5, 0, 0, 0]], (500, 1))
    kept = [row[row > 0].tolist() for row in thinned(herbs, 0.5, np.random.default_rng(0))]
    assert all(row and row == sorted(row) for row in kept)
    assert np.mean([len(row) for row in kept[::2]]) == pytest.approx(2.06, abs=0.1)
    np.testing.assert_array_equal(thinned(herbs, 0, np.random.default_rng(0)), herbs)


def test_pretrained_vectors_are_tuned_and_cover_herbs_that_training_lacks(tmp_path):
    write_vectors(
        pd.concat([VECTORS, VECTORS.loc[["人参"]].set_axis(["党参"])]), tmp_path / "v.txt"
    )
    model = tcm.classifier("convnet", vectors=tmp_path / "v.txt").fit(FORMULAS)
    start = pd.DataFrame(model.starting_tables()["relations"], model.herbs.names)
    moved = (model.table("relations") - start).abs().max(axis=1)
    assert moved["人参"] > 0.01 and moved["党参"] < 1e-6
    model.save(tmp_path / "model")
    (tmp_path / "v.txt").unlink()
    assert tcm.load(tmp_path / "model").predict([["党参"]]) == [["b"]]


def test_the_property_table_can_start_from_real_properties():
    model = tcm.classifier("convnet", properties="shipped").fit(FORMULAS)
    start = pd.DataFrame(model.starting_tables()["properties"], model.herbs.names)
    assert np.corrcoef(start.loc["麻黄"], shipped_properties().loc["麻黄"])[0, 1] > 0.999
    assert not start.loc["x"].any()


def test_validation_rows_choose_the_epoch():
    wrong = FORMULAS.assign(labels=[["b"], ["c"], ["a"]] * 8)
    model = tcm.classifier("convnet").fit(FORMULAS, validation=wrong)
    first = tcm.classifier(
        "convnet", recipe={"epochs": int(model.history["accuracy"].argmax()) + 1}
    )
    pd.testing.assert_frame_equal(
        model.predict_proba(wrong), first.fit(FORMULAS).predict_proba(wrong)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vectors": VECTORS.set_axis(list("pqr"))}, "cover none"),
        ({"vectors": VECTORS, "width": 50}, "width=100"),
        ({"vectors": VECTORS * np.nan}, "table of numbers"),
        ({"activation": "tanh"}, "activation"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(tcm.InputError, match=message):
        tcm.classifier("convnet", **settings).fit(FORMULAS)
