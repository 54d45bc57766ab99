"""Keeps whatever could identify a person out of models and figures."""

import re
from collections import defaultdict
from collections.abc import Hashable
from itertools import chain

import pandas as pd

from tcm_lib.core.columns import LISTS
from tcm_lib.core.errors import InputError

MIN_PATIENTS = 5
CODE = re.compile(r"[A-Za-z]{0,7}[-_]?\d{1,5}")  # such as 31 or S12
LONG_NUMBER = re.compile(r"(\d\W?){7}")


class Unlisted(str):
    """A name that a reader found in no dictionary. It may be a person's name in the wrong cell.

    The mark is on the name itself, so it survives any slicing or joining of tables.
    """

    __slots__ = ()


def patients(table: pd.DataFrame) -> list[Hashable]:
    """Who each row is about: its `group`, or else its own symptoms and herbs."""
    sets = [map(frozenset, table[column]) for column in ("symptoms", "herbs") if column in table]
    given = table["group"] if "group" in table else [None] * len(table)
    return [
        content if pd.isna(group) or not str(group).strip() else group
        for group, content in zip(given, zip(*sets, strict=True), strict=True)
    ]


def private_names(table: pd.DataFrame) -> set[str]:
    """Unlisted names that hold a long number or are seen in fewer than five patients."""
    columns = [table[column] for column in ("symptoms", "herbs") if column in table]
    if not all(isinstance(row, LISTS) for row in chain(*columns)):
        return set()  # not from a reader
    unlisted = {name for name in chain.from_iterable(chain(*columns)) if type(name) is Unlisted}
    if not (unlisted := {name for name in unlisted if not CODE.fullmatch(name)}):
        return set()
    seen_in, people = defaultdict(set), patients(table)
    for column in columns:
        for patient, names in zip(people, column, strict=True):
            for name in unlisted.intersection(names):
                seen_in[name].add(patient)
    return {n for n in unlisted if len(seen_in[n]) < MIN_PATIENTS or LONG_NUMBER.search(n)}


def without_private_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table less its `private_names`, and less the rows that this leaves without herbs."""
    if not isinstance(table, pd.DataFrame) or not (private := private_names(table)):
        return table
    kept = {
        column: [[name for name in names if name not in private] for names in table[column]]
        for column in ("symptoms", "herbs")
        if column in table
    }
    for column, rows in kept.items():
        if not any(rows) and any(map(len, table[column])):
            raise InputError(
                f"None of the {column} is in the dictionaries or seen in {MIN_PATIENTS} patients, "
                "so a model may hold none of them. List them in an aliases file."
            )
    table = table.assign(**kept)
    return table[table["herbs"].map(bool)] if "herbs" in kept else table
