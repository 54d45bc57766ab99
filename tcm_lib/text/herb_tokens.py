"""Cuts run-together text into herbs, doses and the words around them, by the cheapest reading."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.text import herb_words as words
from tcm_lib.text.doses import OPENERS, doses_at, is_clipped
from tcm_lib.text.names import Names


class Kind(Enum):
    HERB = auto()
    UNKNOWN = auto()
    PREFIX = auto()
    DOSE = auto()
    EACH = auto()
    NOTE = auto()
    BRACKET = auto()
    FILLER = auto()
    ADD = auto()
    REMOVE = auto()
    CHANGE = auto()
    ADJUST = auto()
    UNSTATED = auto()
    PREVIOUS = auto()
    FORMULA = auto()
    DIRECTIONS = auto()
    COLON = auto()


class Token(NamedTuple):
    """The value is a dose, a known formula's name, or the span of a herb's bare name."""

    kind: Kind
    start: int
    end: int
    value: Any = None


# Few long words beat many short ones, and any word beats an unknown character.
_HERB, _SHORT_HERB, _FORM, _DOSE, _FORMULA, _UNKNOWN = 10, 17, 4, 6, 11, 20
_WORDS = [
    (Kind.PREFIX, 4, words.PROCESSING),
    (Kind.PREFIX, 5, words.GRADES),
    (Kind.NOTE, 7, words.HANDLING | (words.PROCESSING - words.ONLY_BEFORE)),
    (Kind.FILLER, 9, words.FILLERS),
    (Kind.ADJUST, 7, words.ADJUSTING),
    (Kind.EACH, 1, ["各", "各用", "各约"]),
    (Kind.ADD, 8, words.ADDING),
    (Kind.REMOVE, 8, words.REMOVING),
    (Kind.CHANGE, 9, words.CHANGING),
    (Kind.UNSTATED, 5, words.UNSTATED),
    (Kind.PREVIOUS, 5, words.PREVIOUS),
    (Kind.FORMULA, 9, words.FORMULA_ENDINGS | words.READY_MADE),
    (Kind.HERB, _HERB + 1, words.CONTRACTIONS),
    (Kind.HERB, _SHORT_HERB, words.SHORT),
    (Kind.COLON, 0, ":"),
]
_BRACKET = r"\((?:[^()'\"]|\([^()]{0,80}\)){0,200}\)|\[[^\[\]'\"]{0,80}\]"
_PATTERNS = [
    (Kind.BRACKET, 0, re.compile(_BRACKET)),
    (Kind.DIRECTIONS, 12, words.DIRECTIONS),
    (Kind.FILLER, 3, words.HEADING),
    (Kind.FILLER, 0, re.compile(r"《\w{1,20}》")),
    (Kind.ADJUST, 7, re.compile(r"改[为用成]?(?=\d|\w[钱两克])")),
    (Kind.FILLER, 8, re.compile(r"[^\w()]|_")),
    (
        Kind.NOTE,
        4,
        re.compile(r"(?<=[皮红])去白|[先久][煎煮][\d一二三四五六十半]{1,3}(?:分钟?|小时|min|h)"),
    ),
    (Kind.PREFIX, 0, re.compile(r"^\(\w{1,3}\)(?=[\u3400-\u9fff])")),
]
_LATIN_WORD = re.compile(
    r"[A-Za-zÀ-ǜ][A-Za-zÀ-ǜ\u0300-\u036f'’]*(?:[-_]?\d+(?![\d.]* ?(?:[gG克]|mg|-)))?"
)
_SPACED = re.compile(r"(?=(\w +\w)( +\w)?)")
_MOST_WORDS = 6


@lru_cache(maxsize=8)
def _lexicon(herbs: Names) -> tuple[AhoCorasick, list[list[tuple[Kind, int]]]]:
    roles = defaultdict(list)
    for kind, cost, group in [*_WORDS, (Kind.HERB, _HERB, herbs.spellings)]:
        for word in group:
            roles[word].append((kind, cost))
    return AhoCorasick(list(roles)), list(roles.values())


def tokens(text: str, herbs: Names, formulas: tuple[str, ...]) -> list[Token]:
    """The cheapest way to cover a normalised text. Unknown text comes a character at a time."""
    names = herbs.find(text)
    if sum(end - start for start, end, _ in names) == len(text):  # nothing but names
        return [Token(Kind.HERB, start, end, (start, end)) for start, end, _ in names]
    choices = defaultdict(list)
    for cost, token in _possible_tokens(text, herbs):
        choices[token.start].append((cost, token))
    for name in formulas:
        for found in re.finditer(re.escape(name), text):
            choices[found.start()].append((_FORMULA, Token(Kind.FORMULA, *found.span(), name)))
    # The cheapest reading up to each position, and the cheapest that ends there in prefixes.
    best: dict[int, tuple[float, Token]] = {0: (0, Token(Kind.FILLER, 0, 0))}
    prefixed: dict[int, tuple[float, int]] = {}
    for here in range(len(text)):
        so_far = best[here][0]
        lead, start = min((so_far, here), prefixed.get(here, (so_far, here)))
        for cost, token in [*choices[here], (_UNKNOWN, Token(Kind.UNKNOWN, here, here + 1))]:
            if token.kind is Kind.PREFIX:
                option = (lead + cost, start)
                prefixed[token.end] = min(option, prefixed.get(token.end, option))
                continue
            total = so_far + cost
            if token.kind is Kind.HERB:
                total, token = lead + cost, Token(Kind.HERB, start, token.end, token.value)
            if token.end not in best or total < best[token.end][0]:
                best[token.end] = (total, token)
    path, end = [], len(text)
    while end:
        path.append(best[end][1])
        end = path[-1].start
    return path[::-1]


def _possible_tokens(text: str, herbs: Names) -> Iterator[tuple[float, Token]]:
    automaton, roles = _lexicon(herbs)
    for index, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        for kind, cost in roles[index]:
            if kind is not Kind.HERB:
                yield cost, Token(kind, start, end)
                continue
            yield cost, Token(kind, start, end, (start, end))
            for stop in range(end + 1, min(end + 3, len(text)) + 1):
                if text[end:stop] in words.FORMS:
                    yield cost + _FORM, Token(kind, start, stop, (start, end))
    for kind, cost, pattern in _PATTERNS:
        for found in pattern.finditer(text):
            yield cost, Token(kind, *found.span())
    for start, character in enumerate(text):
        if character in OPENERS:
            for end, dose in doses_at(text, start):
                if text[start:end] not in ("百合", "八角"):
                    yield (
                        _DOSE + 3 * is_clipped(text[start:end]),
                        Token(Kind.DOSE, start, end, dose),
                    )
    yield from _spaced_names(text, herbs)


def _spaced_names(text: str, herbs: Names) -> Iterator[tuple[float, Token]]:
    """Names in pinyin or English, and Chinese ones padded to line up in a column (桂 枝)."""
    latin = [found.span() for found in _LATIN_WORD.finditer(text)]
    spans = [
        (start, end) for i, (start, _) in enumerate(latin) for _, end in latin[i:][:_MOST_WORDS]
    ]
    spans += [(start, len(text[:end].rstrip("0123456789"))) for start, end in spans]
    for start, end in latin:
        yield _UNKNOWN, Token(Kind.UNKNOWN, start, end)
    if " " in text:
        for found in _SPACED.finditer(text):
            spans += [found.span(1), (found.start(), max(found.end(1), found.end(2)))]
    for start, end in spans:
        if text[start:end] in herbs:
            yield _HERB, Token(Kind.HERB, start, end, (start, end))
