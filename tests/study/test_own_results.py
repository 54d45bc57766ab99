"""Notebook 10's cells, run as a reader might: again, on other files, and out of order."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest
from matplotlib import pyplot

import tcm_lib as tcm
from tcm_lib.core.ownership import files_in
from tcm_lib.data.starter import practice_cases
from tcm_lib.data.writing import write_table, write_workbook
from tcm_lib.mining import charts
from tcm_lib.study import project

NOTEBOOK = nbformat.read(project.shipped("notebooks") / "10_your_own_data.ipynb", 4)
PARAMETERS, *CELLS = (cell.source for cell in NOTEBOOK.cells if cell.cell_type == "code")
RUNS = Path("runs")


class Kernel(dict):
    def run(self, *marks):
        """The cells that hold these texts."""
        for mark in marks:
            exec(next(cell for cell in CELLS if mark in cell), self)

    def run_all(self, without="no such cell", **parameters):
        """Each cell, even after an error. Returns the errors."""
        exec(PARAMETERS, self)
        self.update({"file": "a.csv", "models": ["ridge"], "support": 0.2, **parameters})
        errors = []
        for cell in CELLS:
            try:
                exec("" if without in cell else cell, self)
            except Exception as error:
                errors.append(error)
        return errors

    def folder(self, **parameters):
        assert self.run_all(**parameters) == []
        return self["workbook"].parent


def clinic(size, symptoms=False):
    cases = practice_cases(size, seed=size).assign(性别=["男", "女"] * (size // 2))
    return cases[["symptoms", "herbs"] if symptoms else ["herbs", "性别"]]


def contents():
    return {name: path.read_bytes() for name, path in files_in(RUNS).items()}


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in filter(lambda name: name.endswith("_chart"), dir(charts)):
        monkeypatch.setattr(charts, name, lambda *_, **__: pyplot.figure(figsize=(0.1, 0.1)))
    write_table(clinic(12), Path("a.csv"))
    yield Kernel()
    pyplot.close("all")


def test_no_input_replaces_anothers_results(kernel):
    for size, name in {14: "other/a.csv", 16: "a.xlsx", 18: "third/A.csv"}.items():
        write_table(clinic(size), Path(name))
    write_workbook({"2023": clinic(20), "2024": clinic(22)}, Path("book/a.xlsx"))
    write_table(pd.DataFrame({"written": ["伏令"], "standard": ["茯苓"]}), Path("names.csv"))
    inputs = [{"file": name} for name in ("a.csv", "other/a.csv", "a.xlsx", "third/A.csv")]
    inputs += [{"file": "book/a.xlsx", "columns": {"sheet": year}} for year in ("2023", "2024")]
    inputs += [{"aliases": "names.csv"}, {"group_by": "性别"}]
    folders = [kernel.folder(**parameters) for parameters in inputs]
    assert len({folder.name.casefold() for folder in folders}) == len(inputs)
    assert kernel.folder(file="other/a.csv", support=0.3) == folders[1]
    assert sorted(path.name for path in RUNS.iterdir()) == sorted(f.name for f in folders)
    assert "other" in (folders[1] / "input.txt").read_text("utf-8")


def test_new_content_or_fewer_cases_get_a_new_folder_without_the_old_model(kernel):
    write_table(clinic(40, symptoms=True), Path("a.csv"))
    first, before = kernel.folder(), contents()
    assert tcm.load(first / "model").rank([["发热"]], k=1)
    write_table(clinic(12), Path("a.csv"))
    assert not (kernel.folder() / "model").exists()
    kernel["cases"] = kernel["cases"].head(6)
    kernel.run(*CELLS[2:])
    assert before.items() <= contents().items()
    assert sorted(path.name for path in RUNS.iterdir()) == ["my-a", "my-a-2", "my-a-3"]


@pytest.mark.parametrize(
    "mishap",
    [
        {"file": "mistyped/a.csv"},
        {"file": "unreadable/a.csv"},
        {"columns": {"herbs": "no such column"}},
        {"group_by": "no such column"},
        {"file": "b.csv", "without": "CheckedResults("},
        {"file": "b.csv", "without": "results.read("},
        {"file": "b.csv", "without": "results.start("},
        {"without": "results.save_edges("},
        {"without": '"doses", chart'},
    ],
    ids=str,
)
def test_after_a_mishap_nothing_is_saved(kernel, mishap):
    write_table(pd.DataFrame({"a": [1], "b": [2]}), Path("unreadable/a.csv"))
    write_table(clinic(14), Path("b.csv"))
    kernel.folder()
    before = contents()
    assert "Nothing was saved" in str(kernel.run_all(**mishap)[-1])
    assert contents() == before


def test_one_cell_may_be_redone_but_settings_are_never_mixed(kernel):
    folder = kernel.folder()
    before = contents()
    kernel.run("rules_chart", "results.save()")
    assert contents().keys() == before.keys() and kernel["workbook"].parent == folder
    before, kernel["support"] = contents(), 0.5
    kernel.run("rules_chart")
    with pytest.raises(tcm.InputError, match="`support` has changed"):
        kernel.run("results.save()")
    assert contents() == before


def test_edited_results_and_renamed_folders_are_kept(kernel):
    folder = kernel.folder()
    edited = ["tables.xlsx", "figures/10_network.png", "figures/10_mine.png"]
    for name in edited:
        (folder / name).write_text("mine")
    assert kernel.folder() == folder
    assert list(contents().values()).count(b"mine") == 3
    assert [(folder / name).read_bytes() == b"mine" for name in edited] == [False, False, True]
    folder.rename(RUNS / "my-a-2")
    assert kernel.folder() == folder


def test_an_unwritable_place_is_refused_at_once(kernel):
    RUNS.touch()
    with pytest.raises(tcm.InputError, match="not a folder"):
        exec(PARAMETERS + CELLS[0].join("\n\n"), kernel)
