"""Build `.venv` if need be, then run one task: python tasks.py TASK.

The tasks are run, test, study, lab, lint, env, gpu and oldest.
This needs only the standard library, so it is the same command on Windows, without make.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV, OLDEST = ROOT / ".venv", ROOT / ".venv-oldest"
PROJECT, RECORDED = ROOT / "pyproject.toml", ROOT / "figures" / "versions.txt"
STAMP = "built-from.txt"
CONDA = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), "")
TASKS = {
    "env": [],
    "gpu": [],
    "run": ["tcm_lib run quick"],
    "study": ["tcm_lib run study --publish figures"],
    "test": ["pytest"],
    "oldest": ["pytest"],
    "lint": ["ruff check .", "ruff format --check .", "mypy"],
    "lab": ["jupyterlab notebooks/00_overview.ipynb --notebook-dir=."],
}


def activated(env: Path) -> dict[str, str]:
    """The environment variables that put `env` and its Jupyter kernel first."""
    folders = [env / "Scripts", env, env / "Library/bin"] if os.name == "nt" else [env / "bin"]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "JUPYTER_PREFER_ENV_PATH": "1"}


def python(env: Path) -> str:
    places = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((str(env / place) for place in places if (env / place).exists()), "")


def uses_conda(env: Path) -> bool:
    """Whether conda made the environment, or is about to."""
    return (env / "conda-meta").is_dir() if python(env) else bool(CONDA)


def call(env: Path, *command: str) -> None:
    status = subprocess.call(command, cwd=ROOT, env=activated(env))
    if status:
        sys.exit(status)


def lower_bounds() -> dict[str, str]:
    """Read by pattern, because the Python that runs this file may be too old for tomllib."""
    project = PROJECT.read_text(encoding="utf-8").partition("[project]")[2]
    return dict(re.findall(r'"([\w-]+)>=([\d.]+)', project))


def constraints(env: Path) -> list[str]:
    if env == OLDEST:
        return [f"{name}=={version}" for name, version in lower_bounds().items()]
    text = RECORDED.read_text(encoding="utf-8") if RECORDED.exists() else ""
    recorded = dict(re.findall(r"^([\w.-]+)==([^+\s]+)", text, re.MULTILINE))
    if uses_conda(env):
        recorded.pop("torch", None)  # pip must never swap conda's CPU build for its own
    # With `<=`, pip takes the recorded version, or the nearest older one that the platform has.
    return [f"{name}<={version}" for name, version in recorded.items()]


def install(env: Path, *arguments: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "constraints.txt")
        path.write_text("\n".join(constraints(env)), encoding="utf-8")
        options = ("--quiet", "--constraint", str(path))
        call(env, python(env), "-m", "pip", "install", *options, *arguments)


def create(env: Path) -> None:
    options = ("--yes", "--prefix", str(env))
    if env == OLDEST:
        bounds = lower_bounds()
        packages = ("python=3.11", "pip", "numpy={numpy}", "pytorch-cpu={torch}")
        options += ("--override-channels", "--channel", "conda-forge")
        call(env, CONDA, "create", *options, *(name.format(**bounds) for name in packages))
    elif CONDA:  # without the file's pip part, which `install` adds at the recorded versions
        recipe = (ROOT / "environment.yml").read_text(encoding="utf-8").partition("  - pip:")[0]
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "environment.yml")).write_text(recipe, encoding="utf-8")
            call(env, CONDA, "env", "create", *options, "--file", str(path))
    elif (3, 11) <= sys.version_info[:2] <= (3, 13):
        call(env, sys.executable, "-m", "venv", str(env))
    else:
        sys.exit("This needs Python 3.11 to 3.13, or else micromamba, mamba or conda.")


def preload_cpp_library(env: Path) -> None:
    """Make Python load conda's libstdc++ as it starts.

    A process keeps the first copy that it loads. TensorFlow's wheel finds the system's, which can
    be too old for conda's packages.
    """
    if (env / "lib/libstdc++.so.6").exists():
        line = "import ctypes, sys; ctypes.CDLL(sys.base_prefix + '/lib/libstdc++.so.6')\n"
        for packages in env.glob("lib/python3.*/site-packages"):
            (packages / "conda-libstdcxx.pth").write_text(line, encoding="utf-8")


def ensure(env: Path) -> None:
    # The recorded versions are left out, because every `make study` rewrites them.
    recipe = hashlib.sha256(PROJECT.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    if (stamp := env / STAMP).exists() and stamp.read_text() == recipe:
        return
    if not python(env):
        create(env)
    preload_cpp_library(env)
    install(env, "--editable", ".[dev]")
    if sys.platform == "darwin":
        install(env, "--no-deps", "spektral==1.3.*")
    stamp.write_text(recipe)


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    env = OLDEST if task == "oldest" else VENV
    if task == "gpu" and sys.platform != "linux":
        sys.exit("TensorFlow's GPU libraries are for Linux. On Windows, run this inside WSL2.")
    if task in ("gpu", "oldest") and not uses_conda(env):
        sys.exit(
            "This needs PyTorch's CPU build from conda. Install micromamba, mamba or conda, "
            f"delete {env.name} if it exists, and try again. See docs/installing.md."
        )
    ensure(env)
    if task == "gpu":
        install(env, "--editable", ".[dev,gpu]")
    for module in TASKS[task]:
        call(env, python(env), "-m", *module.split(), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
