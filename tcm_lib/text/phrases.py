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

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Names

_CHOICE = re.compile(r"(?:\[([^\]]+)\]|\(([^)]+)\)|([^\[(?]+(?!\?)|.))(\?)?")
_NUMERALS = "0123456789一二三四五六七八九十两半数多几余"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(*groups: Iterable[str]) -> str:
    """A pattern for the longest of these words."""
    return "|".join(sorted(set().union(*groups), key=lambda word: (-len(word), word)))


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
    denied: bool


class Run(NamedTuple):
    """Subjects with the qualities that follow them."""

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
        self._roles = {
            word: role
            for role in ("filler", "stop", "denial", "place", "quality")
            for word in self._synonyms[role]
        }
        self._sizes = range(max(map(len, self._roles)), 0, -1)
        self._subjects = self._synonyms["subject"] | self._synonyms["subjects"]
        self._subject = re.compile(any_of(self._subjects))

    def runs(self, phrase: str, symptoms: Names) -> Iterator[Run]:
        position = 0
        while found := self._subject.search(phrase, position):
            subjects, floor = [found], position
            while len(subjects) < 4 and (found := self._next_subject(phrase, subjects[-1].end())):
                subjects.append(found)
            pairs = list(self._following(phrase, subjects, symptoms))
            position = pairs[-1].end if pairs else subjects[-1].end()
            if subjects[0][0] in self._synonyms["may follow"]:
                pairs[:0] = self._leading(phrase, floor, subjects[0], symptoms)
            if pairs:
                yield Run(subjects[-1][0], pairs)

    def continues(self, subject: str, phrase: str) -> bool:
        """Whether a phrase only goes on describing the subject before it: 痰多，色黄."""
        if subject not in self._subjects or self._subject.match(phrase):
            return False
        words = list(self._words(phrase, 0))
        if not any(role == "quality" for _, _, role in words):
            return False
        start, last, _ = words[-1]
        return start + len(last) == len(phrase) or words[0][1] in self._synonyms["aspect"]

    def _next_subject(self, phrase: str, position: int) -> re.Match[str] | None:
        return self._subject.match(phrase, position + phrase.startswith(tuple("及与和"), position))

    def _words(self, phrase: str, position: int) -> Iterator[tuple[int, str, str]]:
        """The grammar's words from here on, longest first, up to the first that is not one."""
        while position < len(phrase):
            words = (phrase[position : position + size] for size in self._sizes)
            word = next(filter(self._roles.__contains__, words), "")
            if not word or self._roles[word] == "stop":
                return
            yield position, word, self._roles[word]
            position += len(word)

    def _following(
        self, phrase: str, subjects: list[re.Match[str]], symptoms: Names
    ) -> Iterator[Pair]:
        denial, places = "", []
        for start, word, role in self._words(phrase, subjects[-1].end()):
            if role == "denial":
                denial = word
            elif role == "place":
                places += self._synonyms[role][word]
            elif role == "quality":
                for subject in subjects:
                    named = [self._name(place, word, symptoms) for place in places]
                    for name in [*filter(None, named)] or self._names(subject[0], word, symptoms):
                        yield Pair(subject.start(), start + len(word), start, name, bool(denial))
                denial, places = "" if denial.startswith("不") else denial, []  # 不 denies one word
            elif word in "而但":
                denial = ""

    def _leading(
        self, phrase: str, floor: int, subject: re.Match[str], symptoms: Names
    ) -> list[Pair]:
        """Qualities that stand before their subject: 黄稠痰, 薄白苔, 弦细脉."""
        pairs, end = [], subject.start() - phrase.endswith("色", 0, subject.start())
        while end > floor and self._roles.get(phrase[end - 1]) == "quality":
            end -= 1
            name = self._name(subject[0], phrase[end], symptoms)
            pairs.append(Pair(end, subject.end(), end, name, False))
        return pairs[::-1]

    def _names(self, subject: str, quality: str, symptoms: Names) -> list[str]:
        several = self._synonyms["subjects"].get(subject, [subject])  # 二便 is two subjects
        return [self._name(one, quality, symptoms) for one in several]

    def _name(self, subject: str, quality: str, symptoms: Names) -> str:
        subjects = (subject, *self._subjects.get(subject, ()))
        return _look_up(subjects, (quality, *self._synonyms["quality"][quality]), symptoms)


@lru_cache(maxsize=1 << 14)
def _look_up(subjects: tuple[str, ...], qualities: tuple[str, ...], symptoms: Names) -> str:
    """The first spelling that the dictionary knows, nearest to the written words first."""
    spellings = map("".join, product(subjects, qualities))
    return next(filter(None, map(symptoms.exactly, spellings)), "")


@cache
def grammar(kind: str) -> Grammar:
    """Of the `body`, the `tongue` or the `pulse`."""
    return Grammar(kind)
