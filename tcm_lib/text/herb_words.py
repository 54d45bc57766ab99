"""The words that stand around herb names in a prescription, read from their tables."""

import re
from collections import defaultdict
from functools import cache
from itertools import product

from tcm_lib.core.tables import read_table

HAN = "[\u3400-\u9fff]"
_COUNT = r"(?:[\d.]{1,5}|[一二三四五六七八九十数]{1,3}|两|半)"
_LETTER = r"[^\W\d一二三四五六七八九十两钱]"


def _word_lists() -> dict[str, frozenset[str]]:
    """The words of each role. {role} inside a word stands for every word of an earlier role."""
    lists: dict[str, frozenset[str]] = defaultdict(frozenset)
    for row in read_table("herb_words.csv"):
        for word in row["words"].split():
            parts = [
                lists[p[1:-1]] if p[0] == "{" else [p] for p in re.findall("{.+?}|[^{]+", word)
            ]
            lists[row["role"]] |= set(map("".join, product(*parts)))
    return dict(lists)


def _abbreviations(kind: str) -> dict[str, tuple[str, ...]]:
    rows = [row for row in read_table("herb_abbreviations.csv") if row["kind"] == kind]
    return {word: tuple(row["herbs"].split()) for row in rows for word in row["written"].split()}


@cache
def cue(role: str) -> re.Pattern[str]:
    """The wordings of a role that no list of words can hold.

    In the table, # is a number, and @ is any character that cannot be part of a dose. Matches
    may overlap, and each is in group 1.
    """
    rows = [row for row in read_table("herb_cues.csv") if row["role"] == role]
    patterns = [pattern for row in rows for pattern in row["patterns"].split()]
    pattern = "|".join(patterns).replace("#", _COUNT).replace("@", _LETTER)
    return re.compile(f"(?=({pattern}))")


WORDS = _word_lists()
PROCESSING, FORMS, HANDLING = WORDS["processing"], WORDS["form"], WORDS["handling"]
UNSTATED = WORDS["unstated"]

# A colour, taste or region often names another plant (苦甘草), so it goes with listed herbs only.
GRADED_HERBS = {row["word"]: row["herbs"].split() for row in read_table("herb_grades.csv")}
GRADES = WORDS["quality"] | WORDS["origin"] | set(GRADED_HERBS)
OTHER_PLANTS = frozenset(row["name"] for row in read_table("other_plants.csv"))

CONTRACTIONS = _abbreviations("contraction")  # several herbs written as one word
SHORT = _abbreviations("short")  # one character names a herb only where it stands alone: 姜三片
CLIPPED = _abbreviations("clipped")  # the same, but only as an item of a list: 参、术、归、芍
LOST = _abbreviations("lost")  # what is left of a name where a book has dropped a rare character
TOXIC_COATINGS = _abbreviations("coating")

# Processing that makes a herb of its own, and how that herb's name is built. The dictionary
# decides whether it exists: 炙甘草 does, 炙远志 does not.
OWN_MONOGRAPHS = [
    (re.compile("(?<!去)(?:" + "|".join(row["processing"].split()) + ")"), row["name"])
    for row in read_table("herb_monographs.csv")
]
