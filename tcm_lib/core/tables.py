"""The model-labelled tables that ship inside the package."""

import csv
from functools import cache
from pathlib import Path

TABLES = Path(__file__).parents[1] / "data" / "tables"


@cache
def read_table(name: str) -> list[dict[str, str]]:
    """Rows of a shipped table. Name it by a string literal, which is how the cache tracks it."""
    with (TABLES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
