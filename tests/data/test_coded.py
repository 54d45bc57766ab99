import pytest

from tcm_lib import InputError
from tcm_lib.data.coded import is_coded, read_coded

EXPECTED = {"symptoms": [["0", "1"], ["2"]], "herbs": [["7"], ["8", "9"]]}


@pytest.mark.parametrize(
    "content",
    [
        b"0 1\t7\n2\t8 9\n",
        b"\xef\xbb\xbf0 1\t7\r\n2\t8 9",
        b"\n0  1 \t 07\t\n\n2\t8 9 \n\n",
    ],
)
def test_one_file_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "train.txt").write_bytes(content)
    assert is_coded(path)
    assert read_coded(path).to_dict("list") == EXPECTED


@pytest.mark.parametrize("given", ["pre_symptoms_train.txt", "pre_herbs_train.txt"])
def test_either_file_of_a_pair(tmp_path, given):
    (tmp_path / "pre_symptoms_train.txt").write_bytes(b"0 1\n2\n")
    (tmp_path / "pre_herbs_train.txt").write_bytes(b"7\n8 9\n\n")
    assert read_coded(tmp_path / given).to_dict("list") == EXPECTED


def test_a_blank_line_in_a_pair_keeps_the_cases_aligned(tmp_path):
    (tmp_path / "symptoms.txt").write_bytes(b"1\n\n3\n")
    (tmp_path / "herbs.txt").write_bytes(b"7\n8\n9\n")
    assert read_coded(tmp_path / "herbs.txt").symptoms.tolist() == [["1"], [], ["3"]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"symptoms.txt": b"1 2\n"}, "line 1.*name them alike"),
        ({"symptoms.txt": b"1\n2\n", "herbs.txt": b"7\n"}, "has 2 lines.*has 1"),
        ({"symptoms.txt": b"1\t7\n2\t8\t9\n"}, "line 2.*one tab"),
        ({"symptoms.txt": b"1\t7\n2\t8.5\n"}, "line 2.*whole numbers"),
    ],
)
def test_a_broken_file_names_the_cause(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_coded(tmp_path / "symptoms.txt")


def test_a_table_with_a_header_is_not_coded(tmp_path):
    (path := tmp_path / "cases.tsv").write_bytes(b"symptoms\therbs\n1\t7\n")
    assert not is_coded(path)
