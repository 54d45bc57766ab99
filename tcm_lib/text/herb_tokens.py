"""Cuts run-together text into herbs, doses and the words around them, by the cheapest reading."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from math import inf
from typing import Any, NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.text.dates import DATE, read_date
from tcm_lib.text.doses import is_clipped, possible_doses, read_number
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
    (Kind.PREFIX, 4, WORDS["processing"] - {"姜"}),
    (Kind.PREFIX, 5, GRADES - {"姜"}),
    (Kind.PREFIX, 7, {"姜"}),  # dearer, so that 干姜黄连 is two herbs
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
_NEGATIVE = re.compile(r"(?<![^\s:])-(?=\d)")  # the dash of 黄芪-30g is no minus sign
_LATIN_WORD = re.compile(
    r"[A-Za-zÀ-ǜ][A-Za-zÀ-ǜ\u0300-\u036f'’]*(?:[-_]?\d+(?![\d.]* ?(?:[gG克]|mg|-)))?"
)
_OTHER_PLANTS = AhoCorasick(sorted(OTHER_PLANTS))
_MOST_WORDS, _LONGEST_PREFIX = 6, 10
NO_FORMULAS = Names({})


_Choice = tuple[float, Kind, int, int, Any]  # a cost, and the fields of a token
_Lead = tuple[float, int, tuple[str, ...]]  # a reading that ends in prefixes: cost, start, grades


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
    choices: list[list[_Choice]] = [[] for _ in text]
    for choice in _choices(text, herbs, formulas):
        choices[choice[2]].append(choice)
    best: list[_Choice] = [(0, Kind.FILLER, 0, 0, None)]  # by where it ends, with the total cost
    best += [(inf, Kind.FILLER, 0, 0, None)] * len(text)
    prefixed: dict[int, list[_Lead]] = {}
    for here, options in enumerate(choices):
        so_far = best[here][0]
        leads: list[_Lead] = [(so_far, here, ())]
        if here in prefixed:
            leads = sorted(leads + prefixed[here])[:_MOST_WORDS]
        options.append((_UNKNOWN, Kind.UNKNOWN, here, here + 1, None))
        for cost, kind, start, end, value in options:
            lead = so_far
            if kind is Kind.PREFIX:
                prefixed.setdefault(end, []).extend(_longer(leads, text[here:end], here, cost))
                continue
            if kind is Kind.HERB and len(leads) > 1:
                name = text[slice(*value)]
                fitting = (one for one in leads if _goes_with(one[2], name, herbs))
                lead, start, _ = next(fitting, (so_far, here, ()))
            if lead + cost < best[end][0]:
                best[end] = (lead + cost, kind, start, end, value)
    path, end = [], len(text)
    while end:
        path.append(Token(*best[end][1:]))
        end = path[-1].start
    return path[::-1]


def _longer(leads: list[_Lead], prefix: str, at: int, cost: float) -> list[_Lead]:
    grade = (prefix,) * (prefix in GRADED_HERBS)
    return [
        (so_far + cost, start, grades + grade)
        for so_far, start, grades in leads
        if at - start < _LONGEST_PREFIX
    ]


def _goes_with(grades: tuple[str, ...], name: str, herbs: Names) -> bool:
    if not grades:
        return True
    meant = herbs.candidates(name) or CONTRACTIONS.get(name) or SHORT.get(name, ())
    return all(any((word, herb) in _lexicon(herbs).graded for herb in meant) for word in grades)


def _choices(text: str, herbs: Names, formulas: Names) -> list[_Choice]:
    found = [*_words(text, herbs), *_other_plants(text, herbs), *_doses(text)]
    found += [*_references(text), *_labels(text), *_foreign_names(text, herbs)]
    for start, end, name in formulas.find(text) if formulas is not NO_FORMULAS else ():
        if text[start:end] not in herbs and text[end - 1 : end + 1] not in PROCESSING:  # 吴萸汤炒
            found.append((_FORMULA, Kind.FORMULA, start, end, name))
    for kind, cost, pattern in _patterns():
        for match in pattern.finditer(text):
            found.append((cost, kind, *match.span(match.lastindex or 0), None))
    return found


@cache
def _patterns() -> list[tuple[Kind, float, re.Pattern[str]]]:
    return [*_PATTERNS, *((kind, cost, cue(role)) for kind, cost, role in _CUES)]


def _words(text: str, herbs: Names) -> Iterator[_Choice]:
    automaton, roles, _ = _lexicon(herbs)
    for index, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        for kind, cost in roles[index]:
            if kind is not Kind.HERB:
                yield cost, kind, start, end, None
                continue
            yield cost, kind, start, end, (start, end)
            for stop in range(end + 1, min(end + 3, len(text)) + 1):
                if text[end:stop] in FORMS:
                    yield cost + _FORM, kind, start, stop, (start, end)


def _other_plants(text: str, herbs: Names) -> Iterator[_Choice]:
    """A plant whose name reads like a herb's, such as 竹叶柴胡, where it is an item of its own."""
    for _, start, end in _OTHER_PLANTS.find_matches_as_indexes(text, overlapping=True):
        opens = not start or (start < 4 and text[:start] in PROCESSING)
        if opens and text[start:end] not in herbs and not herbs.find(text[end:].partition("(")[0]):
            yield 0, Kind.UNKNOWN, 0, end, None


def _doses(text: str) -> Iterator[_Choice]:
    for start, end, dose in possible_doses(text):
        if text[start:end] != "八角":
            yield _DOSE + 3 * is_clipped(text[start:end]), Kind.DOSE, start, end, dose
        if start and dose.amount and _NEGATIVE.match(text, start - 1):
            yield _DOSE, Kind.DOSE, start - 1, end, dose._replace(amount=-dose.amount)


def _references(text: str) -> Iterator[_Choice]:
    """The target is a date, a visit's number, or None for the previous visit."""
    for found in REFERENCE.finditer(text):
        group = found.lastgroup or ""
        target: object = 1 if group.endswith("first") else None
        if group.endswith("date"):
            target = read_date(found[group])
        elif group.endswith("number"):
            target = int(read_number(re.sub(r"\d+(?=\D)|(?<=\D)\d+", "", found[group])) or 0)
        yield 4, Kind.REFERENCE, *found.span(), target


def _labels(text: str) -> Iterator[_Choice]:
    """A section's label, before a colon or as the whole text."""
    for start in range(len(text) if ":" in text else 1):
        found = _LABEL.match(text, start)
        if not found or found[1] in WORDS["unstated"] or found[1] in WORDS["external"]:
            continue
        role = role_of_label(found[1])
        if role and (":" in found[0] or (not start and len(found[1]) > 1)):
            yield 0, Kind.LABEL, *found.span(), role


def _foreign_names(text: str, herbs: Names) -> Iterator[_Choice]:
    """Names in pinyin or English."""
    latin = [found.span() for found in _LATIN_WORD.finditer(text)]
    for index, (start, stop) in enumerate(latin):
        yield _UNKNOWN, Kind.UNKNOWN, start, stop, None
        for _, last in latin[index : index + _MOST_WORDS]:
            for end in {last, start + len(text[start:last].rstrip("0123456789"))}:
                if text[start:end] in herbs:
                    yield _HERB, Kind.HERB, start, end, (start, end)
