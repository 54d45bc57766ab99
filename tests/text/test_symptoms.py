import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import symptom_names
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.names import normalise
from tcm_lib.text.phrases import spelled_out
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


@pytest.mark.parametrize("row", read_table("cues.csv"), ids=lambda row: row["example"])
def test_each_cue_gives_its_status(row):
    statuses = {m.name: m.status for m in find_symptoms(row["example"], NAMES)}
    assert statuses[NAMES.standard(row["finding"])] == row["status"]


def test_no_cue_has_two_rules():
    cues = Counter(cue for row in read_table("cues.csv") for cue in set(spelled_out(row["cues"])))
    assert [cue for cue, count in cues.items() if count > 1] == []


@pytest.mark.parametrize("row", read_table("lookalikes.csv"), ids=lambda row: row["example"])
def test_a_longer_word_hides_the_symptom_inside_it(row):
    meant = [NAMES.standard(name) for name in row["means"].split()]
    assert [m.name for m in find_symptoms(row["example"], NAMES)] == meant


@pytest.mark.parametrize("row", read_table("non_symptoms.csv"), ids=lambda row: row["example"])
def test_other_talk_is_no_unknown_symptom(row):
    complaint = parse_symptoms(row["example"], NAMES)
    assert (complaint.symptoms, complaint.ignored) == ([], [row["example"]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("腹痛，无放射性腰痛、酸沉及恶心感", "腹痛"),
        ("头晕，无尿频尿急", "头晕"),
        ("咳嗽，无发热、无汗、舌红", "咳嗽 无汗 舌红"),
        ("腹痛、泄泻皆已消失，仍口干", "口干"),
        ("头痛稍减，咳嗽渐止，失眠未愈", "头痛 咳嗽 失眠"),
        ("两天前淋雨后发热。头痛3年", "发热 头痛"),
        ("十年前吐血，已愈。今胃痛", "胃痛"),
        ("父亲有哮喘，患儿咳嗽", "咳嗽"),
        ("既往史：曾患痢疾。舌淡，脉细，口干。", "舌淡 脉细 口干"),
        ("家族史：姐姐痛经\n腰酸", "腰酸"),
        ("症状：目赤。诊断：头痛。脉浮。治法：治咳嗽", "目赤 脉浮"),
        ("头晕。按语：此类病人多有耳鸣。", "头晕"),
        ("胁痛。仲景云。厥阴为病。消渴。吐蛔。", "胁痛"),
        ("denies nausea, cough or headache but has fever", "发热"),
    ],
)
def test_cells_and_narratives_agree_on_what_is_present(text, expected):
    present = [m.name for m in find_symptoms(text, NAMES) if not m.negated]
    assert present == parse_symptoms(text, NAMES).symptoms == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("其脉左部沉弦，右部细数", "脉沉 脉弦 脉细 脉数"),
        ("脉象沉而无力", "脉沉 脉无力"),
        ("脉搏摸起来又细又快", "脉细 脉数"),
        ("脉浮，重按无力", "脉浮 脉无力"),
        ("沉滑", "脉沉 脉滑"),
        ("舌象：淡红。脉象：弦", "舌淡红 脉弦"),
        ("舌质淡而尖红", "舌淡 舌尖红"),
        ("舌苔白而微黄", "苔白 苔黄"),
        ("苔白，中心发黄", "苔白 苔黄"),
        ("薄黄苔", "苔薄 苔黄"),
        ("舌黄燥", "苔黄 苔燥"),
        ("经脉空虚", ""),
    ],
)
def test_tongue_and_pulse_in_many_wordings(text, expected):
    assert [m.name for m in find_symptoms(text, NAMES)] == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("淋雨后头痛", "头痛"),
        ("头晕伴后头痛", "头晕 后头痛"),
        ("早上腹痛", "腹痛"),
        ("五日后发热", "发热"),
        ("无乳房胀痛", ""),
        ("伤口疼痛", "疼痛"),
        ("洪右，咳嗽", "咳嗽"),
        ("舌红，面白", "舌红 面色苍白"),
        ("脉滑且有力", "脉滑 脉有力"),
        ("苔薄白质淡", "苔薄 苔白 舌淡"),
        ("头痛愈甚", "头痛"),
        ("咽干痒", "咽干 咽痒"),
    ],
)
def test_a_character_goes_with_the_word_that_it_belongs_to(text, expected):
    assert [m.name for m in find_symptoms(text, NAMES) if not m.negated] == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("右胁刺痛", "胁痛 刺痛"),
        ("胸部无刺痛", ""),
        ("腰部及背部疼痛", "腰痛 背痛"),
        ("咳痰黄稠", "咳痰 痰黄 痰稠"),
        ("经少色淡", "月经过少 经色淡"),
        ("效果：服两剂咳嗽已止，又发热", "发热"),
    ],
)
def test_every_finding_of_an_item_is_read(text, expected):
    assert [m.name for m in find_symptoms(text, NAMES) if not m.negated] == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("饮食亦不进", "不能食"),
        ("入暮即发热", "夜间发热"),
        ("遇寒则加重", "遇寒加重"),
        ("不时汗出", "汗出"),
        ("颈部僵硬疼痛", "项强 颈痛"),
        ("腰膝疼痛", "腰痛 膝痛"),
        ("颜面及双下肢浮肿", "面浮 下肢浮肿"),
        ("喉间似有物梗", "咽中异物感"),
        ("脉弦而微硬", "脉弦 脉硬"),
        ("其脉大致和平", ""),
    ],
)
def test_words_inside_a_finding_do_not_hide_it(text, expected):
    assert {m.name for m in find_symptoms(text, NAMES) if not m.negated} == set(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("体温38.6℃", "发热"),
        ("体温36.8℃", ""),
        ("大便每日4~5次", "大便频数"),
        ("大便每日1次", ""),
        ("大便3-4天一次", "便秘"),
    ],
)
def test_a_number_can_state_a_finding(text, expected):
    assert [m.name for m in find_symptoms(text, NAMES)] == expected.split()


def test_a_list_is_read_alike_as_a_cell_and_as_a_narrative():
    items = "痰多 色黄 脉沉细 无力 舌苔 白腻 无发热 已止 痛甚 腹痛 不呕 二便调 舌红苔黄 胸脘痞闷"
    draw = random.Random(0)
    for _ in range(300):
        text = "，".join([*draw.sample(items.split(), 3), "夜寐尚安"])
        known = [(f.name, f.status) for f in parse_symptoms(text, NAMES).findings if f.known]
        assert known == [(m.name, m.status) for m in find_symptoms(text, NAMES)], text


def test_both_parts_of_a_compound_show_all_its_words():
    found = parse_symptoms("头痛，脉沉紧", NAMES).findings[1:]
    assert [(one.written, one.name) for one in found] == [("脉沉紧", "脉沉"), ("脉沉紧", "脉紧")]


def test_a_doubtful_scope_leaves_the_symptom_out_and_says_so():
    complaint = parse_symptoms("无恶心、头痛", NAMES)
    assert (complaint.symptoms, complaint.ambiguous) == ([], ("头痛",))
    assert parse_symptoms("咳嗽，无恶心、头痛", NAMES).ambiguous == ()


def test_a_denied_unknown_word_is_no_symptom():
    complaint = parse_symptoms("头痛，否认鬼打墙，胃口一般", NAMES)
    assert (complaint.symptoms, complaint.unknown, complaint.negated) == (["头痛"], [], ["鬼打墙"])


COMMON = st.lists(
    st.sampled_from(["头痛", "咳嗽", "胸闷", "心悸", "腹胀", "耳鸣"]), min_size=2, unique=True
)
FRAMES = ["无{}", "否认{}", "{}均已消失", "曾有{}", "其父有{}", "若见{}", "经云{}", "既往史：{}"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(COMMON, st.sampled_from(FRAMES), st.sampled_from(["、", "及", ""]))
def test_a_cue_covers_its_whole_list_and_no_more(names, frame, joiner):
    text = f"{names[0]}，口苦。{frame.format(joiner.join(names[1:]))}。现口干"
    assert parse_symptoms(text, NAMES).symptoms == [names[0], "口苦", "口干"]


@pytest.mark.parametrize("text, now", [("苔黄转白", "苔白"), ("舌绛渐转淡", "舌淡")])
def test_a_sign_that_has_turned_into_another_is_gone(text, now):
    assert read(text) == now
