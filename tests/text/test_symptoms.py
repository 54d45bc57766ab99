import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import symptom_names
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.names import normalise
from tcm_lib.text.symptoms import parse_symptoms

NAMES = symptom_names()
ROWS = read_table("symptoms.csv")
PIECES = [*"头胸痰脉舌苔痛闷黄弦无不而色，、。（）: 1a'\n", "否认", "发热", "咳嗽", "已止", "(-)"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def read(text):
    return " ".join(parse_symptoms(text, NAMES).symptoms)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("头疼、发烧", "头痛 发热"),
        ("不寐、不欲食、无力、不渴", "失眠 食欲不振 乏力 口不渴"),
        ("恶寒发热，头痛无汗", "恶寒 发热 头痛 无汗"),
        ("無汗 惡寒", "无汗 恶寒"),
        ("['头痛', '发热']", "头痛 发热"),
        ("1.头痛 2.发热", "头痛 发热"),
        ("头痛/发热；咳嗽\n头疼", "头痛 发热 咳嗽"),
        ("主诉：头痛3天，伴恶心，二便正常", "头痛 恶心"),
        ("我这两天头有点疼还拉肚子", "头痛 泄泻"),
        ("fever, Sore Throat and no cough", "发热 咽痛"),
        ("fa re tóu tòng", "发热 头痛"),
        ("12,7,31", "12 7 31"),
        ("", ""),
    ],
)
def test_lists_and_sentences(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("舌红苔薄黄，脉弦滑", "舌红 苔薄 苔黄 脉弦 脉滑"),
        ("舌淡胖边有齿痕，脉沉细无力", "舌淡 舌胖 舌有齿痕 脉沉 脉细 脉无力"),
        ("舌质淡红，苔淡黄而腻", "舌淡红 苔黄 苔腻"),
        ("舌边尖红，脉浮不数", "舌边红 舌尖红 脉浮"),
        ("脉数大便干结", "脉数 大便干结"),
        ("胸脘痞闷，头晕胀痛", "胸闷 脘痞 头晕 头胀 头痛"),
        ("腹痛发热", "腹痛 发热"),
        ("胁肋作胀", "胁胀"),
        ("咳嗽痰多，色黄", "咳嗽 痰多 痰黄"),
        ("上吐下泻，二便不通", "呕吐 泄泻 便秘 小便不通"),
        ("寒热往来", "寒热往来"),
    ],
)
def test_signs_and_compounds(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("咳嗽，无发热，否认胸痛", "咳嗽", "发热 胸痛"),
        ("咳嗽，无发热、胸痛，口不苦", "咳嗽", "发热 胸痛 口苦"),
        ("咳嗽、无发热、胸痛", "咳嗽 胸痛", "发热"),
        ("无明显恶心呕吐", "", "恶心 呕吐"),
        ("不呕而渴", "口渴", "呕吐"),
        ("身热已退，咳嗽不止", "咳嗽", "发热"),
        ("发热(-) 咳嗽(+) 头痛：无", "咳嗽", "发热 头痛"),
        ("头晕，防其昏厥", "头晕", "昏厥"),
    ],
)
def test_negation(text, present, absent):
    complaint = parse_symptoms(text, NAMES)
    assert (complaint.symptoms, complaint.negated) == (present.split(), absent.split())


def test_unknown_names_are_kept_and_the_rest_is_reported():
    complaint = parse_symptoms("张小山，男，45岁，头痛、鬼压床、某某症", NAMES)
    assert complaint.symptoms == ["头痛", "鬼压床", "某某症"]
    assert complaint.unknown == ["鬼压床", "某某症"]
    assert complaint.ignored == ["某", "男", "45岁"]


def test_a_users_alias_wins():
    names = NAMES.with_aliases({"鬼压床": "多梦", "头昏": "头部昏沉"})
    assert parse_symptoms("鬼压床、头昏", names).symptoms == ["多梦", "头部昏沉"]


@pytest.mark.parametrize(
    "group",
    ["恶寒 畏寒 恶风 恶热", "有汗 无汗 自汗 盗汗", "便秘 泄泻 便溏", "口渴 不渴", "失眠 嗜睡"],
)
def test_distinct_symptoms_never_merge(group):
    assert len(parse_symptoms(group, NAMES).symptoms) == len(group.split())


def test_every_spelling_means_its_own_row():
    spellings = [(w, row["name"]) for row in ROWS for w in [row["name"], *row["aliases"].split()]]
    assert len({normalise(written) for written, _ in spellings}) == len(spellings)
    assert [written for written, name in spellings if read(written) != name] == []
    assert sum(row["kind"] == "symptom" for row in ROWS) >= 500
    assert all(row["pinyin"] and row["english"] and row["description"] for row in ROWS)


def test_prose_gives_offsets_and_skips_lookalikes():
    text = "已经多日，元气不足，頭疼，神经衰弱，脉浮"
    found = [(text[m.start : m.end], m.name) for m in find_symptoms(text, NAMES)]
    assert found == [("頭疼", "头痛"), ("脉浮", "脉浮")]


def test_pain_without_a_named_place_counts_only_when_no_other_does():
    assert [m.name for m in find_symptoms("患处作痛", NAMES)] == ["疼痛"]
    assert [m.name for m in find_symptoms("腹痛，痛甚", NAMES)] == ["腹痛"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS)
def test_any_text_is_read(text):
    assert all(found.name for found in parse_symptoms(text, NAMES).findings)
    for start, end, name, _ in find_symptoms(text, NAMES):
        assert 0 <= start < end <= len(text) and NAMES.standard(name) == name
