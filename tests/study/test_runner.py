import errno
import json
import os
import re
import subprocess
import sys
import time

import nbformat
import psutil
import pytest

import tcm_lib as tcm
from tcm_lib.study import project, runner

TCM = [sys.executable, "-m", "tcm_lib"]
SETUP = "import pandas as pd, tcm_lib as tcm\nstudy = tcm.Study.from_notebook(globals())"
TABLE = "study.table('{}_seeds', pd.DataFrame({{'seeds': [study.params.seeds]}}), 'Seeds.')"


def write_notebook(number, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in ("params = 'quick'", SETUP, *sources)]
    cells[0].metadata["tags"] = ["parameters"]
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=metadata), f"notebooks/{number}_toy.ipynb"
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "研究 {1}" / "notebooks").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    return folder.parent


def test_a_failed_run_names_its_cause_and_leaves_the_earlier_figures_whole(here, monkeypatch):
    write_notebook("01", TABLE.format("01"))
    run = runner.run_study("quick", {"seeds": 4}, publish=here / "figures")
    assert (run / "figures" / "01_seeds.csv").read_text("utf-8-sig").split() == ["seeds", "4"]
    before = contents(run), contents(here / "figures")

    write_notebook("01", TABLE.format("01"), "ratio = 1 / 0")
    with pytest.raises(tcm.InputError, match=r"01_toy.*cell \[5\], `ratio = 1 / 0`: ZeroDivision"):
        runner.run_study("quick", publish=here / "figures")
    assert (contents(run), contents(here / "figures")) == before

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(runner, "execute_all", lambda *_: {"01_toy": 0.0})
    monkeypatch.setattr(runner, "write_report", full_disk)
    with pytest.raises(OSError, match="No space"):
        runner.run_study("quick", publish=here / "figures")
    assert (contents(run), contents(here / "figures")) == before


def test_a_chosen_notebook_runs_alone_and_the_report_says_what_is_older(here):
    for number in ("01", "02"):
        write_notebook(number, TABLE.format(number))
    runner.run_study("quick", {"seeds": 4}, only=["1"])
    figures = runner.run_study("quick", {"seeds": 5}, only=["02_toy.ipynb"]) / "figures"
    assert json.loads((figures / "run.json").read_bytes())["notebooks"]["01_toy"][
        "earlier parameters"
    ] == {"seeds": 4}
    assert "other parameters: 01" in (figures / "README.md").read_text("utf-8")
    with pytest.raises(tcm.InputError, match="Did you mean '02_toy'"):
        runner.run_study(only=["02_tyo"])


def test_a_killed_run_resumes_without_repeating_its_fits(here):
    write_notebook(
        "01",
        "seconds = study.compare(['ridge'], study.main)['Seen formulas'].costs.seconds.sum()",
        "import os, time\nfirst = not os.path.exists('log')\n"
        "with open('log', 'a') as log: print(seconds, file=log)\ntime.sleep(100 * first)",
    )
    started = psutil.Popen([*TCM, "run"])
    while not ((here / "log").exists() and (here / "log").read_text()):
        assert started.poll() is None
        time.sleep(0.1)
    with pytest.raises(tcm.InputError, match="Another run"):
        runner.run_study()
    for process in [started, *started.children(recursive=True)]:
        process.kill()
    started.wait()
    runner.run_study()
    first, second = (here / "log").read_text().split()
    assert first == second
    assert [path.name for path in (here / "runs").iterdir() if path.is_dir()] == ["quick"]


def test_notebooks_side_by_side_take_turns_at_the_workers(here):
    for number in ("01", "02"):
        write_notebook(
            number,
            "import functools, time\n"
            "study.run([functools.partial(time.sleep, 0)])\n"
            "with open('log', 'a') as log: print('start', file=log)\n"
            "time.sleep(2)\n"
            "with open('log', 'a') as log: print('end', file=log)",
        )
    runner.run_study("quick", {"workers": 2})
    assert (here / "log").read_text().split() == ["start", "end", "start", "end"]


def test_the_variable_sets_the_device_unless_the_params_do(here, monkeypatch):
    write_notebook("01", "open('log', 'a').write(study.params.device + ' ')")
    monkeypatch.setenv("TCM_DEVICE", "cpu")
    runner.run_study()
    runner.run_study("quick", {"device": "auto"})
    assert (here / "log").read_text().split() == ["cpu", "auto"]


def test_init_never_overwrites(here):
    (mine := here / "notebooks" / "00_overview.ipynb").write_text("mine")
    assert project.copy_project(here)[1] == 1
    assert mine.read_text() == "mine" and (here / "params" / "study.yml").exists()
    for notebook in (here / "notebooks").iterdir():
        links = re.findall(r"\]\((\.\./[^)#]+)", notebook.read_text("utf-8"))
        assert [link for link in links if not (notebook.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [("方剂𠮷=1", "Unknown Params setting '方剂"), ("device=gpu", "finds none")],
)
def test_an_error_is_one_line_on_a_gbk_console(change, message):
    variables = os.environ | {"PYTHONIOENCODING": "gbk", "CUDA_VISIBLE_DEVICES": "-1"}
    run = subprocess.run([*TCM, "run", "--set", change], env=variables, capture_output=True)
    (line,) = run.stderr.decode("gbk").splitlines()
    assert run.returncode == 2 and message in line
