import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.public_herbs import public_records
from tcm_lib.data.safety import safety_flags, safety_notes
from tcm_lib.text.composition import parse_composition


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
        "朱茯苓",
        "辰麦冬",
        "朱砂拌远志",
        "灯心(朱拌)",
        "吴萸拌黄连",
        "某某草乌",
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
    notes = safety_notes(["茯苓", "某某草", "31", "", "桂枝汤", "水白术", "狗宝"])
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


def test_a_coating_is_flagged_in_the_herbs_that_are_read():
    herbs = parse_composition("辰茯神三钱 白术二钱", herb_names()).herbs
    assert [flag.herbs for flag in safety_flags(herbs) if flag.kind == "toxic"] == [("朱砂",)]


@pytest.mark.public
def test_no_plant_that_a_source_calls_toxic_is_read_as_an_unflagged_herb():
    sources = public_records()
    records = [one for herbs in sources.values() for one in herbs.items()]
    toxic = {name for name, record in records if set(record["toxicity"].split()) - {"无毒"}}
    plants = toxic & set(sources["tcm-mkg"])
    assert len(plants) > 100
    for plant in plants:
        found = parse_composition(plant, herb_names())
        flags = {flag.kind for flag in safety_flags(found.herbs)}
        assert "toxic" in flags or not any(one.known for one in found.ingredients), plant
