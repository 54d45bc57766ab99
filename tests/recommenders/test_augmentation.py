import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.recommenders.augmentation import augment, formula_labels


def cases(*rows):
    table = [(list(symptoms), ["甘草"], formula) for symptoms, formula in rows]
    return pd.DataFrame(table, columns=["symptoms", "herbs", "formula"])


@pytest.mark.parametrize(
    ("reading", "expected"),
    [("prose", [12, 2, 4, 4, 1]), ("algorithm", [3, 6, 4, 3, 1])],
)
def test_both_readings_by_hand(reading, expected):
    table = cases(("abcde", "A"), ("ab", "B"), ("abc", "B"), ("abcd", "B"), ("a", "C"))
    assert augment(table, 12, reading).groupby(level=0).size().tolist() == expected


@pytest.mark.parametrize("reading", ["prose", "algorithm"])
def test_a_common_formula_is_left_alone(reading):
    assert len(augment(cases(*[("abc", "A")] * 5), 4, reading)) == 5


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.sets(st.sampled_from("abcdefg")), st.sampled_from("AB")), min_size=1),
    st.integers(1, 40),
    st.sampled_from(["prose", "algorithm"]),
)
def test_the_original_comes_first_and_copies_only_reorder(rows, anchor, reading):
    table = cases(*rows)
    augmented = augment(table, anchor, reading)
    assert augmented.symptoms[~augmented.index.duplicated()].tolist() == table.symptoms.tolist()
    assert augmented.symptoms.map(sorted).equals(table.symptoms[augmented.index].map(sorted))


def test_labels_are_given_or_nearest_or_clustered():
    table = pd.DataFrame(
        [
            (["x"], "甲汤"),
            (["x"], "甲汤+乙汤"),
            (["麻黄", "桂枝", "苦杏仁", "炙甘草"], ""),
            (["p", "q"], ""),
            (["q", "p"], None),
            (["r", "s"], ""),
        ],
        columns=["herbs", "formula"],
    )
    labels = formula_labels(table).tolist()
    assert labels[:3] == ["甲汤", "乙汤", "麻黄汤"]
    assert labels[3] == labels[4] != labels[5] and labels[5].startswith("cluster")


def test_splitting_after_augmenting_leaks(notebook_function):
    table = cases(("abcde", "A"), *((f"{n}", "B") for n in range(10)))
    _, test = notebook_function("08", "augment_then_split")(table, 10)
    assert test["copy"].tolist() == (test.formula == "A").tolist()
    assert test["copy"].any()
