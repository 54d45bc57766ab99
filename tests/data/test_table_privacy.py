"""Columns are kept by an allow-list, and nobody is named in the cases or the report."""

import random

import pytest

import tcm_lib as tcm
from tcm_lib.data.readers import prepare_cases

PEOPLE = ["林雅婷", "赵国栋", "孙海燕", "欧阳明轩", "郑文杰", "黄淑芬", "何志勇", "马秀兰"]
SYMPTOMS = ["头痛", "黄疸", "高热", "失眠", "心悸", "腰酸", "口苦", "便秘"]


def everything(cases, report):
    return "".join([cases.to_csv(), str(report), *(t.to_csv() for t in report.tables().values())])


@pytest.mark.parametrize(
    ("heading", "cells", "is_kept"),
    [
        ("主治医师", "钱文礼 孙思远", True),
        ("体温", "36.5 38.2℃", True),
        ("血压", "120/80 135/90mmHg", True),
        ("吸烟", "是 否", True),
        ("补充", "服药后腹泻 头晕，恶心 仍口苦 续观", True),
        ("院区", "东 西 " * 5, True),
        ("方案", "标准方案 强化方案 " * 5, True),
        ("方案", "标准方案 强化方案", False),
        ("经手", "林雅婷 赵国栋 " * 5, False),
        ("Who", "Ann_Lee Bo_Chen " * 5, False),
        ("来自", "石桥镇 云帆县 " * 5, False),
        ("单位", "远大重工集团 云帆县农机站", False),
        ("记录", "1985-03-07 1990-11-02 " * 5, False),
        ("年月", "1985.3 1990.11", False),
        ("号", "62345678 62345679", False),
        ("住院号", "ZY2023000871 ZY2023000872", False),
        ("医生电话", "6001 6002", False),
        ("备注", "下周再约 家里装修", False),
    ],
)
def test_which_columns_are_kept(save, heading, cells, is_kept):
    cells = [cell.replace("_", " ") for cell in cells.split()]
    path = save([["症状", "中药", heading], *(["口苦", "柴胡 黄芩", cell] for cell in cells)])
    cases, report = prepare_cases(path)
    if is_kept:
        assert cases[heading].tolist() == cells
    else:
        assert report.files[0].columns["dropped"] == [heading] and "--keep-columns" in str(report)
        assert not any(cell in everything(cases, report) for cell in cells)
        assert heading in tcm.read_cases(path, keep_columns=heading)


def test_one_patients_many_visits_make_no_category(save):
    rows = [["A1", "桂枝 白芍", "老槐树下"]] * 12
    assert "去处" not in tcm.read_cases(save([["病历号", "中药", "去处"], *rows]))


def test_a_column_that_the_user_keeps(save):
    path = save("姓名,籍贯,备注,中药\n林雅婷,浙江绍兴,林雅婷电话13800138000,柴胡 黄芩")
    cases = tcm.read_cases(path, keep_columns=["籍贯", "备注"])
    assert (cases["籍贯"][0], cases["备注"][0]) == ("浙江绍兴", "某电话某")
    with pytest.raises(tcm.InputError, match="no column '祖籍' to keep"):
        tcm.read_cases(path, keep_columns="祖籍")


def test_clinical_words_that_look_like_names_stay(save):
    text = "姓名,症状,中药\n白芷,黄疸、高热、周身发沉,白芷 黄连 马兰10g 唐松草"
    cases = tcm.read_cases(save(text))
    assert cases["symptoms"][0][:2] == ["黄疸", "高热"] and len(cases["symptoms"][0]) == 3
    assert cases["herbs"][0][:2] == ["白芷", "黄连"] and len(cases["herbs"][0]) == 4


@pytest.mark.parametrize("seed", range(25))
def test_planted_identifiers_never_come_out_and_planted_symptoms_always_do(save, seed):
    rng = random.Random(seed)
    name_heading = rng.choice(["姓名", "就诊人", "来者"])
    header = [name_heading, "症状", "现病史", "中药", "诊断", *rng.sample(["甲项", "备注", "x"], 3)]
    rows, secrets, planted = [], [], []
    for _ in range(rng.randint(1, 12)):
        name, other = rng.sample(PEOPLE, 2)
        phone = f"1{rng.randint(3, 9)}{rng.randrange(10**9):09}"
        card = f"62220{rng.randrange(10**14):014}"
        street = f"{rng.choice(['梧桐', '望江', '青石'])}路{rng.randint(10, 999)}号"
        born = f"19{rng.randint(40, 99)}年{rng.randint(1, 12)}月{rng.randint(1, 28)}日"
        secrets += [name, name[-2:], other, phone, card, street, born]
        planted.append(symptoms := rng.sample(SYMPTOMS, 3))
        slip = rng.choice([name, other, phone, card, f"家住{street}", f"电话{phone}"])
        clauses = [f"由其女{other}陪同", f"家住{street}", f"生于{born}", f"电话{phone}", *symptoms]
        story = f"{name}，" + "，".join(rng.sample(clauses, len(clauses))) + "。"
        items = "、".join(rng.sample([*symptoms, slip], 4))
        herbs = f"柴胡9g、黄芩6g、{rng.choice([name, other, phone])}"
        rows.append([name, items, story, herbs, f"胁痛（{name}）", street, born, card])
    cases, report = prepare_cases(save([header, *rows]))
    output = everything(cases, report)
    assert [secret for secret in secrets if secret in output] == []
    for own, (found, text) in zip(planted, cases[["symptoms", "text"]].to_numpy(), strict=True):
        assert set(own) <= set(found) and all(symptom in text for symptom in own)
