import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tcm_lib as tcm
from tcm_lib.core import regression
from tcm_lib.data.starter import practice_cases
from tcm_lib.recommenders.blend import network_member
from tcm_lib.recommenders.blend.member_inputs import common_grams, spellings
from tcm_lib.recommenders.kernel_ridge import KernelRidge
from tcm_lib.study.experiments.beyond import reliability

TEST = practice_cases(600, seed=1)


def precision(model):
    return tcm.evaluate(model.rank(TEST), TEST)["P@5"]


@pytest.fixture(scope="module")
def model():
    return tcm.recommender(networks=1).fit(practice_cases(800))


def test_reference_by_hand():
    cases = pd.DataFrame({"symptoms": [["a"], ["a"], ["b"]], "herbs": [["x"], ["x"], ["y"]]})
    scores = KernelRidge(penalty=2).fit(cases).scores([["a"], ["a", "b"]])["x"]
    weights = (1 / 3) / (1 + 2 / 2), (-2 / 3) / (1 + 2 / 1)
    kernel = 0.4 * 0.5**0.5 + 0.6 * 0.5**1.5
    assert scores.tolist() == pytest.approx([2 / 3 + weights[0], 2 / 3 + kernel * sum(weights)])


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(5, 4), 4, (4, 3), 3]]
    inputs, targets = sparse.csr_array(rng.random((6, 5))), rng.random((6, 3))
    weights, kept = rng.random(6), 2.0 * rng.integers(2, size=(6, 4))

    def loss():
        logits = (np.maximum(inputs @ layers[0] + layers[1], 0) * kept) @ layers[2] + layers[3]
        return weights @ (np.logaddexp(0, logits) - logits * targets).sum(axis=1)

    slopes = network_member.gradients(layers, inputs, targets, weights, kept)
    for layer, slope in zip(layers, slopes, strict=True):
        before, step = loss(), 1e-7 * rng.normal(size=layer.shape)
        layer += step
        assert loss() - before == pytest.approx((slope * step).sum(), rel=1e-3)


def test_symptoms_share_characters_and_codes_do_not():
    rows = spellings(["头痛", "腹痛", "S1", "S11"], 0.5).toarray()
    np.testing.assert_allclose(rows, np.c_[np.eye(4), [0.5, 0.5, 0, 0]])


def test_learns_from_100_cases_and_more_from_800(model):
    few = practice_cases(100)
    small = precision(tcm.recommender(networks=1).fit(few))
    assert 1.5 * precision(tcm.recommender("popularity").fit(few)) < small < precision(model)
    assert precision(model) > precision(KernelRidge().fit(practice_cases(800)))


def test_scores_are_calibrated_and_ignore_the_order(model):
    bins = reliability(model, TEST)
    assert np.average((bins.said - bins.prescribed).abs(), weights=bins.herbs) < 0.04
    scores = model.scores([["恶寒", "发热", "头痛"], ["头痛", "恶寒", "发热"]]).to_numpy()
    assert scores.min() > 0 and scores.max() < 1
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_each_member_learns_alone_even_with_few_centres(monkeypatch):
    monkeypatch.setattr(regression, "MAX_CENTRES", 250)
    monkeypatch.setattr(regression, "MIN_CENTRES", 250)
    cases = practice_cases(800)
    kernel = tcm.recommender(networks=0).fit(cases)
    assert kernel.state["kernel"]["centres"].shape[0] == 250
    assert precision(kernel) > 0.55
    assert precision(tcm.recommender(kernel=False, networks=1).fit(cases)) > 0.55
    with pytest.raises(tcm.InputError, match="kernel or at least one network"):
        tcm.recommender(kernel=False, networks=0)


def test_repeat_visits_do_not_make_it_trust_noise():
    """All is random, so only a hold-out that split a patient would reward memory."""
    rng = np.random.default_rng(0)
    people = [(rng.choice(60, 4, False).tolist(), rng.choice(30, 3, False)) for _ in range(80)]
    visits = [([*s, 100 + n], h, p) for p, (s, h) in enumerate(people) for n in range(3)]
    cases = pd.DataFrame(visits, columns=["symptoms", "herbs", "group"])
    assert tcm.recommender(networks=0).fit(cases).scores(cases).to_numpy().max() < 0.5


def narratives():
    """The season decides the herb, and the text also names that herb."""
    rows = [
        (["咳嗽", f"s{n}"], [herb, "甘草"], f"{season}起病，咳嗽。曾服{herb}。", n)
        for n in range(60)
        for season, herb in [[("冬月", "麻黄"), ("暑天", "香薷")][n % 2]]
    ]
    return pd.DataFrame(rows, columns=["symptoms", "herbs", "text", "group"])


def test_the_narrative_is_read_without_its_herbs():
    model = tcm.recommender(narrative=True, networks=1).fit(narratives())
    texts = ["冬月起病", "暑天起病", "暑天起病，曾服麻黄"]
    queries = pd.DataFrame({"symptoms": [["咳嗽"], [], []], "text": texts})
    assert [set(r) - {"甘草"} for r in model.rank(queries, 2)] == [{"麻黄"}, {"香薷"}, {"香薷"}]
    assert not set("麻黄香薷") & set("".join(model.state["grams"]))
    assert "香薷" in model.recommend("暑天起病", k=2)["herb"].tolist()


def test_text_is_read_only_when_asked_and_must_then_exist():
    cases = narratives()
    plain = tcm.recommender(networks=0).fit(cases)
    assert plain.state["grams"] == {}
    with pytest.raises(tcm.InputError, match="'text' column"):
        tcm.recommender(narrative=True).fit(cases.drop(columns="text"))


def test_grams_are_counted_by_patient_and_hold_no_digits():
    texts = ["咳嗽 138"] * 5 + ["罕见"] * 9
    assert set(common_grams(texts, [1, 2, 3, 4, 5] + [6] * 9)) == {"咳", "嗽", "咳嗽"}
