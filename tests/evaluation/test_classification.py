import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import tcm_lib as tcm
from tcm_lib.evaluation.classification import score_labels


def test_by_hand():
    scores = score_labels([["a"], ["a", "b"], ["b"]], [["a"], ["a"], ["b", "c", "a"]])
    assert scores["accuracy"] == pytest.approx(1 / 3)
    assert scores["precision"] == pytest.approx(3 / 4)
    assert scores["recall"] == pytest.approx(3 / 5)
    assert scores["micro F1"] == pytest.approx(6 / 9)
    assert scores["macro F1"] == pytest.approx((4 / 5 + 2 / 3 + 0) / 3)


LABELS = st.lists(st.sampled_from("abcd"), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(LABELS, LABELS), max_size=8))
def test_f1_agrees_with_scikit_learn(pairs):
    scores = score_labels(*zip((["a"], ["b"]), *pairs, strict=True))
    for mean in ("micro", "macro"):
        expected = f1_score(scores.true, scores.given, average=mean)
        assert scores[f"{mean} F1"] == pytest.approx(expected)


def test_bad_input():
    with pytest.raises(tcm.InputError, match="1 predictions for 2"):
        score_labels([["a"]], [["a"], ["b"]])
    with pytest.raises(tcm.InputError, match="Did you mean 'macro F1'"):
        score_labels([["a"]], [["a"]])["macro f1"]
