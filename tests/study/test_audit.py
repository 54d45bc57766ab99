import subprocess
import sys

import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.sources import fetch


def cases(*rows):
    """Each row is 'symptoms|herbs', a letter per name."""
    lists = [[list(half) for half in row.split("|")] for row in rows]
    return pd.DataFrame(lists, columns=["symptoms", "herbs"])


TRAIN = cases("ab|WXY", "c|WZ", "d|W")


def test_each_finding_marks_the_right_cases():
    test = cases("ba|YXW", "ab|WXYZ", "c|X", "e|WZ", "ae|Q").set_axis(list("vwxyz"))
    audit = tcm.audit(TRAIN, test)
    marked = {name: "".join(column.index[column]) for name, column in audit.cases.items()}
    assert marked == {
        "duplicate": "v",
        "near_duplicate": "w",  # 5 of 6 names
        "shared_symptoms": "vwx",
        "shared_herbs": "vy",
        "unseen_symptom": "yz",
        "no_known_symptom": "y",
        "unseen_herb": "z",
    }
    assert (audit.duplicates, audit.near_duplicates, audit.shared_symptom_sets) == (1, 1, 3)
    assert (audit.unseen_symptoms, audit.unseen_herbs) == (["e"], ["Q"])
    assert audit.summary().loc["same symptom set as a training case"].tolist() == [3, 0.6]


def test_lookup_recalls_a_symptom_set_and_otherwise_gives_the_commonest_herbs():
    train = cases("ab|X", "c|W", "d|W")
    scores = tcm.audit(train, cases("ba|X", "a|W", "a|W", "a|X")).scores
    assert scores["P@1"].to_dict() == {"popularity": 0.5, "lookup": 0.75}


def test_a_symptom_code_is_not_a_herb_code():
    audit = tcm.audit(cases("12|345"), cases("345|12"))
    assert (audit.duplicates, audit.near_duplicates) == (0, 0)


def test_a_test_set_of_nothing_but_copies():
    audit = tcm.audit(TRAIN, TRAIN)
    assert (audit.duplicates, audit.near_duplicates) == (3, 0)


def test_spreadsheets_are_standardised_before_they_are_compared(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("症状,处方\n恶寒、头痛,麻黄9g 桂枝6g 苦杏仁9g\n", encoding="utf-8")
    test.write_text("症状,处方\n頭痛，惡寒,杏仁、桂枝、麻黃\n泄泻,白术、茯苓\n", encoding="gb18030")
    audit = tcm.audit(train, str(test))
    assert audit.duplicates == 1
    assert sorted(audit.unseen_herbs) == ["白术", "茯苓"]


def test_command_line(tmp_path):
    (tmp_path / "train.txt").write_bytes(b"1 2\t7 8\n3\t9\n")
    (tmp_path / "test.txt").write_bytes(b"2 1\t8 7\n4\t9\n")
    command = [sys.executable, "-c", "from tcm_lib.cli import main; main()", "audit", "train.txt"]
    options = {"cwd": tmp_path, "capture_output": True, "encoding": "utf-8"}
    assert "1   50.0%  identical" in subprocess.run([*command, "test.txt"], **options).stdout
    failed = subprocess.run([*command, "absent.txt"], **options)
    assert failed.returncode == 2
    assert "absent.txt" in failed.stderr
    assert len(failed.stderr.splitlines()) == 1


def test_bad_tables_get_a_clear_error():
    with pytest.raises(tcm.InputError, match="no 'herbs' column"):
        tcm.audit(TRAIN, TRAIN[["symptoms"]])
    with pytest.raises(tcm.InputError, match="No test case has any herbs"):
        tcm.audit(TRAIN, cases("a|"))


@pytest.mark.public
def test_the_fields_two_benchmarks():
    assert tcm.audit(fetch("smgcn", "train.txt"), fetch("smgcn", "test.txt")).duplicates == 0
    assert tcm.audit(*tcm.datasets.ptm()).duplicates == 1160
    files = [fetch("ptm", f"pre_symptoms_{part}.txt") for part in ("train", "test")]
    assert tcm.audit(*files).duplicates == 1160


@pytest.mark.parametrize("content", [b"1 2,7 8\n3,9\n", b"My cases\n1 2\t7 8\n", b'"1 2"\t"7"\n'])
def test_codes_in_another_layout_get_a_message_that_says_what_to_change(tmp_path, content):
    (path := tmp_path / "cases.txt").write_bytes(content)
    with pytest.raises(tcm.InputError, match="If it is id-coded"):
        tcm.audit(path, path)
    path.write_bytes(b"symptoms,herbs\n1 2,7 8\n3,9\n")
    assert tcm.audit(path, path).duplicates == 2
