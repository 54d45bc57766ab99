"""The notebooks themselves, executed on the starter corpus with the network out of reach."""

import json
import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

from tcm_lib.study import project
from tcm_lib.study.params import Params

NOTEBOOKS = project.notebooks()
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("研究 run")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder), "TCM_DATA_MIRROR": str(folder)}
    done = subprocess.run(
        [sys.executable, "-m", "tcm_lib", "run"],
        cwd=folder,
        env=os.environ | offline,
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"starter corpus, device " in done.stdout
    return folder / "runs" / "quick"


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
    outputs = [
        o
        for c in nbformat.read(run / "notebooks" / path.name, 4).cells
        for o in c.get("outputs", [])
    ]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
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
