"""Progress bars that stay out of logs and executed notebooks."""

import os
import sys
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import TextIO, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
_showing = Lock()  # a notebook cannot redraw nested bars, so only the outermost is shown


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Show a bar once the work has taken a second, if somebody is watching."""
    watched = "TCM_QUIET" not in os.environ and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    if not (watched and _showing.acquire(blocking=False)):
        yield from items
        return
    try:
        yield from tqdm(items, desc=label, total=total, delay=1, leave=False, file=_screen())
    finally:
        _showing.release()


def _screen() -> TextIO:
    """JupyterLab paints stderr red, as if something were wrong."""
    return sys.stdout if "ipykernel" in sys.modules else sys.stderr
