"""Dictionaries of standard names, for herbs and symptoms alike."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind
from opencc import OpenCC

# Variant forms that OpenCC leaves alone, and their standard forms.
_VARIANTS = dict(zip("痺欬荳蘗茋藷麯粬蔴査", "痹咳豆柏芪薯曲曲麻查", strict=True))
_NOT_IN_A_KEY = re.compile(r"[\s'’\-_\u0300-\u036f]+")
_LONGEST_NAME = 60


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


class _PlainCharacters(dict[int, str]):
    """A translation table that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if len(plain := unicodedata.normalize("NFKC", character)) == 1:
            character = plain
        if character == "∶":  # the ratio sign, which many transcribed books use as a colon
            character = ":"
        elif unicodedata.category(character) in ("Cf", "Cs") or character == "\0":
            character = " "
        elif character >= "\u3400":
            for _ in range(2):  # a few characters simplify in two steps
                character = _VARIANTS.get(character) or _simplifier().convert(character)[0]
        self[code] = character
        return character


_PLAIN = _PlainCharacters()


def normalise(text: str) -> str:
    """Simplified characters and half-width forms, one for one, so offsets stay valid."""
    return text.translate(_PLAIN)


def _key(written: str) -> str:
    """What two spellings share when only script, case, spacing or tone marks differ."""
    return _NOT_IN_A_KEY.sub("", unicodedata.normalize("NFD", normalise(written))).lower()


def longest_finder(words: Iterable[str]) -> AhoCorasick:
    """It finds these words leftmost and longest first, without overlaps."""
    return AhoCorasick(list(words), matchkind=MatchKind.LeftmostLongest)


class Match(NamedTuple):
    """A name found in a text. An ambiguous one is given as written."""

    start: int
    end: int
    name: str


class Names:
    """Standard names and the other ways of writing them.

    `spellings` maps each standard name to its aliases, pinyin and English. A standard name always
    means itself. A spelling listed under several names is ambiguous, and is never resolved.
    """

    def __init__(self, spellings: Mapping[str, Iterable[str]]) -> None:
        meanings: dict[str, tuple[str, ...]] = {}
        for name, others in spellings.items():
            for key in filter(None, map(_key, others)):
                if name not in meanings.setdefault(key, ()):
                    meanings[key] += (name,)
        self._meanings = meanings | {_key(name): (name,) for name in spellings}

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, str]]) -> "Names":
        """From a table with the columns name, aliases (space-separated), pinyin and english."""
        return cls({r["name"]: [*r["aliases"].split(), r["pinyin"], r["english"]] for r in rows})

    def __iter__(self) -> Iterator[str]:
        return iter(self._standard_names)

    def __len__(self) -> int:
        return len(self._standard_names)

    def __contains__(self, written: str) -> bool:
        return bool(self.candidates(written))

    def __getstate__(self) -> dict[str, object]:
        return {"_meanings": self._meanings}

    def candidates(self, written: str) -> tuple[str, ...]:
        """The standard names this may mean: none if unknown, several if ambiguous."""
        return self._meanings.get(written) or self._meanings.get(_key(written), ())

    def standard(self, written: str) -> str | None:
        """The standard name, or None for an unknown or ambiguous one."""
        names = self.candidates(written)
        return names[0] if len(names) == 1 else None

    def exactly(self, spelling: str) -> str | None:
        """As `standard`, but quicker, for Chinese that is already normalised."""
        names = self._meanings.get(spelling, ())
        return names[0] if len(names) == 1 else None

    def suggest(self, written: str, limit: int = 3) -> list[str]:
        """Standard names that sound the same or are spelt nearly the same, best first."""
        if names := self.candidates(written):
            return list(names)
        key = _key(written)
        if not key or len(key) > _LONGEST_NAME:
            return []
        from pypinyin import lazy_pinyin
        from rapidfuzz import fuzz, process

        keys, cutoff = (self._foreign, 75) if key.isascii() else (self.spellings, 50)
        near = process.extract(key, keys, scorer=fuzz.ratio, limit=4 * limit, score_cutoff=cutoff)
        spellings = ["".join(lazy_pinyin(key)), *(spelling for spelling, _, _ in near)]
        found = (name for spelling in spellings for name in self._meanings.get(spelling, ()))
        return list(dict.fromkeys(found))[:limit]

    def find(self, text: str) -> list[Match]:
        """The Chinese spellings in a text, leftmost and longest first, without overlaps."""
        found = self._automaton.find_matches_as_indexes(normalise(text))
        return [Match(start, end, self._found_names[index]) for index, start, end in found]

    def with_aliases(self, aliases: Mapping[str, str]) -> "Names":
        """A copy in which a user's {written: name} wins over every entry of ours.

        An unknown name on the right becomes a standard name. A standard name on the left is
        renamed, and its aliases follow it.
        """
        chosen = {}
        for written, name in aliases.items():
            standard = self.standard(name)
            # Between two spellings of one name, the user prefers theirs.
            if standard and standard != self.standard(written):
                name = standard
            chosen[_key(written)] = name.strip()
        chosen = {key: name for key, name in chosen.items() if key and name}
        renamed = {name: chosen.get(_key(name), name) for name in self}
        meanings = {
            key: tuple(dict.fromkeys(renamed[name] for name in names))
            for key, names in self._meanings.items()
        }
        meanings |= {_key(name): (name,) for name in chosen.values()}
        return self._with(meanings | {key: (name,) for key, name in chosen.items()})

    def extended(self, other: "Names") -> "Names":
        """A copy that also knows another dictionary's spellings, and changes none of ours."""
        added = {
            key: tuple(dict.fromkeys(n for name in names for n in self.candidates(name) or (name,)))
            for key, names in other._meanings.items()
            if key not in self._meanings
        }
        return self._with(self._meanings | added)

    @cached_property
    def spellings(self) -> list[str]:
        """Every Chinese spelling, normalised, ambiguous ones included."""
        return [key for key in self._meanings if not key.isascii()]

    @cached_property
    def _foreign(self) -> list[str]:
        return [key for key in self._meanings if key.isascii()]

    @cached_property
    def _standard_names(self) -> list[str]:
        return list(dict.fromkeys(name for names in self._meanings.values() for name in names))

    @cached_property
    def _found_names(self) -> list[str]:
        return [self.standard(key) or key for key in self.spellings]

    @cached_property
    def _automaton(self) -> AhoCorasick:
        return longest_finder(self.spellings)

    def _with(self, meanings: dict[str, tuple[str, ...]]) -> "Names":
        names = Names({})
        names._meanings = meanings
        return names
