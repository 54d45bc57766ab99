"""The report, aliases, privacy, limits and written files."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import load_workbook
from typer import Typer
from typer.testing import CliRunner

import tcm_lib as tcm
from tcm_lib.commands.prepare import prepare
from tcm_lib.core.rare_names import private_names
from tcm_lib.data.dictionaries import herb_names, symptom_names
from tcm_lib.data.readers import prepare_cases
from tcm_lib.data.user_files import sheets, workbooks
from tcm_lib.data.writing import write_table, write_workbook

MESSY = """患者编号,姓名,电话,身份证号,年龄,症状,中药,备注
A07,王建国,13800138000,11010119900307123X,45,头疼、咳嗽，无发热,银花9g 炒白术10g 某某草 贝母,=1+1
A07,王建国,13800138000,,45,头痛、咳嗽,金银花 白术 某某草 贝母,王建国的家属电话139-0013-9000
A08,欧阳秀英,,,31,头痛,,
A09,李小龙,,,8,李小龙、怪症,伏令 13700137000 桂枝三钱 桂枝 李小龙,-
,李小龙,,,8,,某某汤加减,
,李小龙,,,8,,附子(先煎30分钟)15g 甘草,@总
"""
checked = settings(max_examples=60, derandomize=True, deadline=None)


@pytest.fixture
def messy(tmp_path):
    (tmp_path / "messy.csv").write_text(MESSY, encoding="utf-8")
    return tmp_path / "messy.csv"


def run(*arguments):
    app = Typer()
    app.command()(prepare)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_report_counts_everything(messy):
    cases, report = prepare_cases(messy)
    assert (report.rows_read, report.rows, report.duplicates) == (6, [2, 3, 5, 7], 1)
    assert [row for row, _ in sorted(report.left_out)] == [4, 6]
    assert (
        report.changed["herb", "银花", "金银花"] == report.changed["symptom", "头疼", "头痛"] == 1
    )
    assert report.unknown == {("herb", "某某草"): 2, ("herb", "伏令"): 1, ("symptom", "怪症"): 1}
    assert (report.ambiguous, report.denied) == ({("herb", "贝母"): 2}, {"发热": 1})
    for line in ["row 4: no herbs", "伏令 x1 (茯苓", "桂枝 is listed twice", "row 7: no symptoms"]:
        assert line in str(report)
    assert private_names(cases) == {"某某草", "伏令", "怪症"}


def test_read_cases_says_when_something_needs_a_look(messy, caplog):
    tcm.read_cases(messy)
    assert "rows left out 2" in caplog.text


def test_patients_are_grouped_and_never_named(messy):
    cases, report = prepare_cases(messy)
    assert cases["group"].tolist() == ["P1", "P1", "P2", "P2"]
    assert cases["患者编号"].tolist() == ["A07", "A07", "A09", ""]
    results = "".join(
        [cases.to_csv(), str(report), *(t.to_csv() for t in report.tables().values())]
    )
    for secret in ["建国", "秀英", "小龙", "138001", "0013-9000", "19900307", "13700"]:
        assert secret not in results


def test_names_and_numbers_under_unknown_headings_are_removed(tmp_path):
    rows = [
        f"{name},1380013800{n},张仲景,桂枝 白芍" for n, name in enumerate(["王芳", "李强", "赵敏"])
    ]
    (tmp_path / "a.csv").write_text("\n".join(["受访,号,医生,中药", *rows]), encoding="utf-8")
    assert list(tcm.read_cases(tmp_path / "a.csv")) == ["herbs", "formula", "医生"]


@pytest.mark.parametrize(
    "table", ["伏令,茯苓\n贝母,浙贝母\n", "标准名;原名\n茯苓;伏令\n浙贝母;贝母\n;怪症\n"]
)
def test_alias_tables(messy, tmp_path, table):
    (tmp_path / "aliases.csv").write_text(table, encoding="gb18030")
    cases, report = prepare_cases(messy, aliases=tmp_path / "aliases.csv")
    assert (cases["herbs"][0][-1], cases["herbs"][2][0]) == ("浙贝母", "茯苓")
    assert not report.ambiguous


def test_aliases_win_and_may_not_contradict_each_other(messy, tmp_path):
    assert tcm.read_cases(messy, aliases={"银花": "山银花"})["herbs"][0][0] == "山银花"
    (tmp_path / "aliases.csv").write_text("贝母,川贝母\n贝母,浙贝母", encoding="utf-8")
    with pytest.raises(tcm.InputError, match="both"):
        tcm.read_cases(messy, aliases=tmp_path / "aliases.csv")


def test_the_filled_in_report_is_an_alias_table(messy, tmp_path):
    tables = prepare_cases(messy)[1].tables()
    unknown = tables["unknown names"]
    unknown.loc[unknown["written"] == "伏令", "standard"] = "茯苓"
    write_workbook(tables, tmp_path / "report.xlsx")
    assert tcm.read_cases(messy, aliases=tmp_path / "report.xlsx")["herbs"][2][0] == "茯苓"


@pytest.mark.parametrize("name", ["clean.csv", "clean.xlsx"])
def test_written_files_read_back_unchanged(messy, tmp_path, name):
    run(messy, "-o", tmp_path / name)
    pd.testing.assert_frame_equal(tcm.read_cases(tmp_path / name), tcm.read_cases(messy))


def test_every_standard_name_reads_back_as_itself(tmp_path):
    herbs, symptoms = list(herb_names()), list(symptom_names())
    cases = pd.DataFrame(
        {"symptoms": symptoms[n::100], "herbs": herbs[n::100], "formula": ""} for n in range(100)
    )
    write_table(cases, tmp_path / "all.csv")
    assert tcm.read_cases(tmp_path / "all.csv").to_dict("list") == cases.to_dict("list")


def test_formulas_stay_text(messy, tmp_path):
    run(messy, "-o", tmp_path / "a.csv", "--report", tmp_path / "b.xlsx", "--keep-columns", "备注")
    written = (tmp_path / "a.csv").read_bytes()
    assert written.startswith(b"\xef\xbb\xbf") and b",'=1+1" in written
    write_table(pd.DataFrame({"=a": ["=1+1", "<r>x</r>"]}), tmp_path / "a.xlsx")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    rows = load_workbook(tmp_path / "a.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert [row[0].strip() for row in rows.to_python()] == ["=a", "=1+1", "<r>x</r>"]


def test_prepare_prints_csv_and_reports_apart(messy):
    result = run(messy)
    assert pd.read_csv(io.StringIO(result.stdout))["symptoms"][0] == "头痛、咳嗽"
    assert "cases kept 4" in result.stderr


def test_the_input_is_never_overwritten(messy):
    with pytest.raises(tcm.InputError, match="never overwritten"):
        run(messy, "-o", messy.parent / "." / messy.name)
    assert messy.read_text(encoding="utf-8") == MESSY


def test_a_locked_workbook_is_left_as_it_was(messy, tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError

    (tmp_path / "open.xlsx").write_bytes(b"earlier")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(tcm.InputError, match="open in Excel"):
        run(messy, "-o", tmp_path / "open.xlsx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["messy.csv", "open.xlsx"]
    assert (tmp_path / "open.xlsx").read_bytes() == b"earlier"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\xef\xbb\xbf\n ", "is empty"),
        ("a.csv", bytes(range(256)) * 9, "not readable text"),
        ("a.csv", b"symptoms,herbs\n", "no rows"),
        ("a.csv", b"symptoms,herbs\nfever,\n", "no usable case.*row 2: no herbs"),
        ("a.csv", b'symptoms,herbs\na,b\nc,"d\ne,f\n', "Row 3.*quotation mark"),
        ("a.csv", "头痛,桂枝,白芍\n1,2,1\n2,1,2".encode(), "coded 1 and 2"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.jsonl", b'{"herbs": "a"}\n{"herbs"', "line 2"),
        ("a.txt", "今天天气很好。".encode(), "no usable case"),
    ],
)
def test_unusable_files_get_one_clear_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(tcm.InputError, match=message) as error:
        tcm.read_cases(tmp_path / name)
    assert "\n" not in str(error.value)


def test_limits(messy, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["中药", "桂枝"])
        sheet.write("XFD1048576", "stray")
    with pytest.raises(tcm.InputError, match="stray cells"):
        tcm.read_cases(tmp_path / "far.xlsx")
    monkeypatch.setattr(workbooks, "MAX_EXPANDED_BYTES", (tmp_path / "far.xlsx").stat().st_size)
    with pytest.raises(tcm.InputError, match="expands past"):
        tcm.read_cases(tmp_path / "far.xlsx")
    for limit in ("MAX_ROWS", "MAX_BYTES"):
        monkeypatch.setattr(sheets, limit, 3)
        with pytest.raises(tcm.InputError, match="over the limit"):
            tcm.read_cases(messy)


WORDS = ["症状", "中药", "中药1", "剂量", "单位", "炮制", "编号", "姓名", "日期", "医案", "方名"]
WORDS += ["桂枝", "头痛", "前方", "同上", "桂枝汤", "9g", "0", "1", "2"]
WORDS += [
    "状态",
    "作废",
    "数量",
    "付数",
    "-9",
    "加减",
    "去桂枝",
    "诊次",
    "二诊",
    "3/4",
    "证型",
    "年龄",
]
cells = st.lists(st.sampled_from([*WORDS, '"', "、", " "]) | st.text(max_size=3), max_size=2).map(
    "".join
)


@settings(checked, max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS), max_size=5),
    st.lists(st.lists(cells, max_size=6), max_size=7),
    st.sampled_from([".csv", ".txt"]),
)
def test_any_table_gives_cases_or_an_input_error(tmp_path_factory, header, rows, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_text("\n".join(map(",".join, [header, *rows])), encoding="utf-8")
    with suppress(tcm.InputError):
        cases, report = prepare_cases(path)
        assert len(cases) == len(report.rows) and all(cases["herbs"]) and str(report)
    with suppress(tcm.InputError):
        assert all(tcm.read_formulas(path)["herbs"])


@checked
@given(st.binary(max_size=200), st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b'{"']))
def test_any_bytes_give_cases_or_an_input_error(tmp_path_factory, content, start):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(start + content)
    with suppress(tcm.InputError):
        assert all(tcm.read_cases(path)["herbs"])


@checked
@given(
    st.text("=+-@'\",;\n\t a1甲_x<>&", max_size=12).map(str.strip), st.sampled_from(["csv", "xlsx"])
)
@example(remark='" \n1', suffix="csv")
def test_any_remark_survives_writing(tmp_path_factory, remark, suffix):
    path = tmp_path_factory.getbasetemp() / f"remark.{suffix}"
    write_table(pd.DataFrame({"herbs": [["桂枝", "白芍"]], "remark": [remark]}), path)
    found = tcm.read_cases(path, keep_columns="remark")["remark"][0]
    assert found == remark or "某" in found  # what looks like an e-mail address is masked


def test_a_calculation_is_never_read_as_codes(tmp_path):
    (tmp_path / "a.csv").write_text("症状,处方\n头痛,=1+1\n=A2+7,桂枝\n发热,甘草\n", "utf-8")
    cases, report = prepare_cases(tmp_path / "a.csv")
    assert cases[["symptoms", "herbs"]].to_numpy().tolist() == [
        [[], ["桂枝"]],
        [["发热"], ["甘草"]],
    ]
    assert "spreadsheet calculation" in str(report) and "=A2+7" in str(report)
