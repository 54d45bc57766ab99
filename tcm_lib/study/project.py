"""Where notebooks, params and runs are: in the user's project if there is one, else the package."""

import os
import shutil
from pathlib import Path

from tcm_lib.core.files import check_folder, replacing
from tcm_lib.core.files import project_root as root

PACKAGE = Path(__file__).parents[1]


def locate(file: str | Path) -> Path:
    """Relative to the notebook or to the project. Windows' "Copy as path" adds quotation marks."""
    path = Path(str(file).strip('" ')).expanduser()
    return root() / path if not path.exists() and (root() / path).exists() else path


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
    copies = {target / file.parent.name / file.name: file for file in files if file.is_file()}
    missing = [copy for copy in copies if not os.path.lexists(copy)]
    for folder in sorted({copy.parent for copy in missing}):
        check_folder(folder)
    for copy in missing:
        with replacing(copy) as draft:
            shutil.copyfile(copies[copy], draft)
    return len(missing), len(copies) - len(missing)
