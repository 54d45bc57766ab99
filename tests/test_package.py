import ast
import os
import subprocess
import sys
from collections import Counter

import networkx as nx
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


def test_file_names_are_unique():
    names = Counter(path.name for path in PACKAGE.rglob("[!_]*.py"))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other():
    """Imports inside functions, and those for type checking, count too."""
    imports = nx.DiGraph()
    for path in PACKAGE.rglob("[!_]*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                targets = [node.module, *(f"{node.module}.{name.name}" for name in node.names)]
                imports.add_edges_from((module, target) for target in targets)
    assert list(nx.simple_cycles(imports)) == []
