"""Checks on the list columns that models and metrics take."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError

LISTS = (list, tuple, np.ndarray, set, frozenset)
MAX_ROWS = 5_000_000  # a fit takes up to 3 GB a million
INDEPENDENT = "independent"  # in a table's `attrs`: `group` holds all that is one patient's


def name_lists(rows: Iterable[Any], what: str) -> list[list[str]]:
    """Each row as a list of distinct names in written order. Codes become text."""
    rows = list(rows)
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, LISTS):
            raise InputError(
                f"Each row's {what} must be a list of names, as in [['a', 'b'], ['c']], but row "
                f"{number} holds {row!r:.40}. tcm.read_cases and tcm.read_formulas split text."
            )
    if {type(name) for name in chain.from_iterable(rows)} - {str}:
        if any(pd.isna(name) is True for name in chain.from_iterable(rows)):
            raise InputError(f"The {what} hold a missing value. Remove it from its list.")
        rows = [row if isinstance(row, set | frozenset) else list(map(str, row)) for row in rows]
    return [
        sorted(map(str, row)) if isinstance(row, set | frozenset) else list(dict.fromkeys(row))
        for row in rows
    ]


def independent(table: pd.DataFrame) -> pd.DataFrame:
    """The table, marked so that it is not searched for repeat visits. Its parts keep the mark."""
    marked = table.copy(deep=False)
    marked.attrs = {**table.attrs, INDEPENDENT: True}
    return marked


def with_lists(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """A copy of the table, numbered from 0, whose given columns hold clean lists of names."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a DataFrame with the columns {', '.join(columns)}.")
    for column in columns:
        if column not in table:
            found = ", ".join(map(str, table.columns)) or "none"
            raise InputError(f"The table has no '{column}' column. Its columns: {found}.")
    if table.empty:
        raise InputError("The table has no rows.")
    if len(table) > MAX_ROWS:
        raise InputError(f"A table may have {MAX_ROWS:,} rows, and this has {len(table):,}.")
    cleaned = {column: name_lists(table[column], column) for column in columns}
    return table.reset_index(drop=True).assign(**cleaned)
