"""The shipped, model-labelled dictionaries. They need no download."""

from functools import cache

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Names


@cache
def herb_names() -> Names:
    return Names.from_rows(read_table("herbs.csv"))


@cache
def symptom_names() -> Names:
    return Names.from_rows(read_table("symptoms.csv"))


@cache
def broader_symptoms() -> dict[str, str]:
    """The more general name that each symptom implies, or ""."""
    return {row["name"]: row["broader"] for row in read_table("symptoms.csv")}


@cache
def formula_herbs() -> dict[str, list[str]]:
    """The herbs of each shipped formula, by its standard name."""
    return {row["name"]: row["herbs"].split() for row in read_table("formulas.csv")}


def starter_rows() -> list[dict[str, str]]:
    """The formulas that also have symptoms and labels. The others serve only for reading."""
    return [row for row in read_table("formulas.csv") if row["labels"]]


def herb_record(written: str) -> dict[str, str] | None:
    """The shipped row of a herb under any of its names, or None if unknown or ambiguous."""
    return _herb_records().get(herb_names().standard(written) or "")


@cache
def _herb_records() -> dict[str, dict[str, str]]:
    return {row["name"]: row for row in read_table("herbs.csv")}
