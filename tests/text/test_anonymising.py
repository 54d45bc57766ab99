import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names, symptom_names
from tcm_lib.text.anonymising import PRIVATE_NUMBER, anonymise, full_names, without_introduction
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.names import normalise

NAMES = [
    "郝云帆",
    "于有才",
    "高秀英",
    "牛莉",
    "李铁蛋",
    "欧阳晓燕",
    "阿依古丽",
    "买买提·艾力",
    "扎西顿珠",
    "郝雲帆",
]
NAME_FRAMES = [
    "患者{}，女，52岁。",
    "{}，男，8岁。",
    "姓 名：{} 性别：男\n",
    "由其妻{}陪同来诊。",
    "经同事{}介绍。",
    "联系人：{}。",
    "女儿（{}）代取药。",
    "患者{}因{symptom}来诊。",
    "其母{}有{symptom}，患者{symptom}。",
    "{}女士{symptom}两天。",
]
PLACES = ["河北省涞源县杨家庄", "翠微路12号院3号楼502", "望京西园三区", "乌鲁木齐市天山区"]
EMPLOYERS = ["远帆物流公司", "翠微小学", "浦江发展银行"]
NUMBERS = [
    "13907215566",
    "139 0721 5566",
    "139.0721.5566",
    "+86 139-0721-5566",
    "１３９０７２１５５６６",
    "一三九零七二一五五六六",
    "(021)64075566",
    "64075566",
    "31010419750602556X",
    "310104 19750602 5566",
    "6217 0012 1007 5566",
    "MZ20230755661",
    "yunfan.hao@example.org",
    "ｙｕｎｆａｎ＠ｅｘａｍｐｌｅ．ｏｒｇ",
]
PLANTS = [
    ([*NAMES, "Mary Jones"], NAME_FRAMES),
    (
        PLACES,
        ["家住{}。", "现居{}，", "住址：{}\n", "籍贯{}。", "快递寄{}。", "住在{}时{symptom}。"],
    ),
    (EMPLOYERS, ["在{}上班。", "工作单位：{}。", "系{}职员，", "就职于{}，"]),
    (NUMBERS, ["{}。", "电话{}，", "请拨{}联系。", "（{}）", "{symptom}{}。"]),
    (
        ["yunfan_75", "755661", "A-7556"],
        ["微信{}。", "QQ号：{}，", "住院号 {}\n", "就诊卡号为{}。"],
    ),
    (
        ["1975年6月2日", "1975-06-02", "1975.6", "19750602", "一九七五年六月"],
        ["生于{}。", "出生日期：{}，", "{}出生。", "生日{}，"],
    ),
]
HARMLESS = {"公司", "小学", "银行", "50", "52"}  # kinds of workplace, and the ages in the frames
SYMPTOMS = [
    "头痛",
    "关节痛",
    "白带多",
    "高热",
    "黄疸",
    "全身浮肿",
    "乏力",
    "失眠",
    "口苦",
    "心悸",
    "舌红",
    "闭经",
]
SYMPTOM_FRAMES = [
    "{}。",
    "{}3天，",
    "无{}。",
    "{}，50岁后加重。",
    "患者{}。",
    "曾有{}。",
    "{}已止。",
]


def clinical():
    return symptom_names(), herb_names()


def findings(text):
    return [(found.name, found.status) for found in find_symptoms(text, symptom_names())]


@pytest.mark.parametrize("row", read_table("privacy_words.csv"), ids=lambda row: row["example"])
def test_each_row_of_words_does_what_its_example_says(row):
    assert anonymise(row["example"]) == row["anonymised"]


@pytest.mark.parametrize("seed", range(10))
def test_planted_identifiers_never_come_out_and_planted_symptoms_always_do(seed):
    pick = random.Random(seed).choice
    for _ in range(100):
        text, secrets = "", []
        for values, frames in [pick(PLANTS) for _ in range(3)]:
            secrets.append(pick(values))
            text += pick(frames).format(secrets[-1], symptom=pick(SYMPTOMS))
            text += pick(SYMPTOM_FRAMES).format(pick(SYMPTOMS))
        masked = anonymise(text, clinical=clinical())
        pairs = {secret[n : n + 2] for secret in secrets for n in range(len(secret) - 1)}
        assert not [pair for pair in pairs - HARMLESS if pair in masked], text
        assert findings(masked) == findings(text), text
        assert anonymise(masked, clinical=clinical()) == masked


@pytest.mark.parametrize(
    "text",
    [
        "周身疼痛，黄疸，白带多，高热，2023-03-05起，血压170/110",
        "关节痛，48岁后加重。",
        "黄疸，女，纳差。",
        "全身浮肿，30岁。",
        "劳心过度，年四十。",
        "鬼压床，35岁起。",
        "患者曾服中药，患者于三天前发热，患者常感乏力，患者方才呕吐",
        "其母有头痛，其父患高血压，妻子有糖尿病",
        "1990年生一子，眩晕发生于2020年3月，20240301复诊，2019-2020年间反复",
        "WBC 12.5×10^9/L，HBV-DNA 1234567 IU/ml，血小板125000，尿量1500-2000ml，体温38.5-39.5℃",
        "电话随访2次，久看手机后头痛，肝区不适，不省人事，上楼气喘",
        "阿莫西林过敏，患者Murphy征阳性，陈旧性心梗",
        "脉沉洪有力，已婚，育有1女，吸烟30年，男",
        "白芍10g，陈皮6g，杜仲15g，黄芪三钱",
    ],
)
def test_clinical_words_dates_and_measurements_stay(text):
    assert anonymise(text, clinical=clinical()) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("郝云帆，男，45岁。云帆夜间咳嗽。", "某，男，45岁。某夜间咳嗽。"),
        ("张远志，男，40岁。曾服远志。", "某，男，40岁。曾服远志。"),
        ("郝 云 帆，男，咳嗽", "某，男，咳嗽"),
        ("王左 发热", "某左 发热"),
        ("吴（五十） 胁痛", "某（五十） 胁痛"),
        ("周 小儿疳积。", "某 小儿疳积。"),
        ("苏州某某之长媳，咳嗽", "某之长媳，咳嗽"),
        ("由其女欧阳明轩陪同就诊，患儿赵红花发热", "由其女某陪同就诊，患儿某发热"),
        ("患儿高翔发热，患者周身酸痛", "患儿某发热，患者周身酸痛"),
        ("咳嗽，患者姓欧阳，名晓燕", "咳嗽，患者姓某，名某"),
        ("于郑州市中心医院测AMH 4.6 ng/ml", "于某医院测AMH 4.6 ng/ml"),
        ("家住北京无发热", "家住某无发热"),
    ],
)
def test_only_who_it_is_goes(text, masked):
    assert anonymise(text, clinical=clinical()) == masked


def test_a_known_name_goes_unless_it_is_part_of_a_clinical_word():
    masked = anonymise("二牛咳嗽，舌红", ["二牛", "舌红"], clinical())
    assert masked == "某咳嗽，舌红"


def test_names_are_returned_with_and_without_the_surname():
    assert full_names("患者郝云帆，男。家住海淀区，咳嗽。") == {"郝云帆", "云帆"}


def test_an_old_introduction_goes_whole():
    text, names = without_introduction("乍浦，吴。族兄郝云帆，年四十，咳嗽，吴地多湿。")
    assert text == "乍浦，某。族兄某，年四十，咳嗽，吴地多湿。"
    assert "云帆" in names


@pytest.mark.parametrize("number", [n for n in NUMBERS if n[0] != "一" and n[:2] not in "MZ64"])
def test_a_private_number_is_known_by_its_shape(number):
    assert PRIVATE_NUMBER.fullmatch(normalise(number))


@pytest.mark.parametrize(
    "cell", ["15 10 10 12 10 6", "12,7,31", "20240301", "2024-03-01 10:20:30", "13.5-14.5"]
)
def test_doses_codes_and_dates_are_not_private_numbers(cell):
    assert not PRIVATE_NUMBER.search(cell)


PIECES = [
    *"，。：、\n （）某王于高男左岁住市路号姓氏·×由的1@",
    *[
        "患者",
        "其母",
        "先生",
        "家住",
        "公司",
        "电话",
        "生于",
        "云帆",
        "头痛",
        "45岁",
        "1975年",
        "5566",
        "Mary",
    ],
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_anonymising_twice_changes_nothing(text):
    masked = anonymise(text, clinical=clinical())
    assert anonymise(masked, clinical=clinical()) == masked


@pytest.mark.parametrize(
    "piece", ["王", "1", "1 ", "a", "其母", "家住", "王某", "阿·", "电话1", "市"]
)
def test_long_repetitive_text_does_not_hang(piece):
    text = piece * (20_000 // len(piece))
    assert len(anonymise(text)) <= len(text)
