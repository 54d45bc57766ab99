"""Hospital exports and surveys: every row and herb ends in a case or in the report."""

import random

import pytest

import tcm_lib as tcm
from tcm_lib.core.tables import read_table
from tcm_lib.data.readers import prepare_cases
from tcm_lib.data.user_files.dispensing import meaning_of
from tcm_lib.data.user_files.headings import role_of

TIMES = ["8:00:58", "8:01:03", "8:01:09", "15:20", "15:20"]


def dosed(cases):
    return [dict(zip(*row, strict=True)) for row in cases[["herbs", "doses"]].to_numpy()]


@pytest.mark.parametrize("row", read_table("headings.csv"), ids=lambda row: row["example"])
def test_each_rule_for_headings_reads_its_example(row):
    assert role_of(row["example"]) == row["role"]


@pytest.mark.parametrize("row", read_table("order_words.csv"), ids=lambda row: row["example"])
def test_each_rule_for_orders_reads_its_example(row):
    assert (meaning_of(row["example"], row["column"]) or "given") == row["meaning"]


@pytest.mark.parametrize("heading", ["项目名称", "名目"])
def test_a_column_of_granules_is_found_by_its_heading_or_its_content(save, heading):
    rows = ["桑叶(颗粒)", "菊花配方颗粒", "麸炒白术[甲]", "代煎费"]
    text = "\n".join([f"处方号,主诉,{heading}", *(f"R1,咳嗽,{name}" for name in rows)])
    assert tcm.read_cases(save(text))["herbs"].tolist() == [["桑叶", "菊花", "白术"]]


def test_a_pharmacy_export(save):
    text = """处方编号,主诉,药品名称,药品类别,数量,单位,剂数,用法,医嘱状态
C7,咽痛,板蓝根,中草药,15,g,5,口服,已撤销
C7,,连翘配方颗粒,中草药,10,g,5,口服,已执行
C7,,桔梗,中草药,2,袋,5,口服,未退费
C7,,布洛芬,西药,1,盒,1,口服,已执行
C7,,苦参,中草药,30,g,5,煎水外洗,已执行
C7,,柴胡注射液,,2,支,1,,已执行
C8,腹泻,白术,中草药,12,g,5,口服,作废
C8,,茯苓,中草药,12,g,5,口服,作废"""
    cases, report = prepare_cases(save(text))
    assert dosed(cases) == [{"连翘": 10, "桔梗": 2}]
    assert (cases["symptoms"][0], cases["units"][0]) == (["咽痛"], ["g", "袋"])
    assert cases["医嘱状态"][0] == "已执行"
    reasons = {2: "cancelled", 5: "other drug", 6: "external", 8: "cancelled", 9: "cancelled"}
    assert dict(report.left_out) == reasons
    assert report.set_aside == [(7, "柴胡注射液", "2支", "other drug")]


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("7,甲,黄芪,-10,7,", {"黄芪": 20, "当归": 6}),
        ("7,甲,黄芪,-30,7,退药", {"当归": 6}),
        ("7,甲,黄芪,(10),7,", {"黄芪": 20, "当归": 6}),
        ("7,甲,黄芪,30-,7,", {"当归": 6}),
        ("7,甲,黄芪,-3.0E+01,7,", {"当归": 6}),
        ("7,甲,黄芪,30,7,退药", {"当归": 6}),
        ("7,甲,黄芪,30,-3,", {"黄芪": 30, "当归": 6}),
        ("7,甲,黄芪,30,-7,", {"当归": 6}),
        ("T1,甲,黄芪,-30,7,", {"当归": 6}),
        ("T1,乙,黄芪,-30,7,", {"黄芪": 30, "当归": 6}),
        ("7,甲,黄芪,-30,7,作废", {"黄芪": 30, "当归": 6}),
        ("7,甲,黄芪,-30,7,\n7,甲,黄芪,15,7,", {"当归": 6, "黄芪": 15}),
    ],
)
def test_refunds_are_netted(save, later, left):
    text = f"处方号,姓名,药名,剂量,付数,状态\n7,甲,黄芪,30,7,\n7,甲,当归,6,7,\n{later}"
    cases, report = prepare_cases(save(text))
    assert dosed(cases) == [left]
    assert 4 in dict(report.left_out)


def test_whole_prescriptions_that_were_cancelled_or_refunded(save):
    text = """患者,处方,剂数,是否作废
甲,桂枝 白芍,7,否
甲,桂枝 白芍,-7,否
乙,柴胡 黄芩,7,是
丙,人参 白术,7,0"""
    cases, report = prepare_cases(save(text))
    assert cases["herbs"].tolist() == [["人参", "白术"]]
    assert dict(report.left_out) == {2: "refunded", 3: "refunded", 4: "cancelled"}


def test_patent_medicines_and_fees_among_a_pharmacys_rows(save):
    rows = ["黄芪[10g/袋],2,袋", "某某保心丸,6,g", "六味地黄丸,1,盒", "煎药费,7,次", "当归,6,g"]
    cases, report = prepare_cases(save("\n1,".join(["处方号,药名,数量,单位", *rows])))
    assert dosed(cases) == [{"黄芪": 2, "当归": 6}]
    assert [(e.row, e.reason) for e in report.set_aside] == [(n, "other drug") for n in (3, 4, 5)]


def test_a_formulary_keeps_its_washes_and_leaves_its_advice(save):
    path = save("方名,组成,功效,用法,加减\n王氏苦参汤,苦参 黄柏,清热,煎水外洗,加蛇床子")
    assert tcm.read_formulas(path).loc[0, ["name", "herbs"]].tolist() == [
        "王氏苦参汤",
        ["苦参", "黄柏"],
    ]
    assert tcm.read_cases(path)["herbs"][0] == ["苦参", "黄柏"]


def test_a_status_in_the_first_row_speaks_for_its_prescription(save):
    text = "处方号,状态,药名\n1,作废,桂枝\n,,白芍\n2,正常,柴胡\n,,黄芩"
    assert tcm.read_cases(save(text))["herbs"].tolist() == [["柴胡", "黄芩"]]


def test_a_total_quantity_is_divided_by_the_days(save):
    cases, report = prepare_cases(save("处方号,药名,总量,付数\n1,黄芪,210,7\n1,当归,42,7"))
    assert dosed(cases) == [{"黄芪": 30, "当归": 6}]
    assert "divided by '付数'" in str(report)


@pytest.mark.parametrize(
    "columns",
    [
        {"编号": range(1, 6), "姓名": "甲甲甲乙乙"},
        {"编号": [1, 2, 3, 1, 2]},
        {"编号": range(1, 6)},
        {"病历号": "AAAAA", "开单时间": [f"2023/6/1 {time}" for time in TIMES]},
        {"处方号": "77788", "开单时间": [f"2023-06-01 {hour}:00" for hour in range(8, 13)]},
        {"处方号": ["2.02306E+11"] * 5, "姓名": "甲甲甲乙乙", "日期": ["2023-06-01"] * 5},
    ],
)
def test_what_marks_a_case_with_one_herb_a_row(save, columns):
    columns = columns | {
        "症状": ["口苦、胁痛"] * 3 + ["便秘、腹胀"] * 2,
        "药名": ["柴胡", "黄芩", "甘草", "大黄", "厚朴"],
    }
    cases = tcm.read_cases(save([list(columns), *zip(*columns.values(), strict=True)]))
    assert cases["herbs"].tolist() == [["柴胡", "黄芩", "甘草"], ["大黄", "厚朴"]]


@pytest.mark.parametrize("number", ["3.20231E+13", 320230601000123456, 202306000000])
def test_rounded_case_numbers_are_refused(workbook, number):
    path = workbook({"a": [["处方号", "药名"], *([number, h] for h in ["柴胡", "黄芩", "大黄"])]})
    with pytest.raises(tcm.InputError, match="rounded the numbers under '处方号'"):
        tcm.read_cases(path)


def test_doses_in_thousands_packed_or_beside_a_herb_that_is_not_given(save):
    text = """中药,剂量(mg)
牛黄,"1,500"
"麦冬,五味子",五味子$6.0@g;麦冬$12.0@g;人参$3@g
"丹参,丹参注射液,细辛,川芎",15g;20ml;0;9g
党参$9.0@g 白术$12@g,"""
    cases, report = prepare_cases(save(text))
    assert dosed(cases) == [
        {"牛黄": 1.5},
        {"麦冬": 12, "五味子": 6},
        {"丹参": 15, "川芎": 9},
        {"党参": 9, "白术": 12},
    ]
    assert [each[:2] for each in report.set_aside] == [(3, "人参"), (4, "丹参注射液"), (4, "细辛")]


def test_changes_beside_a_list(save):
    text = """处方,随症加减,减药
柴胡12g 黄芩9g 大枣4枚,加牡蛎30g,大枣
柴胡12g 黄芩9g,口渴者加天花粉12g,
柴胡12g 黄芩9g,黄芩改为6g,
柴胡12g 黄芩9g,随症加减,"""
    cases, report = prepare_cases(save(text))
    base = {"柴胡": 12, "黄芩": 9}
    assert dosed(cases) == [base | {"牡蛎": 30}, base, base | {"黄芩": 6}, base]
    assert {e.herb: e.reason for e in report.set_aside} == {
        "大枣": "removed",
        "天花粉": "conditional",
    }
    assert "expanded" not in cases


@pytest.mark.parametrize(
    ("first", "second", "yes"),
    [("1,2", "9,1", 1), ("3,1", "1,4", "2,3,4"), ("1,0", "9,1", ["1"]), ("2,1", "1,2", [2])],
)
def test_a_coded_matrix_needs_to_be_told_what_means_yes(save, first, second, yes):
    path = save(f"口苦,便秘,柴胡,大黄\n{first},1,0\n{second},0,1")
    with pytest.raises(tcm.InputError, match="symptoms are coded.*--yes-codes"):
        tcm.read_cases(path)
    cases = tcm.read_cases(path, yes_codes=yes)
    assert cases["symptoms"].tolist() == [["口苦"], ["便秘"]]
    assert cases["herbs"].tolist() == [["柴胡"], ["大黄"]]


def test_grades_from_nought_and_text_beside_a_matrix(save):
    text = "口苦,便秘,咳嗽,中药\n2,0,夜间干咳,柴胡\n0,3,无,大黄\n0,1,咳嗽痰多,杏仁"
    cases, report = prepare_cases(save(text))
    assert cases["symptoms"].tolist() == [["口苦", "干咳"], ["便秘"], ["便秘", "咳嗽", "痰多"]]
    assert "above 0 was read as present" in str(report)


@pytest.mark.parametrize("header", ["所见,所用\n", "门诊摘录\n所见,所用\n", ""])
def test_columns_are_known_by_what_they_hold(save, header):
    cases, report = prepare_cases(save(f"{header}口苦、脉弦,柴胡9g 黄芩6g\n便秘,大黄6g"))
    assert cases["symptoms"].tolist() == [["口苦", "脉弦"], ["便秘"]]
    assert dosed(cases) == [{"柴胡": 9, "黄芩": 6}, {"大黄": 6}]
    assert len(report.files[0].remarks) == 2


def test_a_history_or_an_allergy_is_not_todays_case(save):
    cases = tcm.read_cases(save("症状,既往病史,过敏药物,不良反应,中药\n口苦,咯血,麻黄,腹泻,柴胡"))
    assert (cases["symptoms"][0], cases["herbs"][0], cases["过敏药物"][0]) == (
        ["口苦"],
        ["柴胡"],
        "麻黄",
    )


def test_the_report_gives_statuses_parts_and_expansions(save):
    text = "症状,处方\n脉弦滑，胁痛已消失，无发热，小柴胡汤证,小柴胡汤加牡蛎\n口苦,柴胡9g 黄芩6g"
    cases, report = prepare_cases(save(text))
    assert cases["symptoms"][0] == ["脉弦", "脉滑"]
    assert cases["expanded"].tolist() == ["小柴胡汤", ""]
    for line in ["脉弦滑 -> 脉弦、脉滑", "胁痛 (resolved)", "发热 (denied)"]:
        assert line in str(report)


@pytest.mark.parametrize(
    "answer",
    ["麻黄汤证", "桂枝证", "黄芪", "加黄芪", "炒白术", "银花", "自拟止咳方", "咳喘合剂", "姜、枣"]
    + ["疏肝解郁", "养血润肤", "黄芩10g", "ma huang tang", "失眠方", "腰痛1号方加减"],
)
def test_a_remedy_among_the_symptoms_is_no_input(save, answer):
    cases = tcm.read_cases(save([["症状", "处方"], [f"口苦，{answer}", "柴胡 黄芩"]]))
    assert cases["symptoms"][0] == ["口苦"]


@pytest.mark.parametrize(
    "symptom", ["鬼压床", "尿如米汤", "头发稀疏", "泻下清水", "S12", "咳嗽服止咳糖浆"]
)
def test_a_symptom_that_sounds_like_a_remedy_stays(save, symptom):
    cases = tcm.read_cases(save([["症状", "处方"], [f"口苦，{symptom}", "柴胡 黄芩"]]))
    assert len(cases["symptoms"][0]) == 2


def test_syndromes_and_treatments_get_standard_columns(save):
    cases = tcm.read_cases(save("证型,治法,中药\n肝气郁结，脾气虚,疏肝理气,柴胡\n无,,甘草"))
    assert cases["证型"].tolist() == ["肝气郁结，脾气虚", "无"]
    assert [cell.count("证") for cell in cases["syndrome"]] == [2, 0]
    assert cases["treatment"].tolist() == ["疏肝理气", ""]


HERBS = ["柴胡", "黄芩", "人参", "大枣", "桂枝", "白芍", "茯苓", "白术", "当归", "川芎", "某某草"]


@pytest.mark.parametrize("seed", range(40))
def test_no_dosed_herb_vanishes_unreported(save, seed):
    rng, is_long = random.Random(seed), seed % 2
    rows, written = [["处方号", "症状", "中药", "剂量", "状态"], [0, "头痛", "甘草", "3", ""]], []
    for case in range(1, 9):
        herbs = rng.choices([*HERBS, "黄芪注射液"], k=rng.randint(2, 6))
        doses = rng.choices(["6", "9g", "12", "三钱", "0", "-6"], k=len(herbs))
        status = rng.choice(["", "", "已发药", "作废", "退费"])
        if is_long:
            for herb, dose in zip(herbs, doses, strict=True):
                rows.append([case, "口苦、咽干", herb, dose, rng.choice([status, ""])])
                written.append((len(rows), case, herb))
            continue
        leads = rng.choices(["，"] * 6 + ["。外洗：", "。痛甚加", "，去"], k=len(herbs))
        cell = "".join(
            f"{lead}{h}{rng.randint(0, 30)}g" for lead, h in zip(leads, herbs, strict=True)
        )
        listed = ["、".join(herbs), "、".join(doses)]
        rows.append([case, "口苦、咽干", *rng.choice([[cell[1:], ""], listed]), status])
        written += [(len(rows), case, herb) for herb in herbs]
    cases, report = prepare_cases(save(rows))
    kept = dict(zip(map(int, cases["处方号"]), cases["herbs"], strict=True))
    aside = {each[:2] for each in report.set_aside}
    for row, case, herb in written:
        assert row in dict(report.left_out) or (row, herb) in aside or herb in kept.get(case, ())
    assert all(dose is None or dose > 0 for doses in cases["doses"] for dose in doses)


@pytest.mark.parametrize("title", ["病案1", "医案", "主诉"])
def test_a_book_whose_first_line_could_head_a_column_is_still_a_book(save, title):
    text = f"{title}\n发热恶风，汗出。\n处方：桂枝9g，白芍9g\n二诊：咳嗽。\n前方加杏仁9g\n"
    cases = tcm.read_cases(save(text, "book.txt"))
    assert cases["symptoms"].tolist() == [["发热", "恶风", "汗出"], ["咳嗽"]]
    assert cases["herbs"].tolist() == [["桂枝", "白芍"], ["桂枝", "白芍", "苦杏仁"]]


def test_numbered_prescriptions_are_all_read(save):
    cases = tcm.read_cases(save("处方1\n桂枝9g 白芍9g\n处方2\n菊花9g 桑叶9g\n", "lists.txt"))
    assert cases["herbs"].tolist() == [["桂枝", "白芍"], ["菊花", "桑叶"]]


def test_a_case_above_the_headings_is_reported(save):
    rows = [["头痛", "川芎9g、白芷9g、细辛3g"], ["症状", "中药"], ["咳嗽", "桑叶9g、菊花9g"]]
    cases, report = prepare_cases(save(rows))
    assert cases["herbs"].tolist() == [["桑叶", "菊花"]]
    assert dict(report.left_out) == {1: "a herb list above the headings"}
