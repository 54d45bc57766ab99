"""Knowing a file that `tcm prepare` wrote, so that it opens with all its columns as they are."""

import re
from itertools import takewhile

from tcm_lib.core.rare_names import CODE
from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.data.user_files.headings import (
    CHANGE_ROLES,
    HERB_ROLES,
    OURS,
    PRIVATE_ROLES,
    SYMPTOM_ROLES,
)

_READ_ALREADY = (
    *(*HERB_ROLES, *SYMPTOM_ROLES, *CHANGE_ROLES, *OURS, "indications", "name"),
    *("quantity", "courses", "status", "cancelled", "valid", "route", "drug class"),
)
_PSEUDONYM = re.compile(r"P\d+")
_UNPREPARED = re.compile(r"[,，;；]|\d(?:g|克)")


def recognise(table: Table) -> None:
    """Such a file starts with our headings in our order, and holds herbs without doses."""
    own = list(takewhile(lambda column: column.heading in OURS, table.columns))
    headings = [column.heading for column in own]
    if not {"herbs", "formula"} <= {*headings} or headings != [h for h in OURS if h in headings]:
        return
    others = table.columns[len(own) :]
    if is_signed(table) or not (
        own[headings.index("herbs")].share(_UNPREPARED.search) or any(map(_identifies, others))
    ):
        table.is_prepared = True
        for column in others:
            column.role = "clinical" if column.role in _READ_ALREADY else column.role
            column.role = "expanded" if column.heading == "expanded" else column.role


def is_signed(table: Table) -> bool:
    """Whether the table has a column that only the readers make."""
    return any(
        column.heading == "expanded" or (column.heading == "group" and is_pseudonyms(column))
        for column in table.columns
    )


def is_pseudonyms(column: Column) -> bool:
    return not column.share(lambda cell: not _PSEUDONYM.fullmatch(cell))


def _identifies(column: Column) -> bool:
    is_private = column.role in PRIVATE_ROLES or column.heading.lower() == "name"
    return is_private and column.share(lambda cell: not CODE.fullmatch(cell)) > 0
