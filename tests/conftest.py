import os
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core import device


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TCM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_device():
    """One test's Study does not choose the next test's device."""
    device.use_device(device.default_device())


@pytest.fixture
def pretend_gpus(tmp_path):
    """The environment for a new process in which TensorFlow reports GPUs of these names."""
    folder = tmp_path / "driver"
    folder.mkdir()
    (folder / ("nvidia-smi.exe" if sys.platform == "win32" else "nvidia-smi")).touch(0o755)
    return lambda *names: (
        os.environ
        | {
            "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(Path(__file__).with_name("pretend_gpus")),
            "PRETEND_GPUS": ",".join(names),
        }
    )


@pytest.fixture
def notebook_function():
    """Gives a function that a notebook defines in a cell of its own."""

    def find(number, name):
        [path] = (Path(__file__).parents[1] / "notebooks").glob(f"{number}_*.ipynb")
        [cell] = [c for c in nbformat.read(path, 4).cells if c.source.startswith(f"def {name}(")]
        exec(cell.source, variables := {"np": np, "pd": pd, "tcm": tcm})
        return variables[name]

    return find


def pytest_runtest_setup(item):
    if item.get_closest_marker("public") and not os.environ.get("TCM_DATA_MIRROR"):
        pytest.skip("needs the public data: run `tcm fetch DIR` and set TCM_DATA_MIRROR")
