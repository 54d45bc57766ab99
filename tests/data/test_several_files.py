"""Books and tables read together, and prepared files read again."""

from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import tcm_lib as tcm
from tcm_lib.cli import app
from tcm_lib.data.readers import prepare_cases
from tcm_lib.data.writing import write_table

BOOK = """胁痛

林某，女，52岁。诊断：胁痛。
口苦，胁痛，脉弦。辨证：肝气郁结。治法：疏肝理气。
处方：柴胡12g 白芍9g 枳壳9g 甘草6g
外洗：苦参30g 黄柏20g
二诊：口苦，失眠。上方加酸枣仁15g。
"""
TABLE = """病历号,电话,证型,症状,用药情况,备注
A1,13800138000,脾气虚,乏力,党参9g 白术9g,下周再约
A1,13800138000,脾气虚,便溏,,
A2,13900139000,,咳嗽,桔梗6g 紫菀6g,
"""


def tcm_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_book_gives_its_fields_and_accounts_for_its_lines(save):
    cases, report = prepare_cases(save(BOOK, "book.txt"))
    first = cases.iloc[0]
    assert (first["chapter"], first["sex"], first["age"], first["diagnosis"]) == (
        "胁痛",
        "女",
        52,
        "胁痛",
    )
    assert (cases["line"].tolist(), cases["visit"].tolist()) == ([3, 7], [1, 2])
    assert first["syndrome"].startswith("肝") and first["treatment"] == "疏肝理气"
    assert cases["expanded"].tolist() == ["", "an earlier visit"]
    assert "line 6: 苦参, 黄柏 (external)" in str(report)


def test_files_are_joined_and_their_patients_are_not(save):
    paths = [save(TABLE, "2022.csv"), save(BOOK, "book.txt"), save(TABLE, "2023.csv")]
    cases, report = prepare_cases(paths, herbs="用药情况")
    assert cases["source"].tolist() == [path.name for path in paths for _ in range(2)]
    assert cases["group"].tolist() == ["P1", "P2", "P3", "P3", "P4", "P5"]
    assert report.tables()["left out"].to_numpy().tolist() == [
        ["2022.csv", 3, "no herbs"],
        ["2023.csv", 3, "no herbs"],
    ]
    assert "Left out (2023.csv):\n  row 3" in str(report)
    with pytest.raises(tcm.InputError, match="None of the files has a column '药'"):
        tcm.read_cases(*paths, herbs=["用药情况", "药"])
    with pytest.raises(tcm.InputError, match="given twice"):
        tcm.read_cases(paths[0], paths[0])


def test_a_record_number_with_its_name_is_one_patient_in_every_file(save):
    texts = [
        f"病历号,姓名,中药\nA1,林雅婷,柴胡 黄芩\nA2,{name},桂枝 白芍" for name in ("周涛", "吴敏")
    ]
    cases = tcm.read_cases([save(text, f"{n}.csv") for n, text in enumerate(texts)])
    assert cases["group"].tolist() == ["P1", "P2", "P1", "P3"]


def test_pseudonyms_of_two_prepared_files_stay_apart(save):
    text = "symptoms,herbs,formula,group\n口苦,柴胡、黄芩,,P1\n胁痛,柴胡、白芍,,P1\n"
    cases = tcm.read_cases(save(text, "a.csv"), save(text, "b.csv"))
    assert cases["group"].tolist() == ["P1", "P1", "P2", "P2"]


def test_no_input_is_overwritten(save):
    paths = [save(TABLE, "a.csv"), save(TABLE, "b.csv")]
    with pytest.raises(tcm.InputError, match="never overwritten"):
        tcm_command("prepare", *paths, "-o", paths[1])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("texts", "kept"),
    [
        ([BOOK], []),
        ([TABLE], ["电话", "备注"]),
        ([TABLE, BOOK], []),
        (["电话,中药\n13800138000,柴胡 黄芩"], ["电话"]),
        (["syndrome,状态,加减,中药\n脾虚,正常,去黄芩,柴胡 黄芩 白术"], []),
        (["处方号,药名,数量\n1,柴胡,9\n1,黄芩,6\n2,人参,9"], []),
    ],
)
def test_whatever_is_written_reads_back_unchanged(save, tmp_path, texts, kept, suffix):
    paths = [save(text, f"{n}.{'txt' if text is BOOK else 'csv'}") for n, text in enumerate(texts)]
    write_table(cases := tcm.read_cases(paths, keep_columns=kept), out := tmp_path / f"a.{suffix}")
    pd.testing.assert_frame_equal(tcm.read_cases(out), cases)


@pytest.mark.parametrize("name", ["clinic", "pharmacy", "book"])
def test_files_that_an_earlier_release_prepared_open_whole(tmp_path, name):
    """Their inputs were invented. They hold columns that the allow-list would now drop."""
    path = Path(__file__).with_name("released") / f"{name}.csv"
    write_table(tcm.read_cases(path), tmp_path / "again.csv")
    before, after = (pd.read_csv(p, dtype=str) for p in (path, tmp_path / "again.csv"))
    pd.testing.assert_frame_equal(after[before.columns], before)


def test_our_headings_alone_do_not_make_a_file_prepared(save):
    cases = tcm.read_cases(save("symptoms,herbs,formula,name,street\n口苦,柴胡,,Ann Lee,Elm Row"))
    assert list(cases) == ["symptoms", "herbs", "formula", "group"]


def test_the_commands_take_the_codes_that_mean_yes(save):
    path = save("口苦,便秘,柴胡,大黄,籍贯\n1,2,1,2,绍兴\n2,1,2,1,宁波")
    printed = tcm_command("prepare", path, "--yes-codes", "1", "--keep-columns", "籍贯").stdout
    assert "口苦,柴胡," in printed and "宁波" in printed
    assert "2 test cases" in tcm_command("audit", path, path, "--yes-codes", "1").stdout.lower()


def test_an_item_of_a_prepared_file_does_not_take_away_the_next(save):
    text = "symptoms,herbs,formula,group\n既往有高血压、头晕,天麻,,P1\n其子代诉、咳嗽,桔梗,,P2"
    assert [cell[-1] for cell in tcm.read_cases(save(text))["symptoms"]] == ["头晕", "咳嗽"]
