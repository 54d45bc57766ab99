"""Cases and names with their English, for readers who do not read Chinese."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names, symptom_names


def gloss(names: Iterable[str]) -> str:
    """The names in one line, each followed by its English where the dictionaries have it."""
    return ", ".join(f"{name} ({text})" if (text := english(name)) else name for name in names)


def english(name: str) -> str:
    standard = symptom_names().standard(name) or herb_names().standard(name)
    return _english().get(standard or name, "")


def outcome(case: pd.Series, ranking: list[str]) -> pd.Series:
    """How a ranking compares with what was prescribed."""
    return pd.Series(
        {
            "symptoms": gloss(case["symptoms"]),
            "matched": gloss(herb for herb in ranking if herb in case["herbs"]),
            "missed": gloss(herb for herb in case["herbs"] if herb not in ranking),
            "extra": gloss(herb for herb in ranking if herb not in case["herbs"]),
        }
    )


@cache
def _english() -> dict[str, str]:
    rows = [*read_table("herbs.csv"), *read_table("symptoms.csv")]
    return {row["name"]: row["english"] for row in rows}
