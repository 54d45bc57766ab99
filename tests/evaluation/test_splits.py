import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tcm_lib as tcm
from tcm_lib.core.grouping import groups

names = st.lists(st.sampled_from("abc"), min_size=1, max_size=3, unique=True)
tables = st.lists(
    st.tuples(names, names, st.sampled_from([None, "", "p1", "p2", "p3"])), min_size=3, max_size=20
).map(lambda rows: pd.DataFrame(rows, columns=["symptoms", "herbs", "group"]))


def identities(table):
    contents = zip(map(frozenset, table.symptoms), map(frozenset, table.herbs), strict=True)
    return {*contents, *table.group.dropna()} - {""}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(tables, st.integers(0, 9))
def test_no_case_or_patient_is_on_both_sides(table, seed):
    assume(groups(table).max() >= 2)
    folds = list(tcm.folds(table, 3, seed))
    for rest, held in [tcm.split(table, seed=seed), *folds]:
        assert len(rest) and len(held)
        assert sorted([*rest.index, *held.index]) == list(table.index)
        assert not identities(rest) & identities(held)
    assert sorted(row for _, held in folds for row in held.index) == list(table.index)


def test_links_chain_and_blank_patients_link_nothing():
    table = pd.DataFrame(
        {"herbs": [["a", "b"], ["b", "a"], ["c"], ["d"], ["e"]], "group": ["p", "q", "q", "", ""]}
    )
    assert groups(table).tolist() == [0, 0, 0, 1, 2]


def test_sizes_and_seeds():
    table = pd.DataFrame({"herbs": [[str(number)] for number in range(100)]})
    held = [tcm.split(table, 0.3, seed)[1].index.tolist() for seed in (0, 0, 1)]
    assert len(held[0]) == 30 and held[0] == held[1] != held[2]
    assert [len(held) for _, held in tcm.folds(table, 4)] == [25] * 4
    with pytest.raises(tcm.InputError, match="needs 2 distinct"):
        tcm.split(table.assign(group="one patient"))
