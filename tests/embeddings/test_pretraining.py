from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tcm_lib as tcm
from tcm_lib.embeddings.bert import BERT, mask
from tcm_lib.embeddings.herb2vec import CBOW, FMh2v
from tcm_lib.embeddings.herb2vec_kernels import contexts, gradients
from tcm_lib.embeddings.herb2vec_network import negative_sampling_loss
from tcm_lib.embeddings.word2vec_format import read_vectors, write_vectors
from tcm_lib.study.experiments.hidden_herbs import Frequency, hidden_ranks

FAMILIES = [[f"{family}{number}" for number in range(5)] for family in "abcd"]
MODELS = {
    "CBOW": CBOW(),
    "FMh2v": FMh2v(),
    "FMh2v in a window": FMh2v(window=1),
    "FMh2v in Keras": FMh2v(width=16, network=tcm.networks.fmh2v_context),
    "BERT": BERT(layers=1, recipe={"learning_rate": 3e-3}),
}


def toy_formulas(count, seed=0):
    rng = np.random.default_rng(seed)
    rows = [rng.permutation(FAMILIES[i % 4])[: rng.integers(2, 5)].tolist() for i in range(count)]
    return pd.DataFrame({"herbs": rows})


def double_loop(e, v, window):
    h = np.zeros(e.shape)
    for target in range(len(e)):
        context = [i for i in range(len(e)) if 0 < abs(i - target) <= window]
        for i in context:
            h[target] += e[i]
        for i, j in combinations(context, 2):
            h[target] += (v[i] @ v[j]) * e[i] * e[j]
    return h


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 12), st.sampled_from([1, 2, 3, 500]), st.sampled_from([0, 3]))
def test_contexts_and_gradients_match_a_plain_double_loop(count, window, latent):
    rng = np.random.default_rng(count)
    e, g, v = (rng.normal(size=(count, width)).astype(np.float32) for width in (4, 4, latent))
    np.testing.assert_allclose(contexts(e, v, window), double_loop(e, v, window), atol=1e-4)
    de, dv = (1e-5 * rng.normal(size=table.shape) for table in (e, v))
    change = double_loop(e + de, v + dv, window) - double_loop(e - de, v - dv, window)
    of_e, of_v = gradients(e, v, window, g)
    expected = (of_e * de).sum() + (of_v * dv).sum()
    assert (g * change).sum() / 2 == pytest.approx(expected, rel=1e-3, abs=1e-9)


@pytest.mark.parametrize("window", [2, 500])
def test_the_keras_form_has_the_contexts_and_gradients_of_the_compiled_one(window):
    import tensorflow as tf

    rng = np.random.default_rng(0)
    e, g, v = (rng.normal(size=(7, width)).astype(np.float32) for width in (4, 4, 3))
    visible = FMh2v(window=window)._visible(np.ones((7, 7), np.float32), np.arange(7))[:, :, None]
    with tf.GradientTape() as tape:
        tables = tf.Variable(e), tf.Variable(v)
        h = tcm.networks.fmh2v_context(*(table * visible for table in tables), visible)
    np.testing.assert_allclose(h, contexts(e, v, window), atol=1e-4)
    for ours, compiled in zip(tape.gradient(h, tables, g), gradients(e, v, window, g), strict=True):
        np.testing.assert_allclose(ours, compiled, atol=1e-4)


@pytest.mark.parametrize("fast", [CBOW(), FMh2v(window=2)], ids=["CBOW", "FMh2v"])
def test_the_keras_form_guesses_alike_with_the_same_weights(fast):
    fast.fit(toy_formulas(100))
    context = tcm.networks.fmh2v_context if isinstance(fast, FMh2v) else tcm.networks.cbow_context
    twin = fast.changed(network=context).restore(fast.state)
    parts = twin._network().parts
    for name in ("vectors", "latent")[: 1 + isinstance(fast, FMh2v)]:
        getattr(parts, name).set_weights([np.pad(fast.state[name], [(1, 0), (0, 0)])])
    parts.outputs.set_weights([fast.state["outputs"].T])
    asked = [[*FAMILIES[0][:3], "?"], ["?", FAMILIES[1][0]]]
    np.testing.assert_allclose(twin.guess(asked), fast.guess(asked), atol=1e-4)


def test_the_keras_loss_by_hand():
    loss = negative_sampling_loss(np.float32([[1, -2, 0]]), np.log(np.float32([[3, 1 / 4, 9]])))
    assert float(loss[0]) == pytest.approx(-np.log(3 / 4) - 2 * np.log(4 / 5))


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param].changed().fit(toy_formulas(400))


def test_beats_frequency_on_hidden_herbs(model):
    train, test = toy_formulas(400), toy_formulas(100, seed=1)
    assert (hidden_ranks(model.changed().fit(train), test) <= 4).mean() > 0.95
    assert (hidden_ranks(Frequency().fit(train), test) <= 4).mean() < 0.4


def test_the_exported_vectors_have_learned(model):
    assert sorted(model.nearest("a0", 4).index) == FAMILIES[0][1:]


def test_a_guess_ignores_other_formulas_and_unknown_herbs(model):
    alone = model.guess([["a0", "?"]])
    together = model.guess([["zz", "a0", "?"], [*FAMILIES[1], "?"]])[:1]
    pd.testing.assert_frame_equal(alone, together, atol=1e-4)
    assert alone.loc[0, "a0"] == -np.inf


def test_same_seed_same_vectors(model):
    pd.testing.assert_frame_equal(model.changed().fit(toy_formulas(400)).vectors, model.vectors)


def test_cross_terms_learn_what_a_sum_cannot():
    """The third herb is the exclusive-or of the first two."""
    rows = [[f"a{i}", f"b{j}", f"c{i ^ j}"] for i in (0, 1) for j in (0, 1)]
    formulas, gapped = pd.DataFrame({"herbs": rows * 200}), [[*row[:2], "?"] for row in rows]
    right = [
        (m.fit(formulas).guess(gapped).idxmax(axis=1) == [row[2] for row in rows]).sum()
        for m in (CBOW(), FMh2v())
    ]
    assert right[0] < right[1] == 4


def test_masking_follows_bert():
    formulas = np.tile([[1, 2, 0, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6, 7]], (2000, 1))
    (altered, chosen), targets, _ = mask(formulas, 999, 0.3, np.random.default_rng(0))
    assert np.bincount(chosen // 7).tolist() == [1, 2] * 2000
    np.testing.assert_array_equal(formulas.flat[chosen], targets + 1)
    np.testing.assert_array_equal(np.delete(altered, chosen), np.delete(formulas, chosen))
    assert (altered.flat[chosen] == 1000).mean() == pytest.approx(0.8, abs=0.02)
    assert (altered.flat[chosen] == targets + 1).mean() == pytest.approx(0.1, abs=0.02)


def test_gensim_and_we_read_the_export(tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    vectors = pd.DataFrame(np.array([[0.1, -2], [3e-9, 4]], np.float32), ["麻黄", "dried ginger"])
    write_vectors(vectors, tmp_path / "v.txt")
    pd.testing.assert_frame_equal(read_vectors(tmp_path / "v.txt"), vectors, check_exact=True)
    np.testing.assert_array_equal(keyed.load_word2vec_format(tmp_path / "v.txt").vectors, vectors)


@pytest.mark.parametrize(
    "content", [b"", b"2 1\na 1", b"2 1\na 1\na 2", b"1 1\na nan", b"\xff\xfe"]
)
def test_a_damaged_vectors_file(content, tmp_path):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(tcm.InputError, match="word2vec"):
        read_vectors(tmp_path / "v.txt")


def test_bad_input():
    model = CBOW().fit(toy_formulas(8))
    with pytest.raises(tcm.InputError, match="two or more"):
        model.fit(pd.DataFrame({"herbs": [["a"]]}))
    with pytest.raises(tcm.InputError, match="for the missing one"):
        model.guess([["a0"]])
    with pytest.raises(tcm.InputError, match="not in the pretraining"):
        model.nearest("zz")
