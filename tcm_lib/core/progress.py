"""Progress bars that stay out of logs and executed notebooks."""

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar once the work has taken a second, if somebody is watching."""
    if "TCM_QUIET" in os.environ or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return items
    return tqdm(items, desc=label, total=total, delay=1, leave=False)
