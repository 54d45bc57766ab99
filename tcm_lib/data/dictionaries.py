"""The shipped, model-labelled dictionaries. They need no download."""

from functools import cache

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Names, normalise


@cache
def herb_names() -> Names:
    return Names.from_rows(read_table("herbs.csv"))


@cache
def symptom_names() -> Names:
    return Names.from_rows(read_table("symptoms.csv"))


@cache
def formula_herbs() -> dict[str, list[str]]:
    """The herbs of each starter formula, by its normalised name."""
    return {normalise(row["name"]): row["herbs"].split() for row in read_table("formulas.csv")}
