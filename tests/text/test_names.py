import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.text.names import Match, Names, normalise

NAMES = Names(
    {
        "黄芪": ["黄耆", "huang qi", "Astragalus root"],
        "黄芩": ["huang qin"],
        "白芍": ["芍药", "白芍药"],
        "赤芍": ["芍药", "白芍"],
        "生地黄": ["生地", "地黄"],
        "癥瘕": [],
    }
)


@pytest.mark.parametrize(
    "written", ["黄芪", "黃耆", " 黄 芪 ", "Huáng-Qí", "HUANGQI", "astragalus root", "黄\u200b芪"]
)
def test_every_way_of_writing_a_name(written):
    assert NAMES.standard(written) == "黄芪"


def test_a_standard_name_keeps_its_own_characters_and_beats_an_alias():
    assert NAMES.standard("症瘕") == "癥瘕"
    assert NAMES.standard("白芍") == "白芍"


def test_ambiguous_and_unknown_names_are_not_resolved():
    assert NAMES.standard("芍药") is None
    assert NAMES.candidates("芍藥") == ("白芍", "赤芍")
    assert NAMES.standard("某某") is None
    assert "芍药" in NAMES
    assert "某某" not in NAMES


def test_suggestions_put_a_homophone_first():
    assert NAMES.suggest("黄琴")[0] == "黄芩"
    assert NAMES.suggest("astragalus rot") == ["黄芪"]
    assert NAMES.suggest("某某") == []


def test_find_takes_the_longest_match_and_gives_offsets_into_the_original():
    found = NAMES.find("℃…白芍藥，芍药生地黄")
    assert found == [Match(2, 5, "白芍"), Match(6, 8, "芍药"), Match(8, 11, "生地黄")]


def test_user_aliases_win_and_leave_the_original_alone():
    mine = NAMES.with_aliases({"芍药": "白芍药", "黄耆": "黄芩", "某草": "某某草"})
    names = [mine.standard(name) for name in ("芍药", "黄耆", "某草", "某某草")]
    assert names == ["白芍", "黄芩", "某某草", "某某草"]
    assert NAMES.standard("黄耆") == "黄芪"


def test_renaming_a_standard_name_takes_its_aliases_along():
    mine = NAMES.with_aliases({"生地黄": "地黄"})
    assert {mine.standard(name) for name in ("生地黄", "生地", "地黄")} == {"地黄"}


def test_extending_changes_no_meaning():
    more = NAMES.extended(Names({"黄耆": ["黄芩", "戴糁"], "甘草": ["国老"]}))
    assert [more.standard(name) for name in ("黄芩", "戴糁", "国老")] == ["黄芩", "黄芪", "甘草"]


def test_a_used_dictionary_can_be_sent_to_another_process():
    NAMES.find("黄芪")
    assert pickle.loads(pickle.dumps(NAMES)).find("黄耆") == [Match(0, 2, "黄芪")]


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_normalising_keeps_length_and_is_done_once(text):
    plain = normalise(text)
    assert len(plain) == len(text)
    assert normalise(plain) == plain
    assert all(0 <= start < end <= len(text) for start, end, _ in NAMES.find(text))
