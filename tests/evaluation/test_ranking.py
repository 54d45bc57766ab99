import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tcm_lib as tcm
from tcm_lib.evaluation.overlap import nearest
from tcm_lib.evaluation.ranking import top_columns

TEST = pd.DataFrame({"herbs": [["a", "c", "never seen"], ["b"]]})
RANKINGS = [["a", "b", "c"], ["a", "b"]]


def test_metrics_by_hand():
    result = tcm.evaluate(RANKINGS, TEST)
    assert result.per_case["P@3"].tolist() == pytest.approx([2 / 3, 1 / 3])
    assert result.per_case["R@3"].tolist() == pytest.approx([2 / 3, 1])
    assert result.per_case["F1@3"].tolist() == pytest.approx([2 / 3, 1 / 2])
    assert result["F1@3"] == pytest.approx(2 * (1 / 2) * (5 / 6) / (1 / 2 + 5 / 6))
    assert result["P@20"] == pytest.approx(3 / 40)
    second = 1 / np.log2(3)
    assert result.values("NDCG@3") == pytest.approx([1.5 / (1.5 + second), second])
    assert result.values("hit-NDCG@3") == pytest.approx([1.5 / (1 + second), second])
    assert result.values("MAP@3") == pytest.approx([(1 + 2 / 3) / 3, 1 / 2])
    assert result.values("MAP@2") == pytest.approx([1 / 2, 1 / 2])
    assert result.values("MRR@1").tolist() == [1, 0] and result["MRR"] == 3 / 4
    assert result.summary().shape == (20, 7)


def test_a_repeated_herb_scores_once_and_a_table_of_scores_is_ranked():
    assert tcm.evaluate([["a", "a"], []], TEST).values("P@2").tolist() == [0.5, 0]
    scores = pd.DataFrame({"b": [0.1, 0.9], "a": [0.8, 0.2]})
    assert tcm.evaluate(scores, TEST)["P@1"] == 1


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [([["a"]], "1 predictions for 2"), (pd.DataFrame({"a": [np.nan, 1]}), "missing values")],
)
def test_bad_predictions_are_refused(predictions, cause):
    with pytest.raises(tcm.InputError, match=cause):
        tcm.evaluate(predictions, TEST)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(arrays(float, (3, 7), elements=st.sampled_from([-np.inf, -1, 0, 2])), st.integers(1, 9))
def test_top_columns_is_a_stable_sort(scores, k):
    assert (top_columns(scores, k) == np.argsort(-scores, axis=1, kind="stable")[:, :k]).all()


def test_nearest_by_jaccard():
    positions, similarities = nearest([["a", "b"], ["z"]], [["a", "c", "d"], ["a", "b", "c"]])
    assert positions[0] == 1
    assert similarities == pytest.approx([2 / 3, 0])


@pytest.mark.public
def test_popularity_gives_the_benchmarks_known_score():
    train, test = tcm.datasets.smgcn()
    assert (len(train), len(test)) == (22_917, 3_443)
    result = tcm.evaluate(tcm.recommender("popularity").fit(train).rank(test), test)
    assert [round(result[metric], 4) for metric in ("P@5", "R@20")] == [0.2243, 0.3472]
