"""Keeping a table's people out of every cell, unknown name and line of the report."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tcm_lib.text.anonymising import MASK, PRIVATE_NUMBER, anonymise
from tcm_lib.text.composition import Ingredient
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.name_shapes import DOUBLE_SURNAME, FOREIGN, GIVEN, PLAIN_SURNAME, SURNAME
from tcm_lib.text.names import Names, longest_finder, normalise

_SURELY_A_NAME = re.compile(
    rf"{DOUBLE_SURNAME}{HAN}{{1,2}}|{PLAIN_SURNAME}{GIVEN}{{2}}|{HAN}{{2,6}}[·•]{HAN}{{1,8}}"
)
_PERHAPS_A_NAME = re.compile(
    rf"{PLAIN_SURNAME}{HAN}{{1,2}}|{SURNAME}{GIVEN}{{1,2}}|{FOREIGN}{{4,}}"
)
_COMMON = 3  # spellings that begin or end with a character, for it to be a clinical one


class Masker:
    """`clinical` are the symptom and herb dictionaries, and `known` the table's private cells."""

    def __init__(self, clinical: Sequence[Names], known: Iterable[str] = ()) -> None:
        self.clinical = tuple(clinical)
        spellings = {s for name in map(normalise, known) for s in (name, name.replace(" ", ""))}
        words = [word for word in spellings if not any(word in names for names in clinical)]
        self._known = longest_finder(words)
        self.cell = lru_cache(1 << 15)(self._cell)

    def text(self, text: str, name: str = "") -> str:
        """Running text. `name` is its own patient's, whom it may call by the given name alone."""
        known = self._known.find_matches_as_strings(normalise(text))
        if name := "".join(name.split()):
            known += [part for part in (name[-2:], *name.split("·")) if len(part) > 1]
        return anonymise(text, known, self.clinical)

    def is_private(self, written: str) -> bool:
        return self.cell(written) != written

    def is_name(self, written: str) -> bool:
        """Whether a word on its own is built like a person's name, and not like a clinical one."""
        word = normalise(written)
        if not (_SURELY_A_NAME.fullmatch(word) or _PERHAPS_A_NAME.fullmatch(word)):
            return False
        if any(names.find(word) for names in self.clinical):
            return False
        return bool(_SURELY_A_NAME.fullmatch(word)) or not any(
            min(starts[word[0]], ends[word[-1]]) >= _COMMON
            for starts, ends in map(_edges, self.clinical)
        )

    def is_private_herb(self, one: Ingredient) -> bool:
        """Nobody weighs a person, and 唐松草 and 云南樟 are plants, whatever they begin with."""
        word = normalise(one.written)
        if one.known or not word:
            return False
        if self.term(word) != word or (one.dose is None and _SURELY_A_NAME.fullmatch(word)):
            return True
        if one.unit or _edges(self.clinical[1])[1][word[-1]] >= _COMMON:
            return False
        return self.is_private(word) or (one.dose is None and self.is_name(word))

    def term(self, cell: str) -> str:
        """A clinical term, such as 王氏连朴饮 or 平和质, which may well look like a name."""
        plain = normalise(cell)
        is_marked = self._known.find_matches_as_indexes(plain) or PRIVATE_NUMBER.search(plain)
        return self.text(cell) if is_marked else cell

    def _cell(self, cell: str) -> str:
        if len(cell) < 2 or any(cell in names for names in self.clinical):
            return cell
        # Only among Chinese words is a capital letter a sign of a name.
        return self.term(cell) if cell.isascii() else self.text(cell)

    def item(self, written: str) -> str:
        """An item of a list, which may be a bare name."""
        return MASK if self.is_name(written) else self.cell(written)


@lru_cache(maxsize=8)
def _edges(names: Names) -> tuple[Counter[str], Counter[str]]:
    return Counter(s[0] for s in names.spellings), Counter(s[-1] for s in names.spellings)
