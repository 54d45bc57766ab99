"""Phrases that share a subject: 胸脘痞闷, 痰黄而稠, 舌红苔薄黄, 脉弦滑.

Each subject is paired with each quality, and the pair is looked up in the dictionary under the
synonyms of both. So the grammar only proposes spellings: it can never invent a symptom.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Match, Names

_CHOICE = re.compile(r"(?:\[([^\]]+)\]|\(([^)]+)\)|([^\[(?]+(?!\?)|.))(\?)?")
_JOINERS = ("", "及", "与", "和")
_NUMERALS = "0123456789一二三四五六七八九十两半数多几余"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(*groups: Iterable[str]) -> str:
    """A pattern for the longest of these words."""
    return "|".join(sorted(set().union(*groups), key=lambda word: (-len(word), word)))


def longest_finder(words: Iterable[str]) -> AhoCorasick:
    """It finds these words leftmost and longest first, without overlaps."""
    return AhoCorasick(list(words), matchkind=MatchKind.LeftmostLongest)


def spelled_out(patterns: str) -> Iterator[str]:
    """The words of a table's cell.

    [甲乙] is either character, (甲乙|丙) is either word, and ? after one makes it optional.
    # is a numeral and _ is a space.
    """
    for pattern in patterns.split():
        pattern = pattern.replace("#", f"[{_NUMERALS}]").replace("_", " ")
        choices = (
            [*(characters or (words or plain).split("|")), *[""] * len(optional)]
            for characters, words, plain, optional in _CHOICE.findall(pattern)
        )
        yield from map("".join, product(*choices))


class Pair(NamedTuple):
    """One subject with one quality. The span covers both."""

    start: int
    end: int
    quality_start: int
    name: str  # empty if the dictionary has no name for the pair
    denied: bool = False


class Word(NamedTuple):
    text: str
    role: str


class Run(NamedTuple):
    """The last of some subjects, and their pairs with the qualities around them."""

    subject: str
    pairs: list[Pair]


class Grammar:
    """The words of one kind of phrase, from phrase_words.csv."""

    def __init__(self, kind: str) -> None:
        self._synonyms: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for row in read_table("phrase_words.csv"):
            if kind in row["grammar"].split():
                words = list(spelled_out(row["words"]))
                self._synonyms[row["role"]] |= dict.fromkeys(words, row["read_as"].split() or words)
        roles = ("filler", "stop", "denial", "place", "quality")
        known = {word: Word(word, role) for role in roles for word in self._synonyms[role]}
        self._by_initial: dict[str, list[Word]] = {}
        for word in sorted(known, key=len, reverse=True):
            self._by_initial.setdefault(word[0], []).append(known[word])
        self._subjects = self._synonyms["subject"] | self._synonyms["subjects"]
        self._finder = longest_finder(self._subjects)
        self._name = lru_cache(maxsize=1 << 14)(self._look_up)

    def runs(self, phrase: str, symptoms: Names) -> Iterator[Run]:
        subjects: list[Match] = []
        floor, every = 0, self._finder.find_matches_as_indexes(phrase)
        for number, (_, start, end) in enumerate(every, 1):
            if start < floor:
                continue
            found = Match(start, end, phrase[start:end])
            if number < len(every) and phrase[end : every[number][1]] in _JOINERS:
                subjects += [] if found.name in self._synonyms["weak"] else [found]
                continue
            pairs = self._following(phrase, [*subjects[-3:], found], symptoms)
            if end == len(phrase) and found.name in self._synonyms["may follow"]:
                pairs = self._leading(phrase, floor, found, symptoms)
            floor, subjects = pairs[-1].end if pairs else end, []
            if pairs:
                yield Run(found.name, pairs)

    def is_subject(self, phrase: str) -> bool:
        return phrase in self._subjects

    def continues(self, subject: str, phrase: str) -> bool:
        """Whether a phrase only goes on describing the subject before it: 痰多，色黄."""
        words = list(self._words(phrase, 0, loose=False)) if subject in self._subjects else []
        if not any(word.role == "quality" for _, word in words):
            return False
        if any(start == 0 for _, start, _ in self._finder.find_matches_as_indexes(phrase)):
            return False
        start, last = words[-1]
        whole = start + len(last.text) == len(phrase)
        return whole or phrase.startswith((*self._synonyms["aspect"],))

    def _words(self, phrase: str, position: int, loose: bool) -> Iterator[tuple[int, Word]]:
        """The grammar's words from here on, up to a stop or, unless loose, to any other word."""
        while position < len(phrase):
            for word in self._by_initial.get(phrase[position], ()):
                if phrase.startswith(word.text, position):
                    break
            else:
                word = Word(phrase[position], "filler" if loose else "stop")
            if word.role == "stop":
                return
            yield position, word
            position += len(word.text)

    def _following(self, phrase: str, subjects: list[Match], symptoms: Names) -> list[Pair]:
        pairs: list[Pair] = []
        places: tuple[str, ...] = ()
        denial = ""
        loose = subjects[-1].name in self._synonyms["loose"]
        for start, (word, role) in self._words(phrase, subjects[-1].end, loose):
            if role == "quality":
                if not places and pairs and pairs[-1].name.startswith("苔"):
                    places = ("苔",)  # 舌黄燥 goes on about the coating
                pairs += [
                    Pair(subject.start, start + len(word), start, name, bool(denial))
                    for subject in subjects
                    for name in self._name(subject.name, places, word, symptoms)
                ]
                denial, places = "" if denial.startswith("不") else denial, ()  # 不 denies one word
            elif role == "place":
                places += (*self._synonyms[role][word],)
            elif role == "denial" or word in "而但":
                denial = word if role == "denial" else ""
        return pairs

    def _leading(self, phrase: str, floor: int, subject: Match, symptoms: Names) -> list[Pair]:
        """Qualities that stand before a subject that ends its phrase: 黄稠痰, 薄白苔, 弦细脉."""
        pairs, start = [], subject.start - phrase.endswith("色", 0, subject.start)
        is_quality = self._synonyms["quality"].__contains__
        while word := next(filter(is_quality, _endings(phrase[floor:start])), ""):
            start -= len(word)
            (name,) = self._name(subject.name, (), word, symptoms)
            pairs.append(Pair(start, subject.end, start, name))
        return pairs[::-1]

    def _look_up(
        self, subject: str, places: tuple[str, ...], quality: str, symptoms: Names
    ) -> list[str]:
        """The names of a quality at these places (舌边尖红), or else of the subject."""

        def name_of(part: str) -> str:
            parts = (part, *self._subjects.get(part, ()))
            qualities = (quality, *self._synonyms["quality"][quality])
            spellings = map("".join, product(parts, qualities))  # nearest to the written first
            return next(filter(None, map(symptoms.exactly, spellings)), "")

        parts = self._synonyms["subjects"].get(subject, [subject])  # 二便 is two subjects
        return list(filter(None, map(name_of, places))) or list(map(name_of, parts))


def _endings(text: str) -> tuple[str, ...]:
    return text[-2:], text[-1:]


@cache
def grammar(kind: str) -> Grammar:
    """Of the `body`, the `tongue` or the `pulse`."""
    return Grammar(kind)
