from collections import Counter

import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data import starter
from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.names import Match, normalise

ROWS = read_table("formulas.csv")
NAMES = formula_names(formula_herbs())


def test_every_formula_is_made_of_standard_herbs():
    assert len(formula_herbs()) == len(ROWS) >= 650
    for row in ROWS:
        herbs = row["herbs"].split()
        assert herbs and herbs == [*dict.fromkeys(map(herb_names().standard, herbs))], row["name"]
        assert row["source"] and len(row["pinyin"].split()) == len(row["name"])


def test_each_spelling_means_one_formula_and_no_herb():
    spellings = Counter(word for row in ROWS for word in [row["name"], *row["aliases"].split()])
    assert not [word for word, count in spellings.items() if count > 1 or word in herb_names()]
    assert all(word == normalise(word) for word in spellings)


def test_the_starter_corpus_is_the_fully_described_formulas():
    described = [row["name"] for row in ROWS if row["english"] or row["symptoms"] or row["labels"]]
    assert starter.formulas()["name"].tolist() == described
    assert len(described) == 267


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("理中汤", "理中丸"),
        ("旋复代赭汤", "旋覆代赭汤"),
        ("麻黃附子細辛湯", "麻黄细辛附子汤"),
        ("金匮肾气丸", "肾气丸"),
        ("复脉汤", "炙甘草汤"),
        ("加减复脉汤", "加减复脉汤"),
        ("六味丸", "六味地黄丸"),
        ("半夏浓朴汤", "半夏厚朴汤"),
        ("栝蒌薤白白酒汤", "瓜蒌薤白白酒汤"),
        ("玉枢丹", "紫金锭"),
    ],
)
def test_a_variant_gives_the_standard_name(written, name):
    assert NAMES.standard(written) == name
    assert NAMES.find(f"予{written}三剂") == [Match(1, 1 + len(written), name)]


@pytest.mark.parametrize(
    "written",
    ["承气汤", "建中汤", "牛黄丸", "清暑益气汤", "桃仁承气汤", "白术散", "人参汤", "六味", "逍遥"],
)
def test_a_name_of_several_formulas_or_an_ordinary_word_is_left_out(written):
    assert written not in NAMES


def test_only_the_formulas_asked_for_are_known():
    names = formula_names(["理中丸", "某某汤"])
    assert [names.standard(word) for word in ("理中汤", "某某汤", "复脉汤")] == [
        "理中丸",
        "某某汤",
        None,
    ]


@pytest.mark.parametrize(
    ("formula", "herb"),
    [
        ("柴胡加龙骨牡蛎汤", "铅丹"),
        ("紫雪", "硝石"),
        ("安神定志丸", "朱砂"),
        ("菖蒲郁金汤", "雄黄"),
        ("益元散", "朱砂"),
        ("舟车丸", "轻粉"),
        ("补肺阿胶汤", "马兜铃"),
    ],
)
def test_toxic_ingredients_and_coatings_are_listed(formula, herb):
    assert herb in formula_herbs()[formula]
