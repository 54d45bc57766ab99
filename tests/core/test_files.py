"""Writes keep permissions, leave no drafts, and never cost the user a file."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import tcm_lib as tcm
from tcm_lib.cli import app
from tcm_lib.core import cache
from tcm_lib.core.files import SCRATCH, replacing
from tcm_lib.core.ownership import MANIFEST, ResultFolder, files_in
from tcm_lib.data import offline
from tcm_lib.data.starter import practice_cases
from tcm_lib.data.writing import write_csv
from tcm_lib.study import project, training

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and signals")
SAVING = """
import sys, time
from tcm_lib import cli
from tcm_lib.core.files import Path, replacing

def save():
    with replacing(Path(sys.argv[1])) as draft:
        draft.write_text("cases")
        print(flush=True)
        time.sleep(60)

cli.app = save
cli.main()
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(practice_cases(30)[["symptoms", "herbs"]], Path("cases.csv"))


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def texts(folder):
    return {name: path.read_text() for name, path in files_in(Path(folder)).items()}


def deliver(**contents):
    Path("new").mkdir(exist_ok=True)
    for name, text in contents.items():
        Path("new", name).write_text(text)
    ResultFolder(Path("out")).deliver({"set": {n: Path("new", n) for n in contents}}, ["set"])


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_a_new_set_replaces_only_our_unchanged_files(capsys):
    deliver(same="1", changed="1", stale="1", edited="1", edited_stale="1")
    for name in ("edited", "edited_stale", "notes", "taken"):
        Path("out", name).write_text("mine")
    deliver(same="1", changed="2", edited="2", taken="2")
    (kept,) = (path.name for path in Path("out").glob("kept-*"))
    mine = ["edited_stale", "notes", f"{kept}/edited", f"{kept}/taken"]
    ours = {"same": "1", "changed": "2", "edited": "2", "taken": "2"}
    assert texts("out") == ours | dict.fromkeys(mine, "mine")
    assert kept in capsys.readouterr().err

    Path("out/edited").write_text("mine again")
    deliver(edited="3")
    assert sorted(texts("out").values()) == ["3", *["mine"] * 4, "mine again"]


@pytest.mark.parametrize("failure", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("failing", range(5))
def test_a_set_arrives_whole_or_not_at_all(monkeypatch, failure, failing):
    deliver(first="1", edited="1", stale="1")
    Path("out/edited").write_text("mine")
    before, moves, replace = sorted(Path("out").iterdir()), iter(range(99)), Path.replace

    def unreliable(source, target):
        if next(moves) == failing:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    with pytest.raises(failure):
        deliver(first="2", edited="2")
    assert texts("out") == {"first": "1", "edited": "mine", "stale": "1"}
    assert sorted(Path("out").iterdir()) == before


def test_a_damaged_manifest_makes_every_file_the_users():
    deliver(first="1", stale="1")
    Path("out", MANIFEST).write_text("<<<<<<< HEAD")
    deliver(first="2")
    assert sorted(texts("out").values()) == ["1", "1", "2"]


def test_the_committed_figures_are_ours_even_with_windows_line_ends():
    project.copy_project(Path("clone"))
    for path in Path("clone/figures").glob("*.csv"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    deliver(first="1")
    ResultFolder(Path("clone/figures")).deliver({"published": files_in(Path("new"))}, ["published"])
    assert list(files_in(Path("clone/figures"))) == ["first"]


@posix
def test_links_in_a_folder_keep_leading_where_they_did():
    deliver(moved="1", linked="1")
    Path("out/moved").rename("elsewhere")
    Path("out/moved").symlink_to("../elsewhere")
    Path("thesis").write_text("mine")
    Path("out/linked").unlink()
    Path("out/linked").symlink_to("../thesis")
    deliver(moved="2", linked="2")
    assert Path("out/moved").is_symlink() and Path("elsewhere").read_text() == "2"
    assert Path("thesis").read_text() == next(Path("out").glob("kept-*/linked")).read_text()
    assert Path("thesis").read_text() == "mine"


@pytest.mark.parametrize(
    ("line", "name"),
    [("prepare cases.csv -o", "out.xlsx"), ("recommend 发热 -m model -o", "out.json")],
)
def test_an_output_file_is_kept_only_if_edited(line, name):
    command("train cases.csv -m popularity")
    command(f"{line} {name}")
    write_csv(practice_cases(40)[["symptoms", "herbs"]], Path("cases.csv"))
    command("train cases.csv -m popularity")
    command(f"{line} {name}")
    assert sorted(map(str, Path().iterdir())) == ["cases.csv", "model", name]
    Path(name).write_text("mine")
    command(f"{line} {name}")
    assert next(Path().glob(f"kept-*/{name}")).read_text() == "mine"
    assert Path(name).read_bytes() != b"mine"


@posix
@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("prepare cases.csv -o link.csv", "real.csv"),
        ("train cases.csv -m popularity -o link", "real/arrays.npz"),
    ],
)
def test_rewriting_follows_links_and_keeps_permissions_and_group(line, file):
    link, real = Path(line.split()[-1]), Path(Path(file).parts[0])
    link.symlink_to(real)
    command(line)
    group = 12345 if os.geteuid() == 0 else [os.getegid(), *os.getgroups()][-1]
    wanted = {real: 0o750, Path(file): 0o640}
    for path, rights in wanted.items():
        os.chown(path, -1, group)
        path.chmod(rights)
    before = Path(file).read_bytes()
    write_csv(practice_cases(40)[["symptoms", "herbs"]], Path("cases.csv"))
    command(line)
    assert link.is_symlink() and Path(file).read_bytes() != before
    assert {path: mode(path) for path in wanted} == wanted
    assert {path.stat().st_gid for path in wanted} == {group}


@posix
def test_a_draft_is_private_and_a_new_file_is_as_any_other():
    with replacing(Path("new")) as draft:
        draft.touch()
        assert mode(draft.parents[1]) & 0o077 == 0
    Path("plain").touch()
    assert mode("new") == mode("plain")


@posix
@pytest.mark.parametrize("place", ["output", "cache"])
def test_a_killed_save_is_cleared_and_a_live_one_is_not(place):
    folder = Path("out") if place == "output" else cache._entry("key").parent

    def drafts_after_a_save():
        cache.store("key", 1) if place == "cache" else deliver(first="1")
        return [path.name for path in folder.glob(f"{SCRATCH}*/work/*")]

    savers = [
        subprocess.Popen([sys.executable, "-c", SAVING, folder / name], stdout=subprocess.PIPE)
        for name in ("killed", "ended")
    ]
    for saver in savers:
        saver.stdout.readline()
    savers[0].kill()
    savers[0].communicate()
    assert drafts_after_a_save() == ["ended"]
    savers[1].send_signal(signal.SIGTERM)
    savers[1].communicate()
    assert not any(folder.glob(f"{SCRATCH}*"))


@pytest.mark.parametrize("place", ["cases.csv", "read-only"])
@pytest.mark.parametrize(
    "line",
    [
        "train absent.csv -o {}/model",
        "prepare absent.csv -o {}/new/out.csv",
        "prepare absent.csv --report {}/report.xlsx",
        "recommend --file absent.csv -m absent -o {}/out.json",
        "run --publish {}",
        "fetch {}",
        "init {}",
    ],
)
def test_an_unwritable_output_is_refused_before_any_work(monkeypatch, line, place):
    """Root ignores a folder's mode, so the refusal is a mock."""
    Path("read-only").mkdir()
    mkdir = os.mkdir

    def guarded(path, *arguments):
        if Path(path).parent.name == "read-only":
            raise PermissionError
        mkdir(path, *arguments)

    monkeypatch.setattr(os, "mkdir", guarded)
    monkeypatch.setattr(offline, "fetch", None)
    with pytest.raises(tcm.InputError, match=f"Cannot write .*{place}"):
        command(line.format(place))
    assert sorted(map(str, Path().rglob("*"))) == ["cases.csv", "read-only"]


def test_a_model_that_cannot_be_put_in_place_is_kept(monkeypatch):
    def open_in_excel(*_):
        raise PermissionError

    command("train cases.csv -m popularity")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", open_in_excel)
        patch.setattr(cache, "store", lambda *_: None)
        with pytest.raises(tcm.InputError, match="kept in") as error:
            command("train cases.csv -m ridge")
    assert type(tcm.load("model")).__name__ == "Popularity"
    command("train cases.csv -m popularity")
    assert type(tcm.load(str(error.value).partition("kept in ")[2])).__name__ == "Ridge"


def test_files_saved_beside_a_model_during_training_cost_neither(monkeypatch):
    command("train cases.csv -m popularity")
    train = training.train

    def interrupted(*arguments):
        for name in ("notes.txt", "state.json"):
            Path("model", name).write_text("mine")
        return train(*arguments)

    monkeypatch.setattr(training, "train", interrupted)
    command("train cases.csv -m ridge")
    assert type(tcm.load("model")).__name__ == "Ridge"
    assert Path("model/notes.txt").read_text() == "mine"
    assert next(Path("model").glob("kept-*/state.json")).read_text() == "mine"


def test_fetching_again_keeps_what_the_user_put_in_the_mirror(monkeypatch):
    deliver(weights="1")
    monkeypatch.setattr(offline, "registry", dict)
    monkeypatch.setattr(offline, "encoder_folder", lambda _: Path("new"))
    command("fetch mirror")
    for path in (Path("mirror/TERMS.txt"), next(Path("mirror/encoders").iterdir()) / "notes"):
        path.write_text("mine")
    command("fetch mirror")
    assert list(texts("mirror").values()).count("mine") == 2
