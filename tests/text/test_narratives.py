import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.text.narratives import mask_answers

PIECES = [
    *"，。：、\n （）某王男岁加去汤用宜三钱g9",
    *[
        "二诊",
        "按：",
        "处方",
        "前方",
        "桂枝",
        "白芍",
        "甘草",
        "桂枝汤",
        "发热",
        "头痛",
        "案1",
        "治以",
    ],
]


def mask(text):
    return mask_answers(text, herb_names(), formula_herbs())


def test_masking_removes_answers_and_keeps_the_complaint():
    masked = mask(
        "前医用参、术、六君，又投桂附，服小柴胡汤，黄芪30克。面黄，头痛连项。治以健脾益气"
    )
    assert not set(masked) & set("参术君桂附柴胡汤芪3克健脾")
    assert "面黄,头痛连项" in masked


@pytest.mark.parametrize("dose", ["100mg", "一钱半", "二两", "１５ｇ", "10-15克"])
def test_a_weight_goes_and_a_duration_stays(dose):
    assert mask(f"咳嗽两个月，麻黄{dose}").strip() == "咳嗽两个月,"


def test_a_treatment_goes_without_its_lead_in():
    assert mask("胁痛，经疏肝理气后稍减").split() == ["胁痛,经", "后稍减"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_text_loses_its_herbs_and_then_stays_the_same(text):
    masked = mask(text)
    assert not herb_names().find(masked) and mask(masked) == masked


@pytest.mark.parametrize("piece", ["头", "王", "1", " ", "(", "桂枝", "桂枝汤加", "发热头痛\n"])
def test_long_repetitive_text_does_not_hang(piece):
    text = piece * (20_000 // len(piece))
    assert len(mask(text)) <= len(text)
