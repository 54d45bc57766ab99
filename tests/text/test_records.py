import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.data.dictionaries import formula_herbs, herb_names, symptom_names
from tcm_lib.text.narratives import mask_answers
from tcm_lib.text.privacy import anonymise
from tcm_lib.text.records import NO_PRESCRIPTION, split_visits

BOOK = """医案一
患者王小明，男，45岁，电话13812345678。2023年3月5日初诊。
王小明3天前受凉后发热恶寒，曾服银翘散无效，无汗，无胸痛。脉浮紧。
治法：辛温解表。
处方：麻黄汤加减。
麻黄9g 桂枝6g 杏仁9g
炙甘草3g
3剂，水煎服。
二诊（3月8日）：小明服药后发热已退，仍咳嗽痰多。前方去麻黄，加半夏9g、陈皮6g。
按语：若见口渴烦躁，当加石膏、知母、黄芩。

医案二
欧阳春兰，女，30岁。头痛，干呕。吴茱萸汤主之。
案3 赵某，女。腹痛泄泻。方用：白术10g，白芍10g，防风6g。复诊：便溏乏力。处方：党参10g，茯苓10g。
"""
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
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def visits(text):
    return split_visits(text, symptom_names(), herb_names(), formula_herbs())


def pairs(text):
    return [(" ".join(visit.symptoms), " ".join(visit.herbs)) for visit in visits(text)]


def mask(text):
    return mask_answers(text, herb_names(), formula_herbs())


def test_each_complaint_gets_its_own_prescription():
    assert pairs(BOOK) == [
        ("发热 恶寒 无汗 脉浮 脉紧", "麻黄 桂枝 苦杏仁 炙甘草"),
        ("咳嗽 痰多", "桂枝 苦杏仁 炙甘草 半夏 陈皮"),
        ("头痛 干呕", " ".join(formula_herbs()["吴茱萸汤"])),
        ("腹痛 泄泻", "白术 白芍 防风"),
        ("便溏 乏力", "党参 茯苓"),
    ]
    assert [(v.patient, v.number, v.line, v.formula) for v in visits(BOOK)] == [
        (1, 1, 2, "麻黄汤"),
        (1, 2, 9, ""),
        (2, 1, 13, "吴茱萸汤"),
        (3, 1, 14, ""),
        (3, 2, 14, ""),
    ]


def test_line_ends_and_page_width_change_nothing():
    wrapped = "\n".join("\n".join(textwrap.wrap(line, 22)) for line in BOOK.splitlines())
    assert pairs(wrapped) == pairs(BOOK.replace("\n", "\r\n")) == pairs(BOOK)


def test_offsets_point_into_the_original_text():
    text = "某左。起居不慎，三日以来身热头\n疼，脉浮。\n川桂枝三钱生白芍三钱红枣六枚"
    (visit,) = visits(text)
    assert [text[m.start : m.end] for m in visit.mentions] == ["身热", "头\n疼", "脉浮"]
    assert [(text[i.start : i.end], i.dose) for i in visit.ingredients] == [
        ("川桂枝", 3),
        ("生白芍", 3),
        ("红枣", 6),
    ]


def test_paragraphs_without_headings_are_visits():
    text = "口苦咽干。柴胡三钱黄芩二钱\n\n心悸失眠。\n酸枣仁15g\n知母6g\n"
    text += "服药后心悸，多梦。\n远志茯神龙骨"
    assert pairs(text) == [
        ("口苦 咽干", "柴胡 黄芩"),
        ("心悸 失眠", "酸枣仁 知母"),
        ("心悸 多梦", "远志 茯神 龙骨"),
    ]
    assert [visit.patient for visit in visits(text)] == [1, 2, 2]


def test_other_physicians_herbs_and_quoted_classics_do_not_count():
    text = "腹痛。前医用大黄、芒硝、枳实，不效，反增呕吐。"
    text += "经云：诸风掉眩，头晕是也。余用干姜、白术、人参。"
    assert pairs(text) == [("腹痛 呕吐", "干姜 白术 人参")]


def test_a_formula_that_is_only_mentioned_is_not_the_label():
    (visit,) = visits("发热汗出。不可用麻黄汤。\n黄芪三钱白术三钱防风二钱")
    assert (visit.formula, visit.herbs) == ("", ["黄芪", "白术", "防风"])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("头痛发热。宜清解。", NO_PRESCRIPTION),
        ("头痛发热。前方加葛根三钱。", "no earlier prescription"),
        ("头痛发热。用桂枝汤加减。", "does not say which herbs"),
        ("头痛发热。用天外桂枝汤。", "are not known"),
    ],
)
def test_what_cannot_be_resolved_says_why(text, problem):
    (visit,) = visits(text)
    assert problem in visit.problem


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["治以清解，", "治法：", "处方：", "宜桂枝汤，", "姑拟养阴。"]), TEXTS)
def test_editing_later_text_changes_neither_symptoms_nor_narrative(statement, later):
    first = visits(f"李某，女，30岁。咳嗽痰黄，口渴，脉数。{statement}{later}")[0]
    assert first.text == "某，女，30岁。咳嗽痰黄，口渴，脉数。"
    assert first.symptoms == ["咳嗽", "痰黄", "口渴", "脉数"]


@pytest.mark.parametrize(
    ("opening", "name"),
    [
        ("姓名：郝云帆 性别：男\n", "云帆"),
        ("患者郝云帆因", "云帆"),
        ("病者：淦云帆，年四十。", "云帆"),
        ("郝云帆（男，45岁）", "云帆"),
        ("苏州郝云帆先生之长媳，", "云帆"),
        ("族兄云帆，素体虚，", "云帆"),
        ("郝云帆患", "云帆"),
        ("郝雲帆，男，四十歲。雲帆", "雲帆"),
        ("男，40岁，身份证11010519491231002X，", "1101051949"),
        ("女，40岁，手机138-1234-5678，", "1234"),
        ("女，40岁，住云帆路八号。", "云帆"),
    ],
)
def test_names_never_reach_a_result(opening, name):
    found = visits(f"{opening}头痛发热。\n桂枝9g 白芍9g\n二诊：咳嗽。\n杏仁9g 甘草3g")
    assert [visit.symptoms for visit in found] == [["头痛", "发热"], ["咳嗽"]]
    assert name not in repr(found) and "郝" not in repr(found)


def test_names_do_not_reach_later_visits_or_herbs():
    assert "小明" not in repr(visits(BOOK.replace("炙甘草3g", "炙甘草3g 王小明")))


def test_anonymising_leaves_clinical_words_alone():
    text = "周身疼痛，黄疸，白带多，高热，2023-03-05起，血压170/110"
    assert anonymise(text) == text


def test_masking_removes_answers_and_keeps_the_complaint():
    masked = mask(
        "前医用参、术、六君，又投桂附，服小柴胡汤，黄芪30克。面黄，头痛连项。治以健脾益气"
    )
    assert not set(masked) & set("参术君桂附柴胡汤芪3克健脾")
    assert "面黄,头痛连项" in masked


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_any_text_is_split_and_masked(text):
    for visit in visits(text):
        assert visit.herbs or visit.problem
        assert all(0 <= m.start < m.end <= len(text) for m in visit.mentions)
    masked = mask(text)
    assert not herb_names().find(masked) and mask(masked) == masked


@pytest.mark.parametrize(
    "piece", ["头", "脉", "王", "1", " ", "(", "桂枝", "桂枝汤加", "发热头痛\n"]
)
def test_long_repetitive_text_does_not_hang(piece):
    text = piece * (20_000 // len(piece))
    assert len(visits(text)) <= 1 and len(mask(text)) <= len(text)
