"""The model-labelled herb table, checked against the public sources."""

import re

import pytest

from tcm_lib.data.dictionaries import herb_names, herb_record
from tcm_lib.data.public_herbs import gbt_herbs, mkg_herbs, public_records
from tcm_lib.text.composition import parse_composition

pytestmark = pytest.mark.public

TOXIC = {"小毒", "有毒", "大毒"}
LAST_OF_THE_PHARMACOPOEIA = "煅青碟石"  # regional standards follow it in gbt
# Scanning errors in gbt's names.
MISPRINTS = {
    **{"荜菱": "荜茇", "薪冀": "菥蓂", "焊": "", "龙脚": "龙脷", "白鼓": "白蔹", "菜本": "藁本"},
    **{"牛劳": "牛蒡", "豨益": "豨莶", "莒蒲": "菖蒲", "孩莫": "菝葜", "草薛": "萆薢"},
    **{"碳石": "礞石", "碟石": "礞石"},
}


def is_flagged(herb):
    record = herb_record(herb)
    return record["toxicity"] in TOXIC or bool(record["base"] and is_flagged(record["base"]))


def test_every_pharmacopoeia_herb_is_read_as_one_known_herb():
    names = [herb["name_cn"] for herb in gbt_herbs()]
    for name in names[: names.index(LAST_OF_THE_PHARMACOPOEIA) + 1]:
        written = re.sub("|".join(MISPRINTS), lambda found: MISPRINTS[found[0]], name)
        ingredients = parse_composition(written, herb_names()).ingredients
        assert [one.known for one in ingredients if one.processing != "coating"] == [True], name


def test_dose_ranges_are_those_of_the_national_standard():
    ranges = {
        herb["name_cn"]: found.groups()
        for herb in gbt_herbs()
        if (found := re.search(r"([\d.]+)~([\d.]+)g", herb["toxicity_cn"]))
    }
    del ranges["地黄"]  # it gives only the range of the fresh root
    assert len(ranges) > 530
    for name, ends in ranges.items():
        assert (herb_record(name)["dose_low"], herb_record(name)["dose_high"]) == ends, name


def test_what_any_source_calls_toxic_is_flagged_under_every_name():
    for records in public_records().values():
        for name, record in records.items():
            if TOXIC & set(record["toxicity"].split()) and name in herb_names():
                assert any(map(is_flagged, herb_names().candidates(name))), name


def test_no_aristolochia_or_aconite_passes_for_a_harmless_herb():
    herbs = mkg_herbs()
    dangerous = herbs[herbs["English_term"].str.contains("Aristolochia|Aconitum")]
    for name in dangerous["Chinese_herbal_pieces"]:
        assert name not in herb_names() or any(map(is_flagged, herb_names().candidates(name))), name
