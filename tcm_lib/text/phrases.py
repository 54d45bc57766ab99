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

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Names, longest_finder

_CHOICE = re.compile(r"(?:\[([^\]]+)\]|\(([^)]+)\)|([^\[(?]+(?!\?)|.))(\?)?")
_KINDS = ("pulse", "tongue", "body")  # in the order in which they take their words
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
        if pattern.isalpha():
            yield pattern
            continue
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


Subject = tuple[int, int, str]  # its start, its end and its word
Run = tuple[str, list[Pair]]  # the last of some subjects, and their pairs with nearby qualities


class Grammar:
    """The words of one kind of phrase, from phrase_words.csv."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._synonyms: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for row in _rows():
            if kind in row["grammar"].split():
                words = list(spelled_out(row["words"]))
                self._synonyms[row["role"]] |= dict.fromkeys(words, row["read_as"].split() or words)
        roles = ("filler", "stop", "denial", "place", "quality")
        known = {word: role for role in roles for word in self._synonyms[role]}
        self._finder, self._known = longest_finder(known), list(known.items())
        self._initials = {word[0] for word in known}
        self._aspects = tuple(self._synonyms["aspect"])
        self.subjects = self._synonyms["subject"] | self._synonyms["subjects"]
        self._name = lru_cache(maxsize=1 << 14)(self._look_up)

    def runs(self, phrase: str, every: list[Subject], symptoms: Names) -> Iterator[Run]:
        joined: list[Subject] = []
        floor = 0
        for number, subject in enumerate(every, 1):
            start, end, word = subject
            if start < floor or phrase[start] != word[0]:  # an earlier run took it
                continue
            if number < len(every) and self._joins(phrase[end : every[number][0]]):
                joined += [] if word in self._synonyms["weak"] else [subject]
                continue
            if end < len(phrase):
                pairs = self._following(phrase, [*joined[-3:], subject], symptoms)
            else:
                pairs = self._leading(phrase, floor, subject, symptoms)
            floor, joined = pairs[-1].end if pairs else end, []
            if pairs:
                yield word, pairs

    def continues(self, phrase: str) -> bool:
        """Whether a phrase only goes on describing the subject before it: 痰多，色黄."""
        words = self._words(phrase, 0, loose=False)
        if not words or all(role != "quality" for _, _, role in words):
            return False
        if any(start == 0 for start, _, _ in subjects_in(phrase).get(self, ())):
            return False
        start, last, _ = words[-1]
        return start + len(last) == len(phrase) or phrase.startswith(self._aspects)

    def _joins(self, between: str) -> bool:
        return not between or between in self._synonyms["joiner"]

    def _words(self, phrase: str, start: int, loose: bool) -> list[tuple[int, str, str]]:
        """Each word's start, text and role, up to a stop or, unless loose, to any other word."""
        if not loose and phrase[start] not in self._initials:
            return []
        words, reached = [], 0
        for index, at, end in self._finder.find_matches_as_indexes(phrase[start:]):
            word, role = self._known[index]
            if role == "stop" or (at > reached and not loose):
                break
            words.append((start + at, word, role))
            reached = end
        return words

    def _following(self, phrase: str, subjects: list[Subject], symptoms: Names) -> list[Pair]:
        pairs: list[Pair] = []
        places: tuple[str, ...] = ()
        denial = ""
        _, end, last = subjects[-1]
        for at, word, role in self._words(phrase, end, last in self._synonyms["loose"]):
            if role == "quality":
                if pairs and phrase[pairs[-1].end : at] in wordings()["turns into"]:
                    pairs = []
                if not places and pairs and pairs[-1].name.startswith("苔"):
                    places = ("苔",)  # 舌黄燥 goes on about the coating
                for start, _, subject in subjects:
                    for name in self._name(subject, places, word, symptoms):
                        pairs.append(Pair(start, at + len(word), at, name, bool(denial)))
                denial, places = "" if denial.startswith("不") else denial, ()  # 不 denies one word
            elif role == "place":
                places += (*self._synonyms[role][word],)
            elif role == "denial" or word in "而但":
                denial = word if role == "denial" else ""
        return pairs

    def _leading(self, phrase: str, floor: int, subject: Subject, symptoms: Names) -> list[Pair]:
        """Qualities that stand before a subject that ends its phrase: 黄稠痰, 薄白苔, 弦细脉."""
        start, end, noun = subject
        if noun not in self._synonyms["may follow"]:
            return []
        pairs, start = [], start - phrase.endswith("色", 0, start)
        is_quality = self._synonyms["quality"].__contains__
        while word := next(filter(is_quality, _endings(phrase[floor:start])), ""):
            start -= len(word)
            (name,) = self._name(noun, (), word, symptoms)
            pairs.append(Pair(start, end, start, name))
        return pairs[::-1]

    def _look_up(
        self, subject: str, places: tuple[str, ...], quality: str, symptoms: Names
    ) -> list[str]:
        """The names of a quality at these places (舌边尖红), or else of the subject."""

        def name_of(part: str) -> str:
            parts = (part, *self.subjects.get(part, ()))
            qualities = (quality, *self._synonyms["quality"][quality])
            spellings = map("".join, product(parts, qualities))  # nearest to the written first
            return next(filter(None, map(symptoms.exactly, spellings)), "")

        parts = self._synonyms["subjects"].get(subject, [subject])  # 二便 is two subjects
        return list(filter(None, map(name_of, places))) or list(map(name_of, parts))


def subjects_in(phrase: str) -> dict[Grammar, list[Subject]]:
    """The subjects of every grammar, found in one search. The pulse comes first."""
    finder, known = _subject_finder()
    found: dict[Grammar, list[Subject]] = {}
    for index, start, end in finder.find_matches_as_indexes(phrase):
        word, grammar = known[index]
        found.setdefault(grammar, []).append((start, end, word))
    return found if len(found) < 2 else {one: found[one] for one in _grammars() if one in found}


def may_continue(phrase: str) -> bool:
    return any(grammar.continues(phrase) for grammar in _grammars())


@cache
def grammar_by_subject() -> dict[str, Grammar]:
    return {word: grammar for grammar in _grammars() for word in grammar.subjects}


@cache
def wordings() -> dict[str, frozenset[str]]:
    """By role, the words that belong to no one grammar."""
    rows = (row for row in _rows() if not (row["grammar"] or row["read_as"]))
    return {row["role"]: frozenset(spelled_out(row["words"])) for row in rows}


def measures() -> Iterator[tuple[str, Iterator[str]]]:
    """Each symptom that a number can state, and how such numbers start: 体温38, 大便日行4."""
    rows = (row for row in _rows() if row["role"] == "measure")
    return ((row["read_as"], spelled_out(row["words"])) for row in rows)


def _endings(text: str) -> tuple[str, ...]:
    return text[-2:], text[-1:]


@cache
def _subject_finder() -> tuple[AhoCorasick, list[tuple[str, Grammar]]]:
    return longest_finder(grammar_by_subject()), list(grammar_by_subject().items())


@cache
def _grammars() -> list[Grammar]:
    return list(map(Grammar, _KINDS))


@cache
def _rows() -> list[dict[str, str]]:
    return list(read_table("phrase_words.csv"))
