"""The docs' code runs, and the docs cover every public name."""

import re
import runpy
import shutil
import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data import starter
from tcm_lib.data.writing import write_table
from tcm_lib.study.project import PACKAGE

ROOT = PACKAGE.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
CASES = starter.practice_cases(80)
FORMULAS = starter.formulas()[["name", "herbs", "labels"]][::3]
SPLIT = tcm.split(CASES)


@pytest.fixture
def small_world(tmp_path, monkeypatch):
    """The files that the pages name, and small stand-ins for downloads and for whole runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    shutil.copy(ROOT / "examples" / "bag_of_symptoms.py", tmp_path)
    files = {"clinic.xlsx": CASES, "batch.csv": CASES, "formulas.xlsx": FORMULAS}
    files |= {"2023.xlsx": CASES.rename(columns={"herbs": "用药"})}
    files |= {"formulas.csv": FORMULAS.rename(columns={"labels": "分类"})}
    for name, table in files.items():
        write_table(table, tmp_path / name)
    (tmp_path / "book.txt").write_text("王左。发热恶风，汗出。宜桂枝汤。", "utf-8")
    stand_ins = {
        "data.benchmarks.smgcn": SPLIT,
        "data.benchmarks.ptm": SPLIT,
        "data.labelled_formulas.fd2": FORMULAS,
        "data.pretraining.pretraining_corpus": FORMULAS,
        "study.transfer.transfer": {},
        "study.runner.run_study": tmp_path,
        "study.experiments.visit_scores.visit_scores": pd.DataFrame(),
        "recommenders.prdage.encoder_identity": "ngrams",
    }
    for name, result in stand_ins.items():
        module, _, function = name.rpartition(".")
        original = getattr(__import__(f"tcm_lib.{module}", fromlist=[function]), function)
        monkeypatch.setattr(f"tcm_lib.{name}", mock.create_autospec(original, return_value=result))
    wording = "tcm_lib.recommenders.prdage.wording_vectors"
    monkeypatch.setattr(wording, lambda names, *_: tcm.vectors.wording_vectors(names, "ngrams"))
    slurm = SimpleNamespace(SLURMCluster=lambda **_: nullcontext(mock.Mock()))
    monkeypatch.setitem(sys.modules, "dask_jobqueue", slurm)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CODE.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_the_code_of_a_page_runs(page, small_world):
    variables = {"tcm": tcm, "cases": CASES.copy(), "train": SPLIT[0], "test": SPLIT[1]}
    for indent, block in CODE.findall(page.read_text("utf-8")):
        exec(compile(re.sub(f"(?m)^{indent}", "", block), page, "exec"), variables)


def test_the_keras_example_is_short_and_prints_a_table(small_world, capsys):
    example = ROOT / "examples" / "attention.py"
    assert len(example.read_text("utf-8").splitlines()) < 50
    model = runpy.run_path(example, run_name="__main__")["Attention"](epochs=150)
    result = tcm.compare({"popularity": "popularity", "attention": model}, *SPLIT, seeds=1)
    assert result.difference("attention", "popularity").low > 0
    assert re.search(r"\nridge & \\textbf.*\nattention & ", capsys.readouterr().out)


def test_every_public_name_exists_and_is_in_the_reference():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    sections = dict(re.findall(r"^## `([\w.]+)`(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL))
    for heading, section in sections.items():
        namespace = getattr(tcm, heading[4:], tcm)
        listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", section)))
        inner = [name[4:] for name in sections if name != "tcm"] if namespace is tcm else []
        assert sorted(listed + inner) == namespace.__all__
        assert all(getattr(namespace, name) is not None for name in listed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (target := page.parent / path if path else page).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
