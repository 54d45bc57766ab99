from collections import Counter

import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names, herb_record

ROWS = read_table("herbs.csv")


def test_the_table_is_large_and_its_names_are_its_own():
    names = Counter(row["name"] for row in ROWS)
    assert len(names) == len(ROWS) >= 1100
    assert not [alias for row in ROWS for alias in row["aliases"].split() if alias in names]
    assert {row["base"] for row in ROWS} - {""} <= set(names)


def test_only_the_intended_aliases_are_ambiguous():
    names = herb_names()
    ambiguous = {spelling for spelling in names.spellings if not names.standard(spelling)}
    short_for_several = {"贝母", "芍药", "沙参", "乌头", "大戟", "决明", "茱萸", "石英", "门冬"}
    also_a_toxic_medicine = {"白毛藤", "野百合", "黑参", "南木香", "天龙"}
    assert ambiguous == short_for_several | also_a_toxic_medicine


def test_every_herb_is_described():
    for row in ROWS:
        assert len(row["pinyin"].split()) == len(row["name"])
        assert herb_names().standard(row["english"]) == row["name"]
        assert all(row[column] for column in ("nature", "flavours", "category"))
        assert row["toxicity"] in ("", "无毒", "小毒", "有毒", "大毒")
        assert row["pregnancy"] in ("", "无", "慎用", "禁用")


def test_records_are_found_through_aliases():
    assert herb_record("桔梗")["pinyin"] == "jie geng"
    assert herb_record("炙草")["base"] == "甘草"
    assert herb_record("贝母") is None


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("浓朴", "厚朴"),
        ("川浓朴", "厚朴"),
        ("全复花", "旋覆花"),
        ("苏噜子", "娑罗子"),
        ("奎党参", "党参"),
        ("元武版", "龟甲"),
        ("薄荷冰", "薄荷脑"),
        ("樗鸡", "红娘子"),
        ("白马骨", "六月雪"),
    ],
)
def test_the_spellings_of_old_books_are_known(written, name):
    assert herb_names().standard(written) == name


@pytest.mark.parametrize(
    "name",
    ["汉中防己", "淮木通", "苦楝子", "土藿香", "梗通草", "竹叶柴胡", "土人参", "人工麝香"],
)
def test_a_herb_that_is_named_after_another_is_itself(name):
    assert herb_names().standard(name) == name


@pytest.mark.parametrize(
    "written",
    ["红娘子", "芫青", "莽草", "铅霜", "乌喙", "侧子", "粉霜", "礜石", "汉中防己", "野葛"],
)
def test_the_poisons_of_old_formularies_are_toxic(written):
    assert herb_record(written)["toxicity"] in ("有毒", "大毒")


def test_a_dose_range_has_two_ends_in_order():
    dosed = [row for row in ROWS if row["dose_low"] or row["dose_high"]]
    assert len(dosed) >= 590
    assert all(0 < float(row["dose_low"]) < float(row["dose_high"]) <= 60 for row in dosed)


@pytest.mark.parametrize(
    ("herb", "low", "high"),
    [
        ("附子", "3", "15"),
        ("半夏", "3", "9"),
        ("朱砂", "0.1", "0.5"),
        ("细辛", "1", "3"),
        ("生地黄", "10", "15"),
        ("红粉", "", ""),  # for external use only
        ("龙骨", "", ""),  # not in the Pharmacopoeia
    ],
)
def test_dose_ranges_are_the_pharmacopoeias(herb, low, high):
    assert (herb_record(herb)["dose_low"], herb_record(herb)["dose_high"]) == (low, high)
