"""Cuts run-together text into herbs, doses and the words around them, by the cheapest reading."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.text.dates import DATE, read_date
from tcm_lib.text.doses import OPENERS, doses_at, is_clipped, read_number
from tcm_lib.text.herb_words import (
    CONTRACTIONS,
    FORMS,
    GRADED_HERBS,
    GRADES,
    OTHER_PLANTS,
    PROCESSING,
    SHORT,
    WORDS,
    cue,
)
from tcm_lib.text.names import Names
from tcm_lib.text.sections import role_of_label


class Kind(Enum):
    HERB = auto()
    UNKNOWN = auto()
    FORMULA = auto()
    DRUG = auto()
    REFERENCE = auto()
    REST = auto()  # 余药同前
    PREFIX = auto()
    DOSE = auto()
    EACH = auto()
    NOTE = auto()
    BRACKET = auto()
    BRACKET_DOSE = auto()
    FILLER = auto()
    ADD = auto()
    REMOVE = auto()
    REPLACE = auto()
    ADJUST = auto()
    UNSTATED = auto()
    OPTIONAL = auto()
    OR = auto()
    APART = auto()
    EXTERNAL = auto()
    COMMENTARY = auto()
    DIRECTIONS = auto()
    LABEL = auto()
    BREAK = auto()


class Token(NamedTuple):
    """The value is a dose, a label's role, a reference's target, or a herb's bare span."""

    kind: Kind
    start: int
    end: int
    value: Any = None


# Few long words beat many short ones, and any word beats an unknown character.
_HERB, _SHORT_HERB, _FORM, _DOSE, _FORMULA, _UNKNOWN = 10, 17, 4, 6, 9, 20
_WORDS = [
    (Kind.PREFIX, 4, WORDS["processing"]),
    (Kind.PREFIX, 5, GRADES),
    (Kind.NOTE, 7, WORDS["handling"] | (WORDS["processing"] - WORDS["leading"])),
    (Kind.FILLER, 9, WORDS["filler"]),
    (Kind.FILLER, 3, WORDS["product"]),
    (Kind.EACH, 1, WORDS["each"]),
    (Kind.ADD, 8, WORDS["adding"]),
    (Kind.REMOVE, 8, WORDS["removing"]),
    (Kind.REPLACE, 9, WORDS["replacing"] | {"为"}),
    (Kind.ADJUST, 7, WORDS["adjusting"] | WORDS["doubling"] | WORDS["halving"]),
    (Kind.UNSTATED, 5, WORDS["unstated"]),
    (Kind.OPTIONAL, 7, WORDS["optional"]),
    (Kind.OR, 9, ["或", "或用"]),
    (Kind.APART, 8, WORDS["apart"]),
    (Kind.EXTERNAL, 6, WORDS["external"]),
    (Kind.DIRECTIONS, 12, WORDS["serving"]),
    (Kind.COMMENTARY, 9, WORDS["commentary"]),
    (Kind.FORMULA, 9, WORDS["formula ending"] | WORDS["ready-made"]),
    (Kind.DRUG, 8, WORDS["drug"] | WORDS["drug opening"] | WORDS["drug ending"]),
    (Kind.HERB, _HERB + 1, CONTRACTIONS),
    (Kind.HERB, _SHORT_HERB, SHORT),
    (Kind.BREAK, 1, ":"),
]
_CUES = [
    (Kind.DIRECTIONS, 12, "directions"),
    (Kind.DIRECTIONS, 21.5, "vehicle"),  # dearer than a known formula and 送服
    (Kind.ADJUST, 6, "adjusting"),
    (Kind.REST, 4, "rest"),
    (Kind.BREAK, 8, "heading"),
    (Kind.FILLER, 3, "mark"),
    (Kind.NOTE, 4, "handling"),
    (Kind.PREFIX, 0, "prefix"),
]
BRACKET = r"\((?:[^()'\"]|\([^()]{0,80}\)){0,200}\)|(?<=\w)\[[^\[\]'\"]{0,80}\]"
_PATTERNS = [(Kind.BRACKET, 0, re.compile(BRACKET)), (Kind.FILLER, 8, re.compile(r"[^\w()]|_"))]
_DAY = rf"{DATE}|\d\d?月\d\d?|\d\d?[/.\-]\d\d?"
REFERENCE = re.compile(
    rf"(?:[同照守宗按]?(?:(?P<date>{_DAY})[日号]?(?:[初复一二三四五六七八九]诊)?"
    r"|第?(?P<number>[\d一二三四五六七八九十]{1,3})次?诊|(?P<first>[初首]诊))时?[之的]?[处原药]?方"
    rf"|[同照](?:(?P<same_date>{_DAY})|(?P<same_number>[\d一二三四五六七八九十]{{1,3}})诊|(?P<same_first>[初首]诊))"
    rf"|(?P<also_first>{'|'.join(WORDS['first'])})"
    rf"|[同照]?(?:{'|'.join(sorted(WORDS['previous'], key=len, reverse=True))}))方?[中内]?"
)
_LABEL = re.compile(r"(\w{1,8}?)[\d一二三四五]?(?::|$)")
_NEGATIVE = re.compile(r"(?<![^\s:])-(?=\d)")
_LATIN_WORD = re.compile(
    r"[A-Za-zÀ-ǜ][A-Za-zÀ-ǜ\u0300-\u036f'’]*(?:[-_]?\d+(?![\d.]* ?(?:[gG克]|mg|-)))?"
)
_MOST_WORDS, _LONGEST_PREFIX = 6, 10


class _Lexicon(NamedTuple):
    automaton: AhoCorasick
    roles: list[list[tuple[Kind, int]]]
    graded: set[tuple[str, str]]


@lru_cache(maxsize=8)
def _lexicon(herbs: Names) -> _Lexicon:
    roles = defaultdict(list)
    for kind, cost, group in [*_WORDS, (Kind.HERB, _HERB, herbs.spellings)]:
        for word in group:
            roles[word].append((kind, cost))
    # An alias such as 粉丹皮 also shows that its first word goes with that herb.
    pairs = [(name[0], name) for name in herbs.spellings if name[0] in GRADED_HERBS]
    pairs += [(word, name) for word, names in GRADED_HERBS.items() for name in names]
    graded = {(word, herb) for word, name in pairs for herb in herbs.candidates(name)}
    return _Lexicon(AhoCorasick(list(roles)), list(roles.values()), graded)


def tokens(text: str, herbs: Names, formulas: Names) -> list[Token]:
    """The cheapest way to cover a normalised text. Unknown text comes a character at a time."""
    choices = defaultdict(list)
    for cost, token in _possible_tokens(text, herbs, formulas):
        choices[token.start].append((cost, token))
    best: dict[int, tuple[float, Token]] = {0: (0, Token(Kind.FILLER, 0, 0))}
    # The readings that end at a position in prefixes: cost, start, and the grades among them.
    prefixed: dict[int, list[tuple[float, int, tuple[str, ...]]]] = defaultdict(list)
    for here in range(len(text)):
        so_far = best[here][0]
        leads = sorted([(so_far, here, ()), *prefixed[here]])[:_MOST_WORDS]
        for cost, token in [*choices[here], (_UNKNOWN, Token(Kind.UNKNOWN, here, here + 1))]:
            total = so_far + cost
            if token.kind is Kind.PREFIX:
                word = text[here : token.end]
                prefixed[token.end] += [
                    (lead + cost, start, grades + (word,) * (word in GRADED_HERBS))
                    for lead, start, grades in leads
                    if here - start < _LONGEST_PREFIX
                ]
                continue
            if token.kind is Kind.HERB:
                name = text[slice(*token.value)]
                fitting = (one for one in leads if _goes_with(one[2], name, herbs))
                lead, start, _ = next(fitting, (so_far, here, ()))
                total, token = lead + cost, token._replace(start=start)
            if token.end not in best or total < best[token.end][0]:
                best[token.end] = (total, token)
    path, end = [], len(text)
    while end:
        path.append(best[end][1])
        end = path[-1].start
    return path[::-1]


def _goes_with(grades: tuple[str, ...], name: str, herbs: Names) -> bool:
    if not grades:
        return True
    meant = herbs.candidates(name) or CONTRACTIONS.get(name, ())
    return all(any((word, herb) in _lexicon(herbs).graded for herb in meant) for word in grades)


def _possible_tokens(text: str, herbs: Names, formulas: Names) -> Iterator[tuple[float, Token]]:
    yield from _words(text, herbs)
    yield from _other_plants(text, herbs)
    yield from _doses(text)
    yield from _references(text)
    yield from _labels(text)
    yield from _foreign_names(text, herbs)
    for start, end, name in formulas.find(text):
        if text[start:end] not in herbs:
            yield _FORMULA, Token(Kind.FORMULA, start, end, name)
    for kind, cost, pattern in [*_PATTERNS, *((k, c, cue(role)) for k, c, role in _CUES)]:
        for found in pattern.finditer(text):
            yield cost, Token(kind, *found.span(found.lastindex or 0))


def _words(text: str, herbs: Names) -> Iterator[tuple[float, Token]]:
    automaton, roles, _ = _lexicon(herbs)
    for index, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        for kind, cost in roles[index]:
            if kind is not Kind.HERB:
                yield cost, Token(kind, start, end)
                continue
            yield cost, Token(kind, start, end, (start, end))
            for stop in range(end + 1, min(end + 3, len(text)) + 1):
                if text[end:stop] in FORMS:
                    yield cost + _FORM, Token(kind, start, stop, (start, end))


def _other_plants(text: str, herbs: Names) -> Iterator[tuple[float, Token]]:
    """A plant whose name reads like a herb's, such as 竹叶柴胡, where it is an item of its own."""
    for start in (n for n in range(4) if not n or text[:n] in PROCESSING):
        for end in range(start + 3, min(len(text), start + _LONGEST_PREFIX) + 1):
            is_other = text[start:end] in OTHER_PLANTS and text[start:end] not in herbs
            if is_other and not herbs.find(text[end:].partition("(")[0]):
                yield 0, Token(Kind.UNKNOWN, 0, end)


def _doses(text: str) -> Iterator[tuple[float, Token]]:
    for start, character in enumerate(text):
        if character in OPENERS:
            for end, dose in doses_at(text, start):
                if text[start:end] != "八角":
                    cost = _DOSE + 3 * is_clipped(text[start:end])
                    yield cost, Token(Kind.DOSE, start, end, dose)
    # The dash of 黄芪-30g is no minus sign.
    for sign in _NEGATIVE.finditer(text):
        for end, dose in doses_at(text, sign.end()):
            if dose.amount:
                yield _DOSE, Token(Kind.DOSE, sign.start(), end, dose._replace(amount=-dose.amount))


def _references(text: str) -> Iterator[tuple[float, Token]]:
    """The target is a date, a visit's number, or None for the previous visit."""
    for found in REFERENCE.finditer(text):
        group = found.lastgroup or ""
        target: object = 1 if group.endswith("first") else None
        if group.endswith("date"):
            target = read_date(found[group])
        elif group.endswith("number"):
            target = int(read_number(re.sub(r"\d+(?=\D)|(?<=\D)\d+", "", found[group])) or 0)
        yield 4, Token(Kind.REFERENCE, *found.span(), target)


def _labels(text: str) -> Iterator[tuple[float, Token]]:
    """A section's label, before a colon or as the whole text."""
    ends = [colon.start() for colon in re.finditer(":", text)]
    for start in {0, *(start for end in ends for start in range(max(0, end - 8), end))}:
        found = _LABEL.match(text, start)
        if not found or found[1] in WORDS["unstated"] or found[1] in WORDS["external"]:
            continue
        role = role_of_label(found[1])
        if role and (":" in found[0] or (not start and len(found[1]) > 1)):
            yield 0, Token(Kind.LABEL, *found.span(), role)


def _foreign_names(text: str, herbs: Names) -> Iterator[tuple[float, Token]]:
    """Names in pinyin or English."""
    latin = [found.span() for found in _LATIN_WORD.finditer(text)]
    for index, (start, stop) in enumerate(latin):
        yield _UNKNOWN, Token(Kind.UNKNOWN, start, stop)
        for _, last in latin[index : index + _MOST_WORDS]:
            for end in {last, start + len(text[start:last].rstrip("0123456789"))}:
                if text[start:end] in herbs:
                    yield _HERB, Token(Kind.HERB, start, end, (start, end))
