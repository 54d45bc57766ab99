"""Saved models: complete, safe to write and safe to open."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core import model_folders
from tcm_lib.data.starter import practice_cases

RECOMMENDERS = "popularity ridge neighbours kgetm smgcn kdhr tcmpr prdage prdage-mean blend"
CLASSIFIERS = "linear linear-multi convnet recnet rcnnnet widedeepnet blend"
RELEASED_NAMES = [f"recommender-{name}" for name in RECOMMENDERS.split()]
RELEASED_NAMES += [f"classifier-{name}" for name in CLASSIFIERS.split()]
QUERY = ["恶寒", "发热", "无汗"]


@pytest.fixture(scope="module")
def model():
    return tcm.recommender("ridge").fit(practice_cases(200))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("released_models.zip"), folder)
    return folder


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_moved_blend_answers_alike_in_another_process_without_a_framework(tmp_path):
    blend = tcm.recommender(networks=1).fit(practice_cases(60))
    blend.save(tmp_path / "first")
    shutil.move(tmp_path / "first", tmp_path / "别处" / "模型")
    script = (
        "import json, sys, tcm_lib as tcm\n"
        f"advice = tcm.load({ascii('模型')}).recommend({ascii(QUERY)})\n"
        "heavy = {'keras', 'sklearn', 'tensorflow', 'torch'} & sys.modules.keys()\n"
        "print(json.dumps([advice.herb.tolist(), advice.probability.tolist(), sorted(heavy)]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "别处")
    here = blend.recommend(QUERY)
    assert json.loads(output) == [here.herb.tolist(), pytest.approx(here.probability.tolist()), []]


@pytest.mark.parametrize("name", RELEASED_NAMES)
def test_every_kind_of_released_model_still_gives_its_scores(released, name):
    """Version 0.1.0 wrote these folders from invented cases, and recorded their answers."""
    about, model = json.loads((released / "answers.json").read_bytes()), tcm.load(released / name)
    if name.startswith("recommender"):
        scores = model.scores(about["symptoms"])
        best = model.recommend(about["symptoms"][0], k=1).score[0]
        assert best == pytest.approx(scores.iloc[0].max(), abs=1e-5)
    else:
        scores = model.predict_proba(about["formulas"])
    expected = pd.DataFrame(about["answers"][name])
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, atol=2e-5)


def test_saving_replaces_an_earlier_model(saved):
    tcm.recommender("popularity").fit(practice_cases(20)).save(saved)
    assert type(tcm.load(saved)).__name__ == "Popularity"
    assert [path.name for path in saved.parent.iterdir()] == ["model"]


@pytest.mark.parametrize("target", ["model", "data", "data/notes.txt"])
def test_saving_never_overwrites_other_files(model, saved, tmp_path, target):
    for folder in (saved, tmp_path / "data"):
        folder.mkdir(exist_ok=True)
        (folder / "notes.txt").write_text("mine", encoding="utf-8")
    before = contents(tmp_path)
    with pytest.raises(tcm.InputError, match="not a saved model"):
        model.save(tmp_path / target)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_an_interrupted_save_leaves_the_earlier_model(model, saved, monkeypatch, failure):
    def fail(*args, **kwargs):
        raise failure

    before = contents(saved.parent)
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(type(failure)):
        model.save(saved)
    assert contents(saved.parent) == before and len(list(saved.parent.iterdir())) == 1


@pytest.mark.parametrize(
    "name", [model_folders.MANIFEST, model_folders.STATE, model_folders.ARRAYS]
)
@pytest.mark.parametrize("damage", ["cut", "emptied", "changed", "removed"])
def test_damage_gets_a_clear_error(saved, name, damage):
    content = (saved / name).read_bytes()
    changed = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    (saved / name).unlink()
    if damage != "removed":
        (saved / name).write_bytes(
            {"cut": content[:30], "emptied": b"", "changed": changed}[damage]
        )
    with pytest.raises(tcm.InputError, match="damaged|not a saved model"):
        tcm.load(saved)


def edit_manifest(folder, **changes):
    path = folder / model_folders.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes), encoding="utf-8")


@pytest.mark.parametrize(
    "change", [{"format": model_folders.FORMAT_WITH_NEEDS + 1}, {"model": "recommenders/next"}]
)
def test_a_newer_folder_asks_for_an_upgrade(saved, change):
    edit_manifest(saved, **change)
    with pytest.raises(tcm.InputError, match="newer release"):
        tcm.load(saved)


def test_pickled_arrays_are_refused(saved):
    np.savez(saved / model_folders.ARRAYS, a0=np.array([{}], object))
    edit_manifest(saved, sha256=model_folders._checksum(saved))
    with pytest.raises(tcm.InputError, match="damaged"):
        tcm.load(saved)
