"""Taking out of a record whatever says who a person is or how to reach them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick

from tcm_lib.text.name_shapes import (
    DOUBLE_SURNAME,
    FOREIGN,
    GIVEN,
    PLAIN_SURNAME,
    SEX_OR_AGE,
    SURNAME,
)
from tcm_lib.text.names import Names, longest_finder, normalise
from tcm_lib.text.personal_clauses import (
    AGE,
    CLINICAL,
    SEX,
    Context,
    Span,
    marked,
    personal_spans,
    unknown_spans,
    words,
)
from tcm_lib.text.private_numbers import PRIVATE_NUMBER, VALUES, number_spans

__all__ = [
    "MASK",
    "PLAIN_SURNAME",
    "PRIVATE_NUMBER",
    "SEX_OR_AGE",
    "SURNAME",
    "anonymise",
    "full_names",
    "replace_spans",
    "without_introduction",
]

MASK = "某"
_CUES = (*VALUES, "relative", "title", "patient", "arrival", "field", "workplace", "job", "place")
_STOPS = ",。;!?\r\n"
_CLAUSE = re.compile(f"[^{_STOPS}]+")
_UP_TO_LAST_STOP = re.compile(f".*[{_STOPS}]", re.DOTALL)
_SEX_OR_AGE_NEXT = re.compile(rf", ?(?=([男女])?){SEX_OR_AGE}")
_MASK_AMONG_WORDS = re.compile(f"{MASK}(?:(?<=[^{_STOPS}].)|(?![左右男女]?(?:[{_STOPS} (]|$)))")
_LONGEST_CLAUSE = 200
_LONGEST_INTRODUCTION = 80
_LONGEST_WORD = 6
_MOST_PASSES = 5


def anonymise(text: str, known: Iterable[str] = (), clinical: Sequence[Names] = ()) -> str:
    """The text with 某 for each name, address, workplace, birth date and private number.

    A name goes wherever it recurs, as do the `known` ones met elsewhere. A word of the `clinical`
    dictionaries stays. Anonymising the result again changes nothing.
    """
    names, dictionaries = set(map(normalise, known)), tuple(clinical)
    plain = normalise(text)
    spans = list(_private_spans(plain, dictionaries))
    for _ in range(_MOST_PASSES):
        names |= _names_in(plain, spans)
        spans += _recurrences(plain, names, dictionaries, spans) if names else ()
        if not spans or (masked := replace_spans(plain, spans, MASK)) == plain:
            break
        text, plain = replace_spans(text, spans, MASK), masked
        # Taking one thing out can uncover another beside it.
        masks = [mask.start() for mask in _MASK_AMONG_WORDS.finditer(plain)]
        if not masks:
            break
        spans = [*number_spans(plain), *_clause_spans(plain, masks, dictionaries)]
    return text


def full_names(text: str, clinical: Sequence[Names] = ()) -> set[str]:
    """The names of two or more characters that a text introduces, with and without the surname."""
    plain = normalise(text)
    return _names_in(plain, _private_spans(plain, tuple(clinical)))


def without_introduction(text: str, clinical: Sequence[Names] = ()) -> tuple[str, set[str]]:
    """A record with 某 for whom it is about (常州瞿某某之长媳), and the names met there.

    Old records name people in too many ways to list. So any clause before the first finding goes
    if it may hold a surname.
    """
    plain = normalise(text[:_LONGEST_INTRODUCTION])
    spans: list[Span] = []
    for clause in _CLAUSE.finditer(plain):
        opening, finding, _ = marked(clause[0], tuple(clinical)).partition(CLINICAL)
        if someone := _someone(bool(finding)).match(opening):
            found = unknown_spans(opening, *someone.span())
            spans += [(clause.start() + start, clause.start() + end) for start, end in found]
        if finding:
            break
    return replace_spans(text, spans, MASK), _names_in(plain, spans)


def replace_spans(text: str, spans: Iterable[Span], mark: str) -> str:
    """The text with one mark for each run of touching or overlapping spans."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], mark]
        position = max(position, end)
    return "".join(pieces) + text[position:]


@lru_cache(maxsize=2)  # a record's names are collected just before it is anonymised
def _private_spans(text: str, clinical: tuple[Names, ...]) -> tuple[Span, ...]:
    """Only a clause with a cue word or a hint of a name is read closely, which keeps this fast."""
    finder, kinds = _cues()
    spans = list(number_spans(text))
    hints = [found.end() - 1 for hint in _hints() for found in hint.finditer(text)]
    if _opening_hint().match(text):
        hints.append(0)
    for index, start, end in finder.find_matches_as_indexes(text):
        if kinds[index] not in VALUES:
            hints.append(start)
        elif value := VALUES[kinds[index]].match(text, end):
            spans.append(value.span(1))
    return (*spans, *_clause_spans(text, hints, clinical)) if hints else tuple(spans)


def _clause_spans(text: str, positions: list[int], clinical: tuple[Names, ...]) -> list[Span]:
    spans: list[Span] = []
    for start, end in _clauses_at(text, positions):
        following = _SEX_OR_AGE_NEXT.match(text, end)
        context = Context(start == 0, (SEX if following[1] else AGE) if following else "")
        found = personal_spans(text[start:end], context, clinical)
        spans += [(start + first, start + last) for first, last in found]
    return spans


def _clauses_at(text: str, positions: list[int]) -> Iterator[Span]:
    """The clauses that hold these positions, or end at them."""
    end = -1
    for position in sorted(positions):
        if position > end:
            before = _UP_TO_LAST_STOP.match(text, max(end, 0), position)
            start = before.end() if before else 0
            rest = _CLAUSE.match(text, position)
            end = rest.end() if rest else position
            for first in range(start, end, _LONGEST_CLAUSE):
                yield first, min(first + _LONGEST_CLAUSE, end)


def _names_in(text: str, spans: Iterable[Span]) -> set[str]:
    names = set()
    for start, end in spans:
        for found in _full_name().finditer(text, start, end) if end - start > 1 else ():
            names |= {found[0], found[found.lastindex or 0]}
    return {name for name in names if len(name) > 1 and MASK not in name}


def _recurrences(
    text: str, names: set[str], clinical: tuple[Names, ...], found: list[Span]
) -> Iterator[Span]:
    """A given name yields to a clinical word that it touches, a full name to one that holds it."""
    taken = {place for span in found for place in range(*span)}
    for name in filter(None, names):
        end = 0
        while (start := text.find(name, end)) >= 0:
            end, margin = start + len(name), min(start, _LONGEST_WORD)
            if start in taken and end - 1 in taken:
                continue
            around = marked(text[start - margin : end + _LONGEST_WORD], clinical)
            if around.count(CLINICAL, margin, margin + len(name)) < (len(name) if name[2:] else 1):
                yield start, end


@cache
def _cues() -> tuple[AhoCorasick, list[str]]:
    kinds = {word: kind for kind in _CUES for word in words(kind)}
    kinds |= dict.fromkeys(re.findall(r"\w+", DOUBLE_SURNAME), "surname")
    return longest_finder(kinds), list(kinds.values())


@cache
def _hints() -> list[re.Pattern[str]]:
    """How a name or an address shows without a cue. Each opens with what is quick to seek."""
    prepositions, address = "".join(words("preposition")), "".join(words("address"))
    hints = [
        rf"{PLAIN_SURNAME}(?:{GIVEN}(?:{GIVEN}|(?<![^\W\d{prepositions}]..))"
        rf"|\w?\w?(?:[君翁]|[左右]\b|[ 、(]?{SEX_OR_AGE}))",
        rf"[某姓氏×*xX·•男女住MD{address}]"
        rf"(?:(?<=[姓住MD])|(?<=\w[^{address}])|(?<=\w\w.)|(?<=\W[男女]))",
        rf",(?:(?= ?{SEX_OR_AGE})|(?:名|{SURNAME}{GIVEN}){GIVEN}{{1,2}}\b)",
    ]
    return list(map(re.compile, hints))


@cache
def _opening_hint() -> re.Pattern[str]:
    return re.compile(
        rf"[\W\d]{{0,14}}(?:{PLAIN_SURNAME}|{SURNAME}(?:{GIVEN}|\w?\b|\w?\w?\d)"
        rf"|{FOREIGN}{{3}}|[A-Z小老阿])"
    )


@cache
def _full_name() -> re.Pattern[str]:
    """Where a group matches, it is the given name."""
    return re.compile(
        rf"(?:{DOUBLE_SURNAME}|{PLAIN_SURNAME})([^\W\d]{{1,2}})$|{SURNAME}({GIVEN}{{2}})"
        rf"|{FOREIGN}{{3,8}}|(?<![^\W某]){SURNAME}([^\W\d]{{2}})$|[^\W\d]{{2,8}}(?=[·•])"
    )


@cache
def _someone(before_a_finding: bool) -> re.Pattern[str]:
    if before_a_finding:
        return re.compile(f".*{PLAIN_SURNAME}{GIVEN}{{0,2}}")
    return re.compile(rf"(?:\W*{SURNAME}|.*(?:{PLAIN_SURNAME}|[兄弟侄甥婿媳妻郎君翁公嫂仆友某])).*")
