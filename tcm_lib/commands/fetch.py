from pathlib import Path
from typing import Annotated

from typer import Argument


def fetch(folder: Annotated[Path, Argument(help="Where to gather the files.")]) -> None:
    """Gather the public data and the text encoder in a folder that works offline."""
    from tcm_lib.data.offline import gather

    gather(folder)
    print(f"Done. To use it, set TCM_DATA_MIRROR to {folder.resolve()}")
