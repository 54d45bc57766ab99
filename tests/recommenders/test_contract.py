"""What every recommender promises. A model in the table of names inherits these tests."""

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.recommenders import RECOMMENDERS

PATTERNS = [
    (["恶寒", "无汗", "头痛"], ["麻黄", "桂枝", "苦杏仁"]),
    (["泄泻", "乏力", "纳呆"], ["人参", "白术", "茯苓"]),
    (["盗汗", "腰酸", "耳鸣"], ["熟地黄", "山茱萸", "山药"]),
    (["口苦", "胁痛", "目赤"], ["龙胆", "黄芩", "栀子"]),
]
QUERIES = [symptoms[:2] for symptoms, _ in PATTERNS]
# Only what keeps a model offline and quick belongs here.
SETTINGS = {"prdage": {"encoder": "ngrams"}}


def toy_cases(count=240):
    rng = np.random.default_rng(0)
    rows = []
    for pattern in rng.integers(len(PATTERNS), size=count):
        symptoms, herbs = PATTERNS[pattern]
        shown = rng.permutation(symptoms)[: rng.integers(1, 4)].tolist()
        rows.append((shown, [*herbs, "甘草", f"药{rng.integers(20)}"]))
    return pd.DataFrame(rows, columns=["symptoms", "herbs"])


def create(name, seed=0):
    return tcm.recommender(name, seed=seed, **SETTINGS.get(name, {}))


@pytest.fixture(scope="module", params=RECOMMENDERS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return create(name).fit(toy_cases())


def test_learns_each_pattern(name, model):
    for ranking, (_, herbs) in zip(model.rank(QUERIES, k=4), PATTERNS, strict=True):
        assert ranking[0] == "甘草" if name == "popularity" else set(herbs) <= set(ranking)


def test_rank_orders_the_scores(model):
    scores = model.scores(QUERIES)
    assert scores.shape == (4, 33)
    assert np.isfinite(scores.to_numpy()).all()
    expected = [
        row.sort_values(ascending=False, kind="stable").index for _, row in scores.iterrows()
    ]
    assert model.rank(QUERIES, k=1000) == [list(order) for order in expected]


def test_a_case_with_no_known_symptom_gets_base_rates(model):
    scores = model.scores([[], ["?"]])
    assert scores["甘草"].tolist() == [1, 1]
    assert scores["麻黄"].tolist() == pytest.approx(
        [toy_cases().herbs.str[0].eq("麻黄").mean()] * 2
    )
    assert model.rank([]) == []


def test_a_score_ignores_other_cases_and_repeats(model):
    alone = model.scores([["恶寒"]]).to_numpy()[0]
    together = model.scores([PATTERNS[1][0], ["恶寒", "恶寒"]]).to_numpy()[1]
    np.testing.assert_allclose(alone, together, atol=1e-4)


def test_same_seed_same_scores_and_fits_do_not_disturb_each_other(name, model):
    before, cases = model.scores(QUERIES), toy_cases()
    create(name, seed=1).fit(cases)
    pd.testing.assert_frame_equal(model.scores(QUERIES), before, check_exact=True)
    pd.testing.assert_frame_equal(create(name).fit(cases).scores(QUERIES), before, check_exact=True)
    pd.testing.assert_frame_equal(cases, toy_cases())


def test_saved_model_gives_the_same_scores(model, tmp_path):
    model.save(tmp_path / "模型 1")
    loaded = tcm.load(tmp_path / "模型 1")
    pd.testing.assert_frame_equal(loaded.scores(QUERIES), model.scores(QUERIES), check_exact=True)


def test_fits_three_coded_cases(name):
    cases = pd.DataFrame({"symptoms": [[1], [1, 2], []], "herbs": [[7], [7, 8], [7]]})
    assert sorted(create(name).fit(cases).rank([[1]])[0]) == ["7", "8"]


def test_bad_input_gets_a_clear_error(name, model):
    with pytest.raises(tcm.InputError, match="not fitted"):
        create(name).rank(QUERIES)
    with pytest.raises(tcm.InputError, match="list of names"):
        model.rank(["恶寒", "无汗"])
    with pytest.raises(tcm.InputError, match="no 'herbs' column"):
        create(name).fit(toy_cases()[["symptoms"]])
    with pytest.raises(tcm.InputError, match="Did you mean 'seed'"):
        tcm.recommender(name, sead=1)
