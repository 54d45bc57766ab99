"""Keeps whatever could identify a person out of models and figures."""

import re
from collections import defaultdict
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


def unlisted_names(table: pd.DataFrame) -> set[str]:
    """The names that the readers marked, less short codes."""
    columns = [table[column] for column in ("symptoms", "herbs") if column in table]
    if not all(isinstance(row, LISTS) for row in chain(*columns)):
        return set()  # not from a reader
    marked = {name for name in chain.from_iterable(chain(*columns)) if type(name) is Unlisted}
    return {name for name in marked if not CODE.fullmatch(name)}


def private_names(table: pd.DataFrame) -> set[str]:
    """Unlisted names that hold a long number or are seen in fewer than five patients."""
    if not (unlisted := unlisted_names(table)):
        return set()
    from tcm_lib.core.grouping import Groups  # the readers start faster without SciPy

    seen_in, patients = defaultdict(set), Groups(table, strict=True).patients.tolist()
    for column in table.columns.intersection(["symptoms", "herbs"]):
        for patient, names in zip(patients, table[column], strict=True):
            for name in unlisted.intersection(names):
                seen_in[name].add(patient)
    return {n for n in unlisted if len(seen_in[n]) < MIN_PATIENTS or LONG_NUMBER.search(n)}


def without_private_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table less its `private_names`, and less the rows that this leaves without herbs."""
    if not isinstance(table, pd.DataFrame) or not unlisted_names(table):
        return table
    from tcm_lib.core.grouping import with_patients

    table = with_patients(table, strict=True)  # while rare names still show who is who
    kept = shareable(table)
    for column in table.columns.intersection(["symptoms", "herbs"]):
        if not any(map(len, kept[column])) and any(map(len, table[column])):
            raise InputError(
                f"None of the {column} is in the dictionaries or seen in {MIN_PATIENTS} patients, "
                "so a model may hold none of them. List them in an aliases file."
            )
    return kept[kept["herbs"].map(len) > 0] if "herbs" in kept else kept


def shareable(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases without rare unknown names, which might be people's. Every case stays."""
    if not (private := private_names(cases)):
        return cases
    columns = {}
    for names, *aligned in (("symptoms",), ("herbs", "doses", "units", "processing")):
        for column in cases.columns.intersection([names, *aligned]) if names in cases else ():
            if column != names and not all(map(_is_aligned, cases[names], cases[column])):
                continue  # the user has changed one of the two
            columns[column] = [
                [value for name, value in zip(row, values, strict=True) if name not in private]
                for row, values in zip(cases[names], cases[column], strict=True)
            ]
    return cases.assign(**columns)


def _is_aligned(names: list[str], values: object) -> bool:
    return isinstance(values, list) and len(values) == len(names)
