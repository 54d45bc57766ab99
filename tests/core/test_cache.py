import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core import cache
from tcm_lib.core.device import NETWORKS, placed
from tcm_lib.core.files import replacing
from tcm_lib.core.fingerprint import PACKAGE, fingerprint
from tcm_lib.core.rare_names import Unlisted
from tcm_lib.study.fits import fit

CASES = pd.DataFrame({"symptoms": [["a"], ["b"]], "herbs": [["x"], ["x", "y"]]})


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TCM_CACHE", str(tmp_path / "缓存 1"))


def seconds_of_fit():
    """No two real fits take the very same time, so equal times show a cache hit."""
    return cache.cached(fit, tcm.recommender("ridge"), CASES).cost.seconds


def test_a_repeated_call_is_served_from_disk():
    assert seconds_of_fit() == seconds_of_fit()


def test_runs_that_share_a_cache_do_the_work_once():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: seconds_of_fit(), range(4)))) == 1


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-9] + b"0" * 9])
def test_a_damaged_entry_is_rebuilt(tmp_path, damage):
    first = seconds_of_fit()
    (entry,) = tmp_path.rglob("*.pickle")
    entry.write_bytes(damage(entry.read_bytes()))
    assert first != seconds_of_fit() == seconds_of_fit()


def test_the_key_follows_data_settings_seed_and_device():
    ridge = tcm.recommender("ridge")
    calls = [
        (ridge, CASES),
        (ridge, CASES[::-1]),
        (ridge, CASES.assign(herbs=[["x"], ["y", "x"]])),
        (ridge, CASES.assign(herbs=[["x"], ["x", Unlisted("王某")]])),
        (ridge, CASES.assign(herbs=[["x"], ["x", "王某"]])),
        (ridge.changed(penalty=1), CASES),
        (ridge.changed(seed=1), CASES),
        (tcm.recommender("neighbours"), CASES),
    ]
    keys = {cache.key_of(partial(fit, *call)) for call in calls}
    assert cache.key_of(partial(fit, ridge.changed(), CASES.copy())) in keys
    assert len(keys) == len(calls)
    network = partial(fit, tcm.recommender("smgcn"), CASES)
    on_cpu, on_gpu = (cache.key_of(placed(network, {NETWORKS: each})) for each in ("cpu", "gpu"))
    assert on_cpu != on_gpu


def test_arrays_and_folders_count_by_content(tmp_path):
    assert fingerprint(np.zeros((2, 3))) != fingerprint(np.zeros((3, 2)))
    (tmp_path / "weights").write_text("1")
    before = fingerprint(tmp_path)
    (tmp_path / "weights").write_text("2")
    assert fingerprint(tmp_path) != before


def test_outside_code_is_never_cached():
    calls = []
    assert [cache.cached(lambda: calls.append(1) or len(calls)) for _ in range(2)] == [1, 2]


def test_the_key_follows_imported_code_and_tables_but_not_plots_or_comments(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "tcm_lib")
    script = """
import pathlib, time
from tcm_lib.core import fingerprint as f
def digest():
    f._closure.cache_clear(), f._inspect.cache_clear()
    f.LOADED_AT = time.time() + 1
    return f.code_digest("tcm_lib.recommenders.prdage")
for file, addition in [
    ("study/plots.py", "x = 1"), ("recommenders/prdage.py", "# note"),
    ("core/training_loop.py", "x = 1"), ("data/tables/symptoms.csv", "a,b,c,d,e,f"),
]:
    before = digest()
    with open(f.PACKAGE / file, "a") as source:
        source.write(addition + "\\n")
    print(digest() != before)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=copy.parent, text=True)
    assert output.split() == ["False", "False", "True", "True"]


def test_code_edited_since_it_was_loaded_is_not_cached(monkeypatch):
    edited = (PACKAGE / "study" / "fits.py").stat().st_mtime
    assert edited <= time.time()
    monkeypatch.setattr("tcm_lib.core.fingerprint.LOADED_AT", edited - 1)
    assert cache.key_of(partial(fit, tcm.recommender("ridge"), CASES)) is None


def test_a_failed_write_leaves_the_earlier_version(tmp_path):
    target = tmp_path / "out" / "result"

    def write(text, then=None):
        with replacing(target) as draft:
            draft.write_text(text)
            if then:
                raise then

    write("first")
    write("second")
    with pytest.raises(OSError, match="No space"):
        write("third", OSError("No space left on device"))
    assert target.read_text() == "second"
    assert list(target.parent.iterdir()) == [target]
