import pandas as pd
import pytest

from tcm_lib.data.dictionaries import herb_names
from tcm_lib.evaluation import interchange
from tcm_lib.evaluation.interchange import action_class, evaluate_classes, substitute_class


@pytest.mark.parametrize(
    ("first", "second", "substitute", "action"),
    [
        ("杏仁", "苦杏仁", True, True),
        ("红参", "党参", True, True),
        ("芍药", "赤芍", True, True),
        ("炙甘草", "甘草", True, True),
        ("黄连", "黄芩", False, True),
        ("生地黄", "熟地黄", False, False),
        ("麻黄", "薄荷", False, False),
        ("附子", "白附子", False, False),
        ("12", "13", False, False),
    ],
)
def test_classes(first, second, substitute, action):
    assert (substitute_class(first) == substitute_class(second)) == substitute
    assert (action_class(first) == action_class(second)) == action


def test_each_prescribed_herb_is_matched_once():
    test = pd.DataFrame({"herbs": [["人参", "白芍", "赤芍"]]})
    result = evaluate_classes([["党参", "人参", "赤芍", "黄连", "芍药"]], test, substitute_class)
    assert result.hits[0, :5].tolist() == [True, False, True, False, True]
    assert result["R@5"] == 1


def test_every_substitute_is_a_standard_name():
    assert set(interchange.SUBSTITUTES.replace(";", " ").split()) <= set(herb_names())
