"""Build `.venv` if need be, then run one task: python tasks.py run|test|study|lab|lint|env.

This needs only the standard library, so it is the same command on Windows, without make.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
STAMP = VENV / "built-from.txt"
TASKS = {
    "env": [],
    "run": ["tcm_lib run quick"],
    "study": ["tcm_lib run study --publish figures"],
    "test": ["pytest"],
    "lint": ["ruff check .", "ruff format --check .", "mypy"],
    "lab": ["jupyterlab notebooks/00_overview.ipynb --notebook-dir=."],
}


def activated() -> "dict[str, str]":
    """The environment variables that put `.venv` and its Jupyter kernel first."""
    folders = [VENV / "Scripts", VENV, VENV / "Library/bin"] if os.name == "nt" else [VENV / "bin"]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "JUPYTER_PREFER_ENV_PATH": "1"}


def python() -> str:
    places = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((str(VENV / place) for place in places if (VENV / place).exists()), "")


def call(*command: str) -> None:
    status = subprocess.call(command, cwd=ROOT, env=activated())
    if status:
        sys.exit(status)


def create_environment() -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        call(conda, "env", "create", "--yes", "--prefix", str(VENV), "--file", "environment.yml")
    elif (3, 11) <= sys.version_info[:2] <= (3, 13):
        call(sys.executable, "-m", "venv", str(VENV))
    else:
        sys.exit("This needs Python 3.11 to 3.13, or else micromamba, mamba or conda.")


def ensure_environment() -> None:
    declared = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if STAMP.exists() and STAMP.read_text() == declared:
        return
    if not python():
        create_environment()
    call(python(), "-m", "pip", "install", "--quiet", "--editable", ".[dev]")
    if sys.platform == "darwin":
        call(python(), "-m", "pip", "install", "--quiet", "--no-deps", "spektral==1.3.*")
    STAMP.write_text(declared)


if __name__ == "__main__":
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    ensure_environment()
    for module in TASKS[task]:
        call(python(), "-m", *module.split(), *arguments)
