import ast
import os
import subprocess
import sys

import pytest

from tcm_lib.study.project import PACKAGE

ORDER = [
    "core",
    "text",
    "data",
    "evaluation",
    "embeddings",
    "recommenders",
    "classifiers",
    "study",
    "mining",
    "commands",
]


@pytest.mark.parametrize("package", ORDER)
def test_imports_go_one_way(package):
    imported = {
        node.module.split(".")[1]
        for path in (PACKAGE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tcm_lib.")
    }
    assert imported <= set(ORDER[: ORDER.index(package) + 1])


def test_heavy_libraries_load_only_on_need():
    script = """
import sys, tcm_lib as tcm, tcm_lib.cli
assert "pandas" not in sys.modules
from tcm_lib.study.models import CLASSIFIERS, RECOMMENDERS
[*map(tcm.recommender, RECOMMENDERS), *map(tcm.classifier, CLASSIFIERS)]
print({"keras", "tensorflow", "torch"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_keras_loads_without_noise():
    command = [sys.executable, "-c", "from tcm_lib.core.framework import ops; ops.ones(2) + 1"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"TCM_DEVICE": "cpu"})
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
