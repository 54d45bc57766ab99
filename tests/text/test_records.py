import random
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import formula_herbs, herb_names, symptom_names
from tcm_lib.text.names import normalise
from tcm_lib.text.openings import opening_at
from tcm_lib.text.record_words import cues
from tcm_lib.text.records import NO_PRESCRIPTION, read_record
from tcm_lib.text.sections import find_sections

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
MODERN = """第一节 胃痛

【案1】李某，女，38岁，教师。初诊：2019年5月6日。
现病史：2年前出现胃痛，曾在外院服用柴胡疏肝散。
刻下：胃痛，嗳气。舌淡红，脉弦。
西医诊断：慢性胃炎。
中医诊断：胃脘痛（肝胃不和证）。
治法：疏肝和胃，理气止痛。
方药：
柴　胡10g　白　芍15g　枳　壳10g
陈　皮6g　 海螵蛸15g（先煎）
7剂，每日1剂，水煎分2次服。
2019年5月13日二诊：胃痛减轻，便秘。上方去陈皮，加火麻仁15g。14剂。
5月27日四诊：嗳气。5月6日方加香附10g。
【按语】方中柴胡10g疏肝。若胃热者加黄连6g。

例2：王某某，男性，56岁。胃痛，便溏。证属脾胃虚寒，治宜温中健脾，药用：黄芪30g，桂枝10g。\
痛甚加延胡索10g；泛酸者，加海螵蛸15g。服药7剂后，惟乏力。原方加党参15g，继服14剂而愈。

第二节 泄泻

病案三
赵×，男，3岁半。
1985年7月8日初诊：腹泻，口渴。
处方一：葛根6克 黄芩5克
处方二：山药6克 茯苓6克
另：吴茱萸10克，研末醋调敷脐。
7月11日：便溏。
党参6克 白术6克

三、用药心得
泄泻的病人大多有湿，常见便溏，乏力，治宜健脾，药用苍术、厚朴、陈皮等。
"""
OLD = """<目录>卷一

<篇名>咳嗽

属性：陆（四九） 风温上受。咳嗽。口渴。
桑叶 杏仁 连翘 薄
荷
又 咳嗽已止。咽痛。加桔梗。
沈右 头痛，脉弦。拟清肝法。
菊花（三钱） 钩藤（后入，
三钱） 白芍（二钱）
外用冰片一分，吹鼻。
渊按∶头痛者，川芎、白芷、细辛皆可用。
周 腹痛。
"""
PIECES = [
    *"，。：、\n （）某王男岁加去汤用宜三钱g9又",
    *re.findall(
        r"\S+", "二诊 按： 处方 前方 桂枝 白芍 甘草 桂枝汤 发热 头痛 案1 治以 外洗： <篇名>"
    ),
]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def record(text):
    return read_record(text, symptom_names(), herb_names(), formula_herbs())


def visits(text):
    return record(text).visits


def pairs(text):
    return [(" ".join(visit.symptoms), " ".join(visit.herbs)) for visit in visits(text)]


def unused(text):
    return [(line, " ".join(herbs), reason) for line, herbs, reason in record(text).unused]


def test_each_complaint_gets_its_own_prescription():
    assert pairs(BOOK) == [
        ("发热 恶寒 无汗 脉浮 脉紧", "麻黄 桂枝 苦杏仁 炙甘草"),
        ("咳嗽 痰多", "桂枝 苦杏仁 炙甘草 半夏 陈皮"),
        ("头痛 干呕", " ".join(formula_herbs()["吴茱萸汤"])),
        ("腹痛 泄泻", "白术 白芍 防风"),
        ("便溏 乏力", "党参 茯苓"),
    ]
    assert [(v.patient, v.number, v.line, v.formula, v.expanded) for v in visits(BOOK)] == [
        (1, 1, 2, "麻黄汤", ""),
        (1, 2, 9, "", "an earlier visit"),
        (2, 1, 13, "吴茱萸汤", "吴茱萸汤"),
        (3, 1, 14, "", ""),
        (3, 2, 14, "", ""),
    ]


def test_a_modern_book_gives_its_visits():
    assert pairs(MODERN) == [
        ("胃痛 嗳气 舌淡红 脉弦", "柴胡 白芍 枳壳 陈皮 海螵蛸"),
        ("胃痛 便秘", "柴胡 白芍 枳壳 海螵蛸 火麻仁"),
        ("嗳气", "柴胡 白芍 枳壳 陈皮 海螵蛸 香附"),
        ("胃痛 便溏", "黄芪 桂枝"),
        ("乏力", "黄芪 桂枝 党参"),
        ("泄泻 口渴", "葛根 黄芩"),
        ("便溏", "党参 白术"),
    ]


def test_a_modern_book_gives_its_fields():
    found = visits(MODERN)
    assert [(v.patient, v.number, v.line, v.chapter, v.sex, v.age) for v in found] == [
        (1, 1, 3, "胃痛", "女", 38),
        (1, 2, 13, "胃痛", "女", 38),
        (1, 4, 14, "胃痛", "女", 38),
        (2, 1, 17, "胃痛", "男", 56),
        (2, 2, 17, "胃痛", "男", 56),
        (3, 1, 22, "泄泻", "男", 3.5),
        (3, 2, 27, "泄泻", "男", 3.5),
    ]
    assert [(v.diagnosis, v.syndromes, v.treatments) for v in found[:4]] == [
        ("胃脘痛", ("肝胃不和证",), ("疏肝和胃", "理气止痛")),
        ("胃脘痛", (), ()),
        ("胃脘痛", (), ()),
        ("", ("脾胃虚寒证",), ("温中健脾",)),
    ]


def test_what_was_not_given_is_listed_with_its_line():
    assert unused(MODERN) == [
        (13, "陈皮", "removed"),
        (15, "柴胡 黄连", "only discussed"),
        (17, "延胡索 海螵蛸", "conditional"),
        (25, "山药 茯苓", "a further prescription of the same visit"),
        (26, "吴茱萸", "external"),
        (31, "苍术 厚朴 陈皮", "only discussed"),
    ]


def test_an_old_book_gives_every_visit():
    assert pairs(OLD) == [
        ("咳嗽 口渴", "桑叶 苦杏仁 连翘 薄荷"),
        ("咽痛", "桑叶 苦杏仁 连翘 薄荷 桔梗"),
        ("头痛 脉弦", "菊花 钩藤 白芍"),
        ("腹痛", ""),
    ]
    assert [(v.patient, v.line, v.chapter, v.sex, v.age, v.problem) for v in visits(OLD)] == [
        (1, 5, "咳嗽", "", 49, ""),
        (1, 8, "咳嗽", "", 49, ""),
        (2, 9, "咳嗽", "女", None, ""),
        (3, 14, "咳嗽", "", None, NO_PRESCRIPTION),
    ]


def test_a_story_gives_a_visit_for_each_new_state():
    story = "一妇人头痛，前医用麻黄、桂枝、细辛，反增口渴。延余诊之，脉数。用石膏一两、知母三钱，"
    story += "煎汤温服。二剂后惟咳嗽，改用桑叶、杏仁、桔梗而愈。"
    assert pairs(story) == [("头痛 口渴 脉数", "石膏 知母"), ("咳嗽", "桑叶 苦杏仁 桔梗")]
    assert unused(story) == [(1, "麻黄 桂枝 细辛", "an earlier treatment")]


def test_the_examination_after_a_failed_treatment_is_kept():
    text = "刘某，女。胃痛。先用温中散寒之剂，又改服理中汤，均未见效。咽干，舌红。治宜养阴。"
    assert pairs(f"{text}处方：麦冬10克，玄参10克。") == [("胃痛 咽干 舌红", "麦冬 玄参")]


def test_the_four_examinations_are_not_the_fourth_visit():
    text = "王某，男。头痛。\n四诊：脉浮。\n川芎9g 白芷6g\n四诊：口渴。前方加葛根。"
    assert pairs(text) == [("头痛 脉浮", "川芎 白芷"), ("口渴", "川芎 白芷 葛根")]
    assert [(visit.patient, visit.number) for visit in visits(text)] == [(1, 1), (1, 4)]


def test_a_formula_in_a_story_takes_the_herbs_listed_at_its_end():
    text = "一人咽痛，脉数。用调胃承气汤，一服而愈。\n调胃承气汤\n大黄15克 芒硝10克 玄参10克"
    assert pairs(text) == [("咽痛 脉数", "大黄 芒硝 玄参")]


def test_a_marked_visit_is_reported_even_if_nothing_in_it_is_understood():
    found = visits("王某，男。头痛。\n川芎9g 白芷6g\n二诊：尚未见端倪。")
    assert [(visit.line, visit.problem) for visit in found] == [(1, ""), (3, NO_PRESCRIPTION)]


def test_no_one_is_given_another_patients_prescription():
    first, second = visits("王某，男。头痛。\n川芎9g 白芷6g\n李某，女。咳嗽。前方加杏仁。")
    assert (first.problem, second.patient) == ("", 2)
    assert "no earlier prescription" in second.problem


def test_line_ends_and_page_width_change_nothing():
    wrapped = "\n".join("\n".join(textwrap.wrap(line, 22)) for line in BOOK.splitlines())
    assert pairs(wrapped) == pairs(BOOK.replace("\n", "\r\n")) == pairs(BOOK)


def test_a_line_that_was_wrapped_twice_is_rejoined():
    text = (
        "王某，口渴，胸闷，头痛，咳嗽，谵语\n，无\n"
        "汗，以川芎、柴胡、黄芩、知母、甘草、橘红、枳壳\n、砂仁，水煎服之。"
    )
    (visit,) = visits(text)
    assert visit.symptoms[-2:] == ["谵语", "无汗"]


@pytest.mark.parametrize(
    "beside, added",
    [
        ("另用吴茱萸10g研末敷涌泉", []),
        ("另取艾叶30g、红花15g煎水泡脚", []),
        ("再以白芥子10g研末贴肺俞穴", []),
        ("配合大黄30g、牡蛎30g煎汤保留灌肠", []),
        ("另予三七粉3g冲服", ["三七"]),
    ],
)
def test_a_remedy_beside_the_prescription_is_no_visit_of_its_own(beside, added):
    (visit,) = visits(f"孙某，女。失眠。\n处方：黄连6g，黄芩10g。7剂，水煎服。{beside}。")
    assert visit.herbs == ["黄连", "黄芩", *added]


def test_a_follow_up_keeps_its_prescription_beside_a_wash_or_a_comment():
    text = (
        "张某，女。带下。\n内服方：苍术10g，黄柏10g。\n二诊：阴痒。内服方加芡实15g，熏洗方同前。\n"
        "三诊：平稳，守二诊方继服7剂。\n按：若兼盗汗可加浮小麦30g。"
    )
    assert [visit.herbs for visit in visits(text)][1:] == [["苍术", "黄柏", "芡实"]] * 2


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
        ("头痛发热。天外加葛根、白芷。", "are not known"),
    ],
)
def test_what_cannot_be_resolved_says_why(text, problem):
    (visit,) = visits(text)
    assert problem in visit.problem


@pytest.mark.parametrize(
    ("opening", "sex", "age"),
    [
        ("张某，女性，三十二岁。", "女", 32),
        ("姓名：张某 性别：男 年龄：29\n", "男", 29),
        ("患儿，男，6个月。", "男", 0.5),
        ("吴（廿七） ", "", 27),
        ("吴（三○） ", "", 30),
        ("陈左 ", "男", None),
        ("王翁之妻，年六十，", "女", 60),
        ("一儿，年六七岁，", "", None),
        ("左胁痛，50岁后加重，", "", None),
    ],
)
def test_sex_and_age_are_taken_only_where_they_are_given(opening, sex, age):
    (visit,) = visits(f"{opening}头痛。\n川芎9g 白芷6g")
    assert (visit.sex, visit.age) == (sex, age)


@pytest.mark.parametrize("row", read_table("sections.csv"), ids=lambda row: row["role"])
def test_each_example_of_a_label_has_its_role(row):
    assert [section.role for section in find_sections(normalise(row["example"]))] == [row["role"]]


@pytest.mark.parametrize("row", read_table("openings.csv"), ids=lambda row: row["meaning"])
def test_each_example_of_an_opening_opens_what_it_says(row):
    assert opening_at(normalise(row["example"]), 0).opens.value == row["opens"]


@pytest.mark.parametrize("row", read_table("record_words.csv"), ids=lambda row: row["kind"])
def test_each_example_of_a_record_word_has_its_result(row):
    """The result gives each visit's patient, symptoms, herbs or formula, and any other field."""
    found = visits(row["example"].replace("|", "\n"))
    told = [
        [str(v.patient), v.sex, *v.syndromes, *v.symptoms, *([v.formula] if v.formula else v.herbs)]
        for v in found
    ]
    assert "|".join(" ".join(filter(None, parts)) for parts in told) == row["result"]
    assert row["kind"] == "no formula" or cues(row["kind"]).search(normalise(row["example"]))


FRAMES = [
    "{p}\n处方：{a}{d} {b}{d}\n",
    "{p}药用{a}{d}，{b}{d}。水煎服。若便秘加{c}{d}。\n",
    "{p}前医用{a}{d}，不效。\n{b}（{d}） {c}（{d}）\n",
    "二诊：头痛。前方加{a}{d}，另{b}{d}冲服。\n",
    "按：方中{a}{d}为君，{b}用至{d}。\n",
    "外洗：{a}{d}，{b}{d}\n",
    "{p}{a}{d} 三剂 早晚各一次{b}{d}\n处方二：{c}{d}\n",
    "{p}用天外汤加{a}{d}。\n",
    "{p}\n{a}（{d}，{b}{d}拌炒） {c}（{d}）\n",
    "既往史：常服{a}{d}。\n",
    "三、体会\n每用{a}{d}。\n",
]


@pytest.mark.parametrize("seed", range(40))
def test_no_dosed_herb_vanishes_unreported(seed):
    draw = random.Random(seed)
    plain = [row["name"] for row in read_table("herbs.csv")[:300] if not row["base"]]
    herbs = iter(draw.sample(plain, 30))
    text, planted = "", {}
    for frame in draw.choices(FRAMES, k=8):
        names = {slot: next(herbs) for slot in "abc"}
        dose = draw.choice(["9g", "12克", "三钱", "一两", "100mg"])
        opening = draw.choice(["李某，男，40岁。头痛。", "王右 咳嗽。", "腹痛，便溏。"])
        for line in frame.splitlines(keepends=True):
            number = text.count("\n") + 1
            planted |= {name: number for slot, name in names.items() if f"{{{slot}}}" in line}
            text += line.format(p=opening, d=dose, **names)
    found = record(text)
    given = {herb for visit in found.visits if not visit.problem for herb in visit.herbs}
    listed = {(herb, entry.line) for entry in found.unused for herb in entry.herbs}
    assert [pair for pair in planted.items() if pair[0] not in given and pair not in listed] == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["治以清解。", "治法：清热。", "宜清肺。", "姑拟养阴。"]), TEXTS)
def test_later_visits_change_neither_symptoms_nor_narrative(statement, later):
    text = f"李某，女，30岁。咳嗽痰黄，口渴，脉数。{statement}\n处方：黄芩9g\n二诊：{later}"
    first = visits(text)[0]
    assert first.text == "某，女，30岁。咳嗽痰黄，口渴，脉数。"
    assert (first.symptoms, first.herbs) == (["咳嗽", "痰黄", "口渴", "脉数"], ["黄芩"])


@pytest.mark.parametrize(
    ("opening", "name"),
    [
        ("姓名：郝云帆 性别：男\n", "云帆"),
        ("患者郝云帆因", "云帆"),
        ("病者：淦云帆，年四十。", "云帆"),
        ("郝云帆（男，45岁）", "云帆"),
        ("苏州郝云帆先生之长媳，", "云帆"),
        ("族兄云帆，素体虚，", "云帆"),
        ("族兄云帆，业商，", "云帆"),
        ("郝云帆患", "云帆"),
        ("郝雲帆，男，四十歲。雲帆", "雲帆"),
        ("男，40岁，身份证11010519491231002X，", "1101051949"),
        ("女，40岁，手机138-1234-5678，", "1234"),
        ("女，40岁，住云帆路八号。", "云帆"),
        ("<篇名>郝云帆先生头痛案\n郝云帆，男。", "云帆"),
    ],
)
def test_names_never_reach_a_result(opening, name):
    found = record(f"{opening}头痛发热。\n桂枝9g 白芍9g\n二诊：咳嗽。\n杏仁9g 甘草3g")
    assert [visit.symptoms for visit in found.visits] == [["头痛", "发热"], ["咳嗽"]]
    assert name not in repr(found) and "郝" not in repr(found)


def test_names_do_not_reach_later_visits_or_herbs():
    assert "小明" not in repr(record(BOOK.replace("炙甘草3g", "炙甘草3g 王小明")))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(TEXTS)
def test_any_text_is_split(text):
    for visit in visits(text):
        assert visit.herbs or visit.problem
        assert all(0 <= m.start < m.end <= len(text) for m in visit.mentions)


@pytest.mark.parametrize(
    "piece", ["头", "脉", "王", "1", " ", "(", "桂枝", "桂枝汤加", "发热头痛\n", "头痛，用桂枝汤。"]
)
def test_long_repetitive_text_does_not_hang(piece):
    text = piece * (20_000 // len(piece))
    assert all(visit.end <= len(text) for visit in visits(text))


FIRST = "某 头痛。\n川芎三钱 白芷二钱 生石膏一两\n"


@pytest.mark.parametrize(
    ("later", "herbs"),
    [
        ("初三日 头痛减，仍用前法。", "川芎 白芷 石膏"),
        ("五诊 前方已效，毋庸更张。", "川芎 白芷 石膏"),
        ("又 加苍术三钱。", "川芎 白芷 石膏 苍术"),
        ("改方 去白芷，加菊花二钱。", "川芎 石膏 菊花"),
        ("十八 原方减石膏五钱。", "川芎 白芷 石膏"),
        ("初六早 前方内去白芷，加：\n杏仁（三钱） 半夏（五钱）", "川芎 石膏 苦杏仁 半夏"),
        ("同日 前方去芎芷，外加陈皮三钱。", "石膏 陈皮"),
        ("二诊 前方服后，稍安，原方加杏仁三钱。", "川芎 白芷 石膏 苦杏仁"),
        ("服三帖而痛止，遂将方中白芷减去，加当归三钱。", "川芎 石膏 当归"),
        ("服三剂，便溏。遂将石膏减半，加山药一两。", "川芎 白芷 石膏 山药"),
    ],
)
def test_a_terse_follow_up_changes_the_last_prescription(later, herbs):
    _, second = visits(FIRST + later)
    assert (second.patient, " ".join(second.herbs), second.problem) == (1, herbs, "")


@pytest.mark.parametrize(
    ("story", "lists"),
    [
        ("用贝母、桑白皮清肺化痰，滑石、小蓟消除瘀血，甘草和中。", "贝母 桑白皮 滑石 小蓟 甘草"),
        ("以川芎、香附、山楂四剂而安。次月以黄芪、阿胶各一钱。", "川芎 香附 山楂|黄芪 阿胶"),
        ("以四物加知、柏，四剂而愈。", "当归 川芎 白芍 熟地黄 知母 黄柏"),
        ("当以柴葛汤清其热，看汗有无而处。柴胡五钱，葛根三钱，白芍二钱。", "柴胡 葛根 白芍"),
        ("用滑石六两，甘草一两，为丸，绿豆大。", "滑石 甘草"),
        ("用清半夏一两，淘净矾味，生山药一两。", "清半夏 山药"),
    ],
)
def test_only_the_herbs_of_a_story_are_its_herbs(story, lists):
    assert "|".join(herbs for _, herbs in pairs(f"一人咳嗽。{story}")) == lists


def test_an_unknown_pill_is_no_herb_list():
    [visit] = visits("一人咳嗽。乃与总管丸三钱。")
    assert visit.problem == "the herbs of 总管丸 are not known"
