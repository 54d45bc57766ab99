"""Where notebooks, params and runs are: in the user's project if there is one, else the package."""

from pathlib import Path

from tcm_lib.core.fingerprint import PACKAGE


def root() -> Path:
    """The working folder, or its parent from inside `notebooks`, where JupyterLab starts kernels."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def shipped(folder: str) -> Path:
    """The package's own `notebooks` or `params`: inside a wheel, or beside a checkout's package."""
    in_wheel = PACKAGE / "project" / folder
    return in_wheel if in_wheel.is_dir() else PACKAGE.parent / folder


def notebooks() -> list[Path]:
    """The numbered notebooks, in order."""
    pattern = "[0-9][0-9]_*.ipynb"
    return sorted((root() / "notebooks").glob(pattern)) or sorted(
        shipped("notebooks").glob(pattern)
    )
