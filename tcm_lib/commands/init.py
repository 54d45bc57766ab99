from pathlib import Path
from typing import Annotated

from typer import Argument


def init(folder: Annotated[Path, Argument(help="Your project's folder.")]) -> None:
    """Copy the notebooks and params into a folder, to edit. Nothing there is overwritten."""
    from tcm_lib.study.project import copy_project

    copied, kept = copy_project(folder)
    print(f"Copied {copied} files to {folder}, and left {kept} that were already there.")
    print("From that folder, use `tcm run` or `jupyter lab`.")
