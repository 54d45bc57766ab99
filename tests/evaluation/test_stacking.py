import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.regression import link, logistic_weights, shares
from tcm_lib.evaluation.splits import inner_folds


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=150), st.integers(1, 200))
def test_inner_folds_never_overlap_or_split_a_patient(patients, enough):
    table = pd.DataFrame({"herbs": [[str(n)] for n in range(len(patients))], "group": patients})
    folds = inner_folds(table, enough, np.random.default_rng(0))
    assert bool(folds) == (len(set(patients)) >= 10)
    assert np.max(sum(folds)) <= 1
    for held in folds:
        assert held.any() and not held.all()
        assert set(table.group[held]).isdisjoint(table.group[~held])


def test_shares_find_the_useful_member_and_are_never_negative():
    members = np.random.default_rng(0).normal(size=(5000, 3))
    found = shares([(members, members @ [0.7, 0, -0.5])], prior=np.array([0, 1.0, 0]))
    assert found == pytest.approx([0.7, 0, 0], abs=0.03)


@pytest.mark.parametrize("exclusive", [False, True])
def test_logistic_weights_recover_the_truth_from_a_bad_prior(exclusive):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(4000, 4, 2))
    chances = link(features @ [2.0, -1.0], exclusive)
    drawn = rng.multinomial(1, chances) if exclusive else rng.binomial(1, chances)
    found = logistic_weights(features, drawn, np.array([-4.0, 4.0]), exclusive)
    assert found == pytest.approx([2, -1], abs=0.12)
