import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.safety import safety_flags, safety_notes


def kinds(herbs):
    return {flag.kind for flag in safety_flags(herbs.split())}


@pytest.mark.parametrize(
    "herb",
    [
        "附子",
        "制附片",
        "生附子",
        "制川乌",
        "炮川乌",
        "法半夏",
        "胆星",
        "杏仁",
        "辰砂",
        "乌头",
        "青木香",
        "醋甘遂",
        "fuzi",
    ],
)
def test_toxic_herbs_under_any_name(herb):
    assert "toxic" in kinds(herb)


@pytest.mark.parametrize(
    "pair",
    [
        "炙甘草 海藻",
        "国老 大戟",
        "制川乌 法半夏",
        "熟附片 贝母",
        "乌头 花粉",
        "炒蒌仁 草乌",
        "藜芦 芍药",
        "藜芦 沙参",
        "高丽参 藜芦",
    ],
)
def test_the_eighteen_antagonisms(pair):
    assert [f.herbs for f in safety_flags(pair.split()) if f.kind == "十八反"] == [(*pair.split(),)]


@pytest.mark.parametrize(
    "pair",
    ["红参 五灵脂", "公丁香 广郁金", "官桂 赤石脂", "巴豆霜 黑丑", "元明粉 三棱", "砒霜 水银"],
)
def test_the_nineteen_fears(pair):
    assert "十九畏" in kinds(pair)


def test_herbs_on_one_side_and_namesakes_are_no_pair():
    assert "十八反" not in kinds("附子 川乌") | kinds("半夏 贝母") | kinds("白附子 半夏")


def test_pregnancy_levels():
    notes = safety_notes(["当门子", "红花"])
    assert "forbidden in pregnancy" in notes["当门子"]
    assert "caution in pregnancy" in notes["红花"]


def test_no_record_is_unknown_and_never_safe():
    notes = safety_notes(["茯苓", "某某草", "31", "", "桂枝汤", "土人参", "狗宝"])
    assert notes.pop("茯苓") == ""
    assert all(note.startswith("unknown") for note in notes.values())


def test_notes_name_the_other_herb_the_candidate_and_the_raw_form():
    notes = safety_notes(["生附子", "贝母", "白毛藤"])
    assert notes["贝母"] == "十八反 with 生附子"
    assert "raw" in notes["生附子"]
    assert "寻骨风" in notes["白毛藤"]


def test_the_pair_table_uses_standard_names():
    for row in read_table("incompatible.csv"):
        for herb in f"{row['herbs']} {row['opposed']}".split():
            assert herb_names().standard(herb) == herb
