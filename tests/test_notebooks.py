"""The notebooks themselves, executed on the starter corpus and on a user's files, offline."""

import ast
import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext

import nbformat
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data import starter
from tcm_lib.data.writing import write_table
from tcm_lib.study import project
from tcm_lib.study.params import Params

NOTEBOOKS = project.notebooks()
STRAY = "欧阳晓燕"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def tcm_run(folder, *arguments):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder), "TCM_DATA_MIRROR": str(folder)}
    command = [sys.executable, "-m", "tcm_lib", "run", *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | offline, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    [run] = [path for path in (folder / "runs").iterdir() if path.is_dir()]
    return run


def outputs(run, name):
    cells = nbformat.read(run / "notebooks" / name, 4).cells
    return [output for cell in cells for output in cell.get("outputs", [])]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The quick run, in which each notebook ends by running the code of its exercises' answers."""
    folder = tmp_path_factory.mktemp("研究 run")
    (folder / "notebooks").mkdir()
    write_table(starter.formulas()[["herbs", "labels"]][::4], folder / "my_formulas.xlsx")
    for path in NOTEBOOKS:
        notebook = nbformat.read(path, 4)
        prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        answers = re.findall(r"```python\n(.*?)```", prose, re.DOTALL)
        notebook.cells += map(nbformat.v4.new_code_cell, answers)
        nbformat.write(notebook, folder / "notebooks" / path.name)
    return tcm_run(folder)


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    """Every notebook on a small clinic's files, in one of which a person's name has strayed."""
    folder, cases = tmp_path_factory.mktemp("own"), starter.practice_cases(130, seed=1)
    cases = cases[["symptoms", "herbs"]].set_axis(["症状", "处方"], axis=1)
    cases.iloc[3, 1].append(STRAY)
    formulas = starter.formulas()[::2]
    write_table(cases[:100], folder / "门诊.xlsx")
    write_table(cases[100:], folder / "other.csv")
    write_table(formulas[["herbs"]].assign(功效=formulas.labels.str[0]), folder / "formulas.csv")
    changes = ["corpus=门诊.xlsx", "test_files=other.csv", "formula_file=formulas.csv", "seeds=1"]
    changes += ["folds=2", "recommender_settings.prdage.recipe={epochs: 2, patience: 0}"]
    changes += ["anchors=[30]", "search_spaces.ridge=[{penalty: 1}]", "reference=ridge"]
    return tcm_run(folder, *(f"--set={change}" for change in changes))


@each_notebook
def test_committed_without_outputs_and_with_one_parameters_cell(path):
    cells = nbformat.read(path, 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert sum("parameters" in cell.metadata.get("tags", []) for cell in cells) == 1


@each_notebook
def test_only_the_parameters_cell_assigns_a_parameter(path):
    """Running the set-up cell again would otherwise pick up the later value."""
    cells = [c for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    code = "\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
    assert not set(re.findall(r"^(\w+) = ", code, re.MULTILINE)) & Params.model_fields.keys()


@each_notebook
def test_links_lead_to_files(path):
    text = "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (path.parent / link).exists()] == []


@each_notebook
def test_runs_without_noise_and_saves_results(run, path):
    assert [
        output.text for output in outputs(run, path.name) if output.get("name") == "stderr"
    ] == []
    assert any((run / "figures").glob(f"{path.name[:2]}_*.png"))


def test_every_figure_has_its_pdf_and_numbers_and_is_marked(run):
    for figure in (run / "figures").glob("*.png"):
        assert figure.with_suffix(".pdf").exists() and figure.with_suffix(".csv").exists()
        assert json.loads((run / "index" / f"{figure.stem}.json").read_bytes())["demonstration"]


def test_the_report_covers_both_papers(run):
    report = (run / "figures" / "README.md").read_text("utf-8")
    assert "not in this run" not in report
    assert "### PRDAGE" in report and "### TCM2Vec" in report


def test_prdage_learns_and_seen_formulas_are_scored_apart(run):
    scores = pd.read_csv(run / "figures" / "04_scores.csv").query("metric == 'P@5'")
    value = scores.set_index(["data", "model"]).value
    assert value["Seen formulas", "prdage"] > 2 * value["Seen formulas", "popularity"]
    assert value["Seen formulas", "prdage"] > value["Unseen formulas", "prdage"]


def test_the_notebooks_use_the_public_names():
    cells = [c for path in NOTEBOOKS for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    imports = [n for c in cells for n in ast.parse(c.source).body if isinstance(n, ast.ImportFrom)]
    public = ["tcm_lib", *(f"tcm_lib.{name}" for name in tcm.__all__)]
    inner = [n for n in imports if n.module.startswith("tcm_lib") and n.module not in public]
    assert sum(len(node.names) for node in inner) <= 20


@pytest.mark.parametrize("path", NOTEBOOKS[2:7], ids=lambda path: path.stem)
def test_a_model_is_shown_and_changed(run, path):
    shown = " ".join(str(output.get("data")) for output in outputs(run, path.name))
    assert re.search(r"```python\\n(def|class) ", shown)
    assert re.search(r"minus (TCM-GCN|reordering|LSTM|FMh2v|ConvNet).*[+-]0\.\d{4} \[", shown)


@each_notebook
def test_runs_on_a_users_files_and_says_so(own_run, path):
    assert [o.text for o in outputs(own_run, path.name) if o.get("name") == "stderr"] == []
    entries = [json.loads(p.read_bytes()) for p in own_run.glob(f"index/{path.name[:2]}_*.json")]
    stamps = {entry["stamp"] for entry in entries}
    assert stamps and stamps <= {"Data: 门诊.xlsx.", "Data: formulas.csv."}


def test_a_users_files_give_no_verdict_and_no_stray_name(own_run):
    report = (own_run / "figures" / "README.md").read_text("utf-8")
    assert "Ledger" not in report and "not issued from your data" in report
    assert "Notebook 06: several labels a formula. Each of these" in report
    tests = pd.read_csv(own_run / "figures" / "07_paired_tests.csv")
    assert set(tests.data) == {"门诊.xlsx", "other.csv"} and "ridge" not in set(tests.model)
    written = [*own_run.glob("figures/*.csv"), own_run / "fmh2v.txt"]
    assert not [path.name for path in written if STRAY in path.read_text("utf-8")]


def test_a_notebook_that_lacks_its_data_stops_with_the_reason(tmp_path):
    write_table(starter.formulas()[["herbs"]], tmp_path / "herbs.csv")
    run = tcm_run(tmp_path, "--set=corpus=herbs.csv", "--only=00,01,06")
    report = (run / "figures" / "README.md").read_text("utf-8")
    assert "Notebook 00: the rest of this notebook. herbs.csv has no symptoms." in report
    assert r"Set formula\_file" in report and (run / "figures" / "01_frequencies.png").exists()


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (['params = "quick"\nwidth = 128', "set-up"], 'settings = {"width": ...}'),
        (['params = "quick"', "# Parameters\nseed = 1", "set-up"], "Did you mean `seeds`"),
        (['params = "quick"\nwidth = 1', 'params = "quick"', "later = 1", "%time x"], None),
        (['params = "quick"\nn = 3\nseeds = n'], None),
    ],
)
def test_a_parameter_that_nothing_reads_is_an_error(history, message):
    with pytest.raises(tcm.InputError, match=message) if message else nullcontext():
        study = tcm.Study.from_notebook({"params": "quick", "In": history}, "settings")
        assert study.params.run_name == "quick"
