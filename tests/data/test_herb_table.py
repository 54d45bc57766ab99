from collections import Counter

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names, herb_record

ROWS = read_table("herbs.csv")


def test_the_table_is_large_and_its_names_are_its_own():
    names = Counter(row["name"] for row in ROWS)
    assert len(names) == len(ROWS) >= 600
    assert not [alias for row in ROWS for alias in row["aliases"].split() if alias in names]
    assert {row["base"] for row in ROWS} - {""} <= set(names)


def test_only_the_intended_aliases_are_ambiguous():
    names = herb_names()
    ambiguous = {spelling for spelling in names.spellings if not names.standard(spelling)}
    assert ambiguous == {"贝母", "芍药", "沙参", "乌头", "大戟", "白毛藤"}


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
