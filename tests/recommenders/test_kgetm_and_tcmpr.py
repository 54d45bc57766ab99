from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special

import tcm_lib as tcm
from tcm_lib.embeddings.properties import PROPERTIES, herb_attributes
from tcm_lib.recommenders import tcmpr_network
from tcm_lib.recommenders.kgetm import knowledge_graph
from tcm_lib.recommenders.term_network import TermNetwork
from tcm_lib.recommenders.topic_sampler import TopicSampler, feature_loss

PAINS = [["头痛", "恶寒"], ["头痛"], ["腹痛"], ["胁痛"], ["31"]]


def sampler(present, symptoms, alpha=0.5, beta=0.5):
    present = sparse.csr_array(np.array(present))
    words = np.eye(present.shape[1], dtype=np.float32)
    return TopicSampler(present, symptoms, words, 2, (alpha, beta), seed=0)


def test_attributes_are_binary_and_zero_without_a_record():
    known, unknown = herb_attributes(["附子", "?"], "shipped")
    assert set(known) == {0, 1}
    assert known[PROPERTIES.index("热")] == 1
    assert not unknown.any()


def test_a_herb_treats_a_symptom_only_beyond_chance():
    shown = sparse.csr_array([[1, 0], [1, 0], [0, 1], [0, 1]])
    # Herb 0 goes with symptom 0. Herb 1 is in every case, and herb 2 in only one.
    prescribed = sparse.csr_array([[1, 1, 0], [1, 1, 0], [0, 1, 1], [0, 1, 0]])
    attributes = np.zeros((3, 23))
    attributes[2, PROPERTIES.index("热")] = 1
    # Symptoms are 0–1, herbs 2–4, properties 5–27 and relations 28–32.
    assert knowledge_graph(shown, prescribed, attributes).tolist() == [[4, 29, 7], [2, 32, 0]]


def test_the_sampler_visits_states_as_often_as_the_exact_posterior_says():
    chain = sampler([[1, 1, 0], [0, 0, 1]], symptoms=1)  # tokens: the symptom, herb 1, herb 2
    chain.features[:] = [[1, 1], [0.9, 0.2], [0.1, 0.8]]

    def joint(topics, switches):
        chance = 3 if topics[0] == topics[1] else 1  # (1 + α) against α, within the first case
        for word, (topic, switch) in enumerate(zip(topics, switches, strict=True)):
            chance *= 0.3 * chain.features[word, topic] if switch else 0.7 * (0.5 if word else 1)
        if topics[1] == topics[2] and not any(switches[1:]):
            chance *= 0.5  # the second herb gets β / (1 + 2β), not β / 2β
        return chance

    states = list(product(product((0, 1), repeat=3), repeat=2))
    exact = np.array([joint(*state) for state in states])
    visits = Counter()
    for _ in range(20_000):
        chain.sweep(0.3)
        visits[tuple(chain.topics), tuple(chain.switches)] += 1
    assert_allclose([visits[state] / 20_000 for state in states], exact / exact.sum(), atol=0.006)


def test_herbs_given_a_symptom_by_hand():
    chain = sampler([[1, 0, 1, 0], [0, 1, 0, 1]], symptoms=2)
    chain.topics[:] = [0, 0, 1, 1]
    # Each topic gives its own words 1.5 / 2, so 3/4 × 3/4 + 1/4 × 1/4.
    assert_allclose(chain.herbs_given_symptom(0), [[5 / 8, 3 / 8], [3 / 8, 5 / 8]], rtol=1e-6)


def test_feature_loss_by_hand():
    loss, gradient = feature_loss(np.array([1.0, 0.0]), np.eye(2), np.array([[3.0], [1.0]]))
    p = special.expit(1)
    assert loss == pytest.approx(0.01 - 3 * np.log(p) - np.log(1 - p))
    assert_allclose(gradient, [4 * p - 3 + 0.02, 3 - 4 * p], atol=1e-6)


def test_terms_link_to_their_characters_and_companions():
    terms = TermNetwork.of(PAINS)

    def neighbours(name):
        return {terms.nodes.names[n] for n in terms.links[[terms.nodes.positions[name]]].indices}

    assert neighbours("头痛") == {"头", "痛", "恶寒"}
    assert neighbours("痛") == {"头痛", "腹痛", "胁痛"}
    assert neighbours("31") == set()


def test_term_mapping_keeps_known_symptoms_and_replaces_the_rest():
    terms = TermNetwork.of(PAINS)
    assert terms.map(["恶寒", "头痛"]) == ["头痛", "恶寒"]  # commonest first
    assert terms.map(["腰痛", "背痛"]) == ["痛"]
    assert terms.map(["头晕", "13"]) == []  # 头 has one edge


def test_tcmpr_scores_a_symptom_it_never_saw():
    cases = pd.DataFrame({"symptoms": PAINS, "herbs": [["X"], ["X"], ["Y"], ["Y"], ["Z"]]})
    model = tcm.recommender("tcmpr", recipe={"epochs": 3, "patience": 0}).fit(cases)
    mapped, character, unmapped = model.scores([["腰痛"], ["痛"], ["头晕"]]).to_numpy()
    assert_allclose(mapped, character, atol=1e-6)
    assert_allclose(unmapped, model.base_rates)


def test_tcmpr_convolves_pairs_of_terms_and_never_reads_the_tenth():
    model = tcmpr_network.build(terms=10, width=1, herb_count=2)
    convolution, pooling = model.layers[1:3]
    convolution.set_weights([np.ones((2, 1, 10)) * [[[1]], [[10]]], np.zeros(10)])
    terms = np.arange(10, dtype=np.float32).reshape(1, 10, 1)
    # Position i holds i + 10 (i + 1), and pooling averages positions 0–1, 2–3, 4–5 and 6–7.
    assert_allclose(pooling(convolution(terms))[0, :, 0], [15.5, 37.5, 59.5, 81.5])


@pytest.mark.parametrize("name", ["kgetm", "smgcn", "kdhr", "tcmpr"])
def test_the_published_recipe_is_a_valid_setting(name):
    model = tcm.recommender(name)
    assert tcm.recommender(name, **model.PUBLISHED) != model
