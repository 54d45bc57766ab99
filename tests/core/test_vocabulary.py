import numpy as np
import pytest

import tcm_lib as tcm
from tcm_lib.core.columns import name_lists
from tcm_lib.core.vocabulary import Vocabulary, unit_rows

LISTS = [["c", "?", "a"], [], ["b", "b"]]


def test_encodings_skip_unknown_names():
    vocabulary = Vocabulary("abc")
    assert vocabulary.matrix(LISTS).toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert vocabulary.padded(LISTS).tolist() == [[3, 1], [0, 0], [2, 2]]
    lengths = np.linalg.norm(unit_rows(vocabulary.matrix(LISTS)).toarray(), axis=1)
    assert lengths == pytest.approx([1, 0, 1])


def test_lists_of_any_kind_become_lists_of_text():
    rows = [(2, 1, 2), np.array(["b", "a"]), {"b", "a"}]
    assert name_lists(rows, "herbs") == [["2", "1"], ["b", "a"], ["a", "b"]]


@pytest.mark.parametrize("row", ["桂枝 甘草", None, float("nan"), ["桂枝", None]])
def test_text_and_gaps_are_refused(row):
    with pytest.raises(tcm.InputError, match="herbs"):
        name_lists([["甘草"], row], "herbs")
