import pandas as pd
import pytest

import tcm_lib as tcm

CASES = pd.DataFrame({"symptoms": ["a", "a", "b", "ab"], "herbs": ["x", "xy", "y", "y"]}).map(list)


def test_ridge_by_hand():
    """Centred, each input is ±1/2 and so is the target: the weights are ±1 / (2 + penalty)."""
    cases = pd.DataFrame({"symptoms": list("aabb"), "herbs": list("xxyy")}).map(list)
    scores = tcm.recommender("ridge", penalty=2).fit(cases).scores([["a"]])
    assert scores.loc[0].tolist() == pytest.approx([0.75, 0.25])


def test_neighbours_by_hand():
    """The cases weigh 1, 1, 0 and 1/2, and the base rates (1/2, 3/4) weigh 1."""
    scores = tcm.recommender("neighbours", sharpness=2, prior=1).fit(CASES).scores([["a"]])
    assert scores.loc[0].tolist() == pytest.approx([2.5 / 3.5, 2.25 / 3.5])


def test_a_table_past_the_limit_is_refused_before_its_rows_are_read():
    table = pd.DataFrame({"symptoms": 0, "herbs": 0}, range(5_000_001), dtype="int8")
    with pytest.raises(tcm.InputError, match="may have 5,000,000 rows"):
        tcm.recommender("popularity").fit(table)
