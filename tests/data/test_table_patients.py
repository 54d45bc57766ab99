"""Who is one patient, and which visit a prescription refers to."""

import pytest

import tcm_lib as tcm
from tcm_lib.data.readers import prepare_cases

ID = "33010619850101{}"


@pytest.mark.parametrize(
    ("header", "rows", "groups"),
    [
        ("姓名", "李静 李静 周涛", "112"),
        ("姓名,性别", "李静,女 李静,男 李静,F", "121"),
        ("姓名,年龄", "李静,30岁 李静,62岁 李静,31", "121"),
        ("姓名,年龄,日期", "李静,30,2015-01-05 李静,38,2023-02-01", "11"),
        ("姓名,出生日期", "李静,1990-01-05 李静,1990-07-09", "12"),
        ("姓名,病历号", "李静,A1 李静,A2 李静, 周涛,A3 周涛,", "12344"),
        ("姓名,病历号", "李静,0 周涛,0 李静,0 周涛,7 吴敏,7", "12134"),
        ("姓名,门诊号", "李静,71 李静,72", "12"),
        ("姓名,性别,年龄,门诊号", "李静,女,30,71 李静,女,30,72", "11"),
        ("姓名,性别,年龄,门诊号", "李静,女,30,71 李静,女,30,72 李静,女,30,71", "121"),
        ("病历号,门诊号", "A1,71 A1,72 A2,71", "112"),
        ("身份证号,姓名", f"{ID.format('1000')},李静 {ID.format('1000')},周涛", "12"),
        ("身份证号,病历号", f"{ID.format('1234')},A1 {ID.format('1234')},A2", "11"),
        ("病历号,性别", "2.02301E+11,女 2.02301E+11,女", "00"),
        ("姓名,诊次", "王某,初诊 王某,二诊 王某,初诊 王某,复诊", "1122"),
        ("诊次", "二诊 初诊", "00"),
        ("诊次", "初诊 二诊 三诊 初诊 初诊 复诊", "111022"),
    ],
)
def test_who_is_one_patient(save, header, rows, groups):
    text = "\n".join([f"{header},中药", *(f"{row},桂枝 白芍" for row in rows.split())])
    assert "".join(g[1:] or "0" for g in tcm.read_cases(save(text))["group"]) == groups


def visits(save, heading, times):
    herbs = ["上方加葛根", "柴胡 黄芩", "桂枝 白芍"]
    rows = [["A1", time, cell] for time, cell in zip(times, herbs, strict=True)]
    return prepare_cases(save([["患者编号", heading, "处方"], *rows]))


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("日期", ["2023年11月2日", "20231009", "2023/10/20 14:05"]),
        ("日期", ["11/2/2023", "10/9/2023", "10/20/2023"]),
        ("日期", ["2/11/2023", "9/10/2023", "20/10/2023"]),
        ("日期", ["23-11-02", "23-10-09", "23-10-20"]),
        ("日期", ["45232", "45208", "2023.10.20"]),
        ("日期", ["Nov 2, 2023", "9 Oct 2023", "20-Oct-23"]),
        ("日期", ["11月2日", "十月九日", "10月20号"]),
        ("日期", ["2023-11-02 3:00 PM", "2023-11-02 8:00 AM", "2023-11-02 11:00 AM"]),
        ("诊次", ["十一诊", "初诊", "第10次"]),
    ],
)
def test_the_previous_visit_whatever_the_dates_look_like(save, heading, times):
    cases, _ = visits(save, heading, times)
    assert cases["herbs"][0] == ["桂枝", "白芍", "葛根"]
    assert cases["expanded"].tolist() == ["an earlier visit", "", ""]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["3/4/2023", "1/5/2023", "2/2/2023"], "day or the month first"),
        (["12月28日", "1月5日", "12月20日"], "no year"),
    ],
)
def test_an_ambiguous_order_is_reported(save, times, cause):
    cases, report = visits(save, "日期", times)
    assert len(cases) == 2 and cause in dict(report.left_out)[2]


def test_a_visit_without_a_date_takes_its_place_from_the_rows(save):
    cases, report = visits(save, "日期", ["2023-11-02", "", "2023-10-09"])
    assert cases["herbs"][0] == ["柴胡", "黄芩", "葛根"]
    assert "no date" in dict(report.notes)[2]


def test_references_by_number_and_date_stay_within_one_patient(save):
    text = """病历号,日期,处方
A1,2023-10-09,桂枝9g 白芍9g
A2,2023-10-16,大黄6g 芒硝3g
A1,2023-10-16,柴胡9g 黄芩6g
A1,2023-10-23,初诊方加葛根
A1,2023-10-30,10月16日方加牡蛎
A2,2023-10-30,10月9日方加厚朴"""
    cases, report = prepare_cases(save(text))
    assert cases["herbs"][3:].tolist() == [["桂枝", "白芍", "葛根"], ["柴胡", "黄芩", "牡蛎"]]
    assert list(dict(report.left_out)) == [7]


def test_a_narrative_may_refer_to_the_row_before(save):
    text = """病历号,日期,病历
A1,2023-10-16,项强，汗出。上方加葛根12g。
A2,2023-10-16,便秘，腹胀。上方加厚朴9g。
A1,2023-10-09,女，31岁。恶风，汗出。处方：桂枝9g 白芍9g 生姜3片。"""
    cases, report = prepare_cases(save(text))
    assert cases["herbs"].tolist() == [["桂枝", "白芍", "生姜", "葛根"], ["桂枝", "白芍", "生姜"]]
    assert (report.rows, list(dict(report.left_out))) == ([2, 4], [3])
    assert (cases["sex"][1], cases["age"][1], cases["visit"].tolist()) == ("女", 31, [2, 1])
