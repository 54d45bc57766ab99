"""What a run does to the files around it. Notebooks are stood in for, so no kernel starts."""

from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

import tcm_lib as tcm
from tcm_lib.core.ownership import MANIFEST, ResultFolder, files_in
from tcm_lib.study import runner

RUN, PUBLISHED = Path("runs/quick"), Path("figures")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in ("01", "04"):
        save(Path(f"notebooks/{number}_toy.ipynb"), "")

    def run(seeds, names=("scored",), meanwhile=lambda staging: None, changes=None, **options):
        def execute_all(notebooks, staging, parameters):
            study = tcm.Study("quick", staging)
            for notebook in notebooks:
                for name in names:
                    draw(study, f"{notebook.name[:2]}_{name}", seeds)
                with ResultFolder(staging).adding("notebooks") as draft:
                    save(draft / "notebooks" / notebook.name, f'{{"cells": [], "run": {seeds}}}')
            meanwhile(staging)
            return {notebook.stem: 0.0 for notebook in notebooks}

        monkeypatch.setattr(runner, "execute_all", execute_all)
        return runner.run_study("quick", {"seeds": seeds, **(changes or {})}, **options)

    return run


def draw(study, name, seeds):
    study.figure(name, pyplot.figure(figsize=(1, seeds)), pd.DataFrame({"seeds": [seeds]}), "A.")


def save(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"mine: {path.name}" if text is None else text)


def mine(folder):
    files = files_in(folder).items()
    return {name for name, path in files if path.read_bytes().startswith(b"mine")}


def seeds_in(folder):
    return pd.read_csv(folder / "04_scored.csv").seeds.item()


def fail(_):
    raise tcm.InputError("A notebook failed.")


def test_users_files_outlive_a_run_and_ours_do_not(run):
    run(1, names=["scored", "dropped"], publish=PUBLISHED)
    others = [".DS_Store", "Thumbs.db", "04_my_notes.csv", ".ipynb_checkpoints/a", "old/04_a.png"]
    for folder in (RUN / "figures", PUBLISHED):
        for name in [*others, "README.md"]:
            save(folder / name)
    save(RUN / "notebooks" / "04_toy.ipynb")

    def meanwhile(staging):
        for folder in (RUN / "figures", PUBLISHED):
            save(folder / "04_meanwhile.csv")
        save(staging / "figures" / "04_misplaced.csv")

    run(2, meanwhile=meanwhile, publish=PUBLISHED)
    run(3, publish=PUBLISHED)
    for folder, more in {RUN / "figures": ["04_misplaced.csv"], PUBLISHED: []}.items():
        (kept,) = folder.glob("kept-*")
        assert mine(folder) == {*others, *more, "04_meanwhile.csv", f"{kept.name}/README.md"}
        assert seeds_in(folder) == 3 and not any(folder.glob("*dropped*"))
    assert [Path(name).name for name in mine(RUN / "notebooks")] == ["04_toy.ipynb"]
    assert [path.name for path in RUN.parent.iterdir() if path.is_dir()] == ["quick"]


def test_only_our_files_are_cleared_from_unfinished_folders(run):
    with pytest.raises(tcm.InputError):
        run(1, meanwhile=fail)
    (unfinished,) = RUN.parent.glob("quick~unfinished-*")
    save(unfinished / "notebooks" / "04_toy.ipynb")
    save(unfinished / "notes.txt")
    for name in ("quick~unfinished-ideas", "quick~unfinished-20270101"):
        save(RUN.parent / name / "figures" / "04_scored.csv")
    run(2)
    assert set(files_in(unfinished)) == {"notebooks/04_toy.ipynb", "notes.txt"}
    assert len(mine(RUN.parent)) == 4


def test_a_folder_without_a_manifest_loses_nothing_and_still_reports(run):
    run(1, names=["scored", "dropped"])
    (RUN / MANIFEST).unlink()
    save(RUN / "figures" / "04_scored.csv")
    save(RUN / "figures" / "04_my_notes.csv")
    for only in ("04", "01"):
        run(2, only=[only])
        report = (RUN / "figures" / "README.md").read_text("utf-8")
        assert "(01_scored.png)" in report and "(04_scored.png)" in report
        assert "04_dropped" not in report and len(mine(RUN)) == 2


def test_an_edited_result_stays_and_is_not_reported_as_ours(run):
    run(1)
    save(RUN / "figures" / "01_scored.csv")
    save(RUN / "figures" / "run.json")
    run(1, only=["04"])
    assert "edited or removed: 01\\_scored." in (RUN / "figures" / "README.md").read_text("utf-8")
    assert "figures/01_scored.csv" in mine(RUN) and len(mine(RUN)) == 2


@pytest.mark.parametrize("folders_too", [False, True])
def test_a_finished_run_is_kept_when_a_file_is_open(run, monkeypatch, folders_too):
    run(1)
    replace = Path.replace

    def open_in_excel(source, target):
        if folders_too or source.name == "04_scored.csv":
            raise PermissionError
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(tcm.InputError, match="kept in") as error:

        def lock(*arguments):
            patch.setattr(Path, "replace", open_in_excel)
            if folders_too:
                patch.setattr(Path, "rename", open_in_excel)
            finish(*arguments)

        finish = runner._finish
        patch.setattr(runner, "_finish", lock)
        run(2)
    assert seeds_in(RUN / "figures") == 1
    assert files_in(RUN).keys() == ResultFolder(RUN).unchanged().keys()
    run(3)
    kept = Path(str(error.value).partition("kept in ")[2])
    assert seeds_in(kept / "figures") == 2 and (kept / "report.html").exists()


def test_linked_folders_are_written_through(run):
    for link, real in {RUN: Path("disk/run"), PUBLISHED: Path("disk/figures")}.items():
        real.mkdir(parents=True)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(real.resolve())
    run(1, publish=PUBLISHED)
    run(2, publish=PUBLISHED)
    assert seeds_in(Path("disk/run/figures")) == seeds_in(Path("disk/figures")) == 2


def test_a_notebook_alone_and_a_sweep_keep_edited_files(run):
    changes = {"recommender_sweep": {"popularity": {}}, "practice_cases": 200}
    run(1, changes=changes)
    draw(tcm.Study(), "04_scored", 2)
    run(3, changes=changes)
    assert not any(RUN.rglob("kept-*"))
    save(RUN / "figures" / "04_scored.png")
    save(RUN / "sweep.csv")
    draw(tcm.Study(), "04_scored", 4)
    run(5, changes=changes, only=["sweep"])
    assert seeds_in(RUN / "figures") == 4 and len(mine(RUN)) == 2
    assert pd.read_csv(RUN / "sweep.csv").seed.nunique() == 5
