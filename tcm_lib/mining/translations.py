"""Labels for tables and figures, in Chinese or English."""

from collections import Counter
from typing import Any

import pandas as pd

from tcm_lib.core.errors import unknown
from tcm_lib.core.tables import read_table

_NAME_COLUMNS = ("herb", "herbs", "symptom", "if", "then", "source", "target")
_TERM_COLUMNS = ("aspect", "property", "subgroup", "item", "use", "kind", "status")


class Wording:
    def __init__(self, language: str = "zh") -> None:
        if language not in ("zh", "en"):
            raise unknown("language", language, ("zh", "en"))
        self.language = language
        terms = read_table("terms.csv")
        self._terms = {row[other]: row[language] for row in terms for other in ("en", "zh")}
        self._names = _english_names() if language == "en" else {}

    def __call__(self, term: str) -> str:
        return self._terms.get(term, term)

    def label(self, term: str) -> str:
        """A term as an axis label or title."""
        text = self(term)
        return text[:1].upper() + text[1:]

    def name(self, name: Any) -> Any:
        """A herb or symptom, or a list of them. English journals give herbs in pinyin."""
        if isinstance(name, list):
            return ("、" if self.language == "zh" else ", ").join(map(self.name, name))
        return self._names.get(name, name)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy()
        for column in table.columns.intersection(_NAME_COLUMNS):
            table[column] = [self.name(cell) for cell in table[column]]
        for column in table.columns.intersection(_TERM_COLUMNS):
            table[column] = [self(cell) for cell in table[column]]
        return table.rename(columns=self)


def _english_names() -> dict[str, str]:
    """Herbs that sound alike get their English name too, so that no two share a label."""
    herbs = read_table("herbs.csv")
    sounds = Counter(row["pinyin"] for row in herbs)
    return {row["name"]: row["english"] for row in read_table("symptoms.csv")} | {
        row["name"]: row["pinyin"].title() + f" ({row['english']})" * (sounds[row["pinyin"]] > 1)
        for row in herbs
    }
