import pytest

from tcm_lib.data.benchmarks import smgcn_names
from tcm_lib.embeddings.properties import (
    PROPERTIES,
    agreement,
    coverage,
    public_properties,
    shipped_properties,
)


def held(table, herb):
    return {name: grade for name, grade in table.loc[herb].items() if grade}


def test_grades_follow_the_wording():
    table = shipped_properties()
    assert list(table.columns) == PROPERTIES
    assert len(PROPERTIES) == 23
    assert held(table, "麻黄") == {"温": 1, "辛": 1, "苦": 0.5, "肺": 1, "膀胱": 1}
    assert held(table, "附片") == {"毒": 1, "热": 2, "辛": 1, "甘": 1, "心": 1, "肾": 1, "脾": 1}


def test_coverage_counts_each_herb_once():
    counts = coverage(shipped_properties(), ["麻黄", "麻黄", "毛诃子", "某某草"])
    assert counts.to_dict() == {
        "herbs": 3,
        "nature": 2,
        "flavours": 2,
        "meridians": 1,
        "complete": 1,
    }


@pytest.mark.public
def test_the_public_merge_covers_the_benchmark():
    table = public_properties()
    assert coverage(table, smgcn_names("herb").values())["complete"] >= 690
    assert held(table, "麻黄") == {"温": 1, "辛": 1, "苦": 0.5, "肺": 1, "膀胱": 1}
    assert held(table, "杏仁") == held(table, "苦杏仁")
    assert table.loc["附子", "毒"] >= 1
    assert table.loc["茯苓", "毒"] == 0


@pytest.mark.public
def test_the_shipped_table_agrees_with_the_public_ones():
    table = agreement()
    assert table["source"].nunique() == 4
    assert table["overlap"].min() > 0.8
