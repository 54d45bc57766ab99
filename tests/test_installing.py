import runpy
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from tcm_lib.study.project import PACKAGE

TASKS = runpy.run_path(str(PACKAGE.parent / "tasks.py"))
PROJECT = tomllib.loads(TASKS["PROJECT"].read_text("utf-8"))["project"]
REQUIRED = list(map(Requirement, PROJECT["dependencies"]))


def test_the_oldest_environment_has_every_dependency_at_its_bound():
    pins = dict(line.split("==") for line in TASKS["constraints"](TASKS["OLDEST"]))
    assert all(requirement.specifier.contains(pins[requirement.name]) for requirement in REQUIRED)


def test_the_checkouts_environment_follows_the_studys_versions():
    recorded = TASKS["RECORDED"].read_text("utf-8").splitlines()
    [keras] = [line for line in recorded if line.startswith("keras==")]
    assert keras.replace("==", "<=") in TASKS["constraints"](TASKS["VENV"])


def test_keras_works_after_tensorflow_was_imported_first():
    script = "import tensorflow, sqlite3, scipy.signal, keras; print(int(keras.ops.sum([1, 2])))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "3"
