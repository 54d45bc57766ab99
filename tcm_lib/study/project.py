"""Where notebooks, params and runs are: in the user's project if there is one, else the package."""

import shutil
from pathlib import Path

from tcm_lib.core.files import replacing

PACKAGE = Path(__file__).parents[1]


def root() -> Path:
    """The working folder, or its parent from `notebooks`, where JupyterLab starts kernels."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def shipped(folder: str) -> Path:
    """The package's own copy of a folder: inside a wheel, or beside a checkout's package."""
    in_wheel = PACKAGE / "project" / folder
    return in_wheel if in_wheel.is_dir() else PACKAGE.parent / folder


def notebooks() -> list[Path]:
    """The numbered notebooks, in order."""
    pattern = "[0-9][0-9]_*.ipynb"
    return sorted((root() / "notebooks").glob(pattern)) or sorted(
        shipped("notebooks").glob(pattern)
    )


def copy_project(target: Path) -> tuple[int, int]:
    """Copy the notebooks, the params and all that they link to. Counts files copied and kept."""
    patterns = {"notebooks": "*.ipynb", "params": "*.yml", "figures": "*"}
    patterns |= {"docs": "*.md", "examples": "*.py"}
    files = [file for folder, pattern in patterns.items() for file in shipped(folder).glob(pattern)]
    missing = [file for file in files if not (target / file.parent.name / file.name).exists()]
    for file in missing:
        with replacing(target / file.parent.name / file.name) as draft:
            shutil.copyfile(file, draft)
    return len(missing), len(files) - len(missing)
