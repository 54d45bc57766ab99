import numpy as np
from scipy import linalg, sparse

from tcm_lib.embeddings.deepwalk import deepwalk, random_walks
from tcm_lib.embeddings.transe import margin_gradient, transe

TWO_CLIQUES_AND_A_LONER = sparse.csr_array(
    linalg.block_diag(1 - np.eye(4), 1 - np.eye(4), np.zeros((1, 1)))
)


def test_walks_follow_edges_and_a_loner_stays():
    walks = random_walks(TWO_CLIQUES_AND_A_LONER, np.random.default_rng(0))
    assert walks.shape == (90, 40)
    moving = walks[walks[:, 0] != 8]
    assert TWO_CLIQUES_AND_A_LONER.toarray()[moving[:, :-1], moving[:, 1:]].all()
    assert (walks[walks[:, 0] == 8] == 8).all()


def test_deepwalk_puts_a_clique_together():
    vectors = deepwalk(TWO_CLIQUES_AND_A_LONER, 16, seed=0)
    distances = np.linalg.norm(vectors[:4, None] - vectors, axis=2)
    assert distances[:, :4].max() < distances[:, 4:].min()


def test_margin_gradient_by_hand():
    vectors = np.float32([[0, 0], [0, 4], [3, 1], [30, 0], [3, 0]])  # the last is the relation
    true, near, far = [0, 4, 1], [0, 4, 2], [0, 4, 3]
    # The true gap is (3, −4), of length 5, and the near one (0, −1). The far one clears the margin.
    gradient = margin_gradient(vectors, np.array([true, true]), np.array([near, far]))
    expected = [[0.6, 0.2], [-0.6, 0.8], [0, -1], [0, 0], [0.6, 0.2]]
    np.testing.assert_allclose(gradient, expected, atol=1e-6)


def test_transe_lands_each_head_nearest_its_own_tail():
    triples = np.array([[head, 10, 8 + head % 2] for head in range(8)])
    vectors = transe(triples, entities=10, epochs=200, seed=0)
    np.testing.assert_allclose(np.linalg.norm(vectors[:10], axis=1), 1, atol=1e-5)
    distances = np.linalg.norm(vectors[:8, None] + vectors[10] - vectors[8:10], axis=2)
    assert distances.argmin(axis=1).tolist() == [0, 1] * 4
