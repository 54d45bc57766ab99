"""Formulas are cases with a name as written, labels, and no symptoms."""

import re

import pandas as pd

from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.text.names import normalise

_BETWEEN_LABELS = re.compile(r"""[,;、/|。\n\t\[\]'"]|(?<=[^\x00-\x7f]) +| +(?=[^\x00-\x7f])""")


def add_name_and_labels(table: Table) -> None:
    """As columns of their own, which are then kept like any other."""
    empty = [""] * len(table.rows)
    names = next((column.values() for column in table.having("formula")), empty)
    given = table.having("labels")
    cells = zip(empty, *(_label_cells(column, len(given) > 1) for column in given), strict=True)
    table.columns = [
        Column("name", "clinical", names),
        Column("labels", "clinical", list(map(",".join, cells))),
        *(column for column in table.columns if column.role != "labels"),
    ]


def as_formulas(formulas: pd.DataFrame) -> pd.DataFrame:
    formulas["name"] = formulas["name"].where(formulas["name"] != "", formulas.pop("formula"))
    split = {cell: _labels(cell) for cell in set(formulas["labels"])}
    formulas["labels"] = [split[cell].copy() for cell in formulas["labels"]]
    first = ["name", "herbs", "labels"]
    return formulas[first + [column for column in formulas if column not in first]]


def _label_cells(column: Column, is_one_of_several: bool) -> list[str]:
    values = column.values()
    if is_one_of_several and set(values) <= {"0", "1", ""}:  # a column per label
        return [column.heading * (value == "1") for value in values]
    return values


def _labels(cell: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, _BETWEEN_LABELS.split(normalise(cell))))))
