import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.labelled_formulas import standardised
from tcm_lib.data.pretraining import clean, pretraining_corpus, without_fragments
from tcm_lib.study.cross_validation import cross_validate


def test_standardised_merges_spellings_and_keeps_the_unknown():
    assert standardised(["杏仁", "制香附", "苦杏仁", "某某油", ""]) == ["苦杏仁", "香附", "某某油"]


def test_fragments_of_longer_names_are_dropped():
    assert without_fragments(["杏", "附子", "杏仁", "白附子", "桑", "甘草"]) == [
        "杏仁",
        "白附子",
        "甘草",
    ]


def test_cleaning_counts_each_step():
    rows = [["麻黄", "桂枝"], [], ["甘草", "为末"], ["桂枝", "麻黄"], ["人参", "白术"]]
    corpus, steps = clean(pd.DataFrame({"source": "s", "herbs": rows}), [["白术", "人参"]])
    assert corpus["herbs"].tolist() == [["麻黄", "桂枝"]]
    assert steps["total"].tolist() == [5, 4, 3, 2, 1]


@pytest.mark.public
@pytest.mark.parametrize(
    ("name", "rows", "labels", "tested", "copies"),
    [("fd2", 1035, 11, 104, 8), ("fd3", 1723, 23, 173, 24)],
)
def test_the_authors_sets_and_split(notebook_function, name, rows, labels, tested, copies):
    formulas = getattr(tcm.datasets, name)(as_written=True)
    train, test = notebook_function("06", "authors_split")(formulas)
    assert (len(formulas), formulas["labels"].explode().nunique()) == (rows, labels)
    assert len(test) == tested
    assert test["herbs"].map(frozenset).isin(train["herbs"].map(frozenset)).sum() == copies


@pytest.mark.public
def test_the_pretraining_corpus_holds_no_copy_and_no_evaluated_formula():
    sets = pretraining_corpus()["herbs"].map(frozenset)
    evaluated = pd.concat([tcm.datasets.fd2(), tcm.datasets.fd3(), tcm.datasets.gbt()])
    assert 28_000 < len(sets) < 30_000 and sets.is_unique
    assert not sets.isin(evaluated["herbs"].map(frozenset)).any()


@pytest.mark.public
def test_convnet_learns_the_authors_classes():
    assert cross_validate(["convnet"], tcm.datasets.fd2(), folds=3).estimate("convnet").value > 0.62
