"""Cues, such as 否认 and 已愈, and the findings that each one reaches. They are in cues.csv."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, StrEnum
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import longest_finder
from tcm_lib.text.phrases import spelled_out

_NOT_A_PLAIN_LIST = re.compile(r"[及或]|\bn?or\b|[\u3400-\u9fff)],|,\s?[\u3400-\u9fff]")
_FURTHEST = 80  # tokens that a cue can reach, which keeps the time linear


class Status(StrEnum):
    """What a text says of a finding. Only a present one is a symptom of the case."""

    PRESENT = "present"
    DENIED = "denied"
    RESOLVED = "resolved"
    PAST = "past"
    OTHERS = "someone else's"
    CONDITIONAL = "conditional"
    QUOTED = "quoted"


class Scope(IntEnum):
    """How far a cue reaches. A pause is named for the widest scope that it ends."""

    WORD = 0
    PHRASE = 1  # to any punctuation
    LIST = 2  # as a clause, unless the cue belongs to one item of a plain list
    CLAUSE = 3  # across 、 to a comma
    SENTENCE = 4


class Rule(NamedTuple):
    status: Status
    steps: tuple[int, ...]  # forward is 1, and backward is -1
    scope: Scope
    ends: frozenset[str]  # the statuses whose scope stops here
    signs: bool  # it reaches a tongue or pulse beyond its own phrase


class Cue(NamedTuple):
    start: int
    end: int
    rule: Rule
    alone: bool  # it is the whole phrase, so it speaks of the one before: 咯血，已愈


class Finding(NamedTuple):
    """Words that name a symptom, or may: an unknown one has no name."""

    start: int
    end: int
    name: str
    written: str
    status: Status = Status.PRESENT
    sign: bool = False  # of the tongue or the pulse


Token = Finding | Cue | Scope
_STEPS = {"forward": (1,), "backward": (-1,), "both": (1, -1), "": ()}


def lower_case(text: str) -> str:
    """With the same offsets: İ is the one letter whose lower case is two characters."""
    return text.replace("İ", "i").lower()


def find_cues(phrase: str, findings: Sequence[Finding]) -> list[Cue]:
    """The cues outside the findings, since a name wins over a cue: 无汗, 不寐."""
    for start, end, _, _, _, _ in findings:
        phrase = phrase[:start] + "§" * (end - start) + phrase[end:]
    marked = f"^{lower_case(phrase)}$"
    automaton, rules = _cue_table()
    cues = []
    for index, start, end in automaton.find_matches_as_indexes(marked):
        if marked[start].isascii() and _inside_word(marked, start):
            continue
        if marked[end - 1].isascii() and _inside_word(marked, end):
            continue
        start, end = max(start - 1, 0), min(end - 1, len(phrase))
        cues.append(Cue(start, end, rules[index], end - start == len(phrase)))
    return cues


def beside_cues(findings: tuple[Finding, ...], cues: Sequence[Cue]) -> tuple[Finding, ...]:
    """The findings, with the status that a cue for a single word gives them: 不呕, 热退."""
    for start, end, (status, steps, scope, *_), _ in cues:
        if steps and scope is Scope.WORD:
            # Pairs that share words share their fate: 胸脘痞闷止.
            touched = [
                found
                for found in findings
                if (found.start == end and 1 in steps) or (found.end == start and -1 in steps)
            ]
            findings = tuple(
                found._replace(status=status)
                if any(found.start < other.end and other.start < found.end for other in touched)
                else found
                for found in findings
            )
    return findings


def reached(tokens: Sequence[Token], sentence: str) -> dict[int, tuple[Status, bool]]:
    """By index, the status that the first cue to reach a finding gives, and if it is in doubt.

    A sentence is plain if it only lists, as in 咳嗽、无发热、胸痛.
    """
    statuses: dict[int, tuple[Status, bool]] = {}
    cues = [(at, cue) for at, cue in enumerate(tokens) if type(cue) is Cue and cue.rule.scope]
    plain = bool(cues) and not _NOT_A_PLAIN_LIST.search(sentence)
    for index, cue in cues:
        for step in cue.rule.steps:
            for position, doubtful in _walk(tokens, index, cue, step, plain):
                statuses.setdefault(position, (cue.rule.status, doubtful))
    return statuses


def _walk(
    tokens: Sequence[Token], index: int, cue: Cue, step: int, plain: bool
) -> Iterator[tuple[int, bool]]:
    status, scope = cue.rule.status, cue.rule.scope
    if scope is Scope.LIST and (plain or step < 0) and _list_goes_on(tokens, index, -step):
        scope = Scope.PHRASE
    first = index + step * (2 if cue.alone and step < 0 else 1)
    crossed = False
    for position in _positions(tokens, first, step):
        token = tokens[position]
        if isinstance(token, Scope):
            if token >= scope:
                return
            crossed = True
        elif isinstance(token, Cue):
            if status in token.rule.ends:
                return
        elif crossed and _starts_afresh(token, cue.rule):
            return
        else:
            yield position, plain and crossed and scope is Scope.LIST


def _positions(tokens: Sequence[Token], first: int, step: int) -> range:
    return range(first, len(tokens) if step > 0 else -1, step)[:_FURTHEST]


def _list_goes_on(tokens: Sequence[Token], index: int, step: int) -> bool:
    nearby = (tokens[position] for position in _positions(tokens, index, step))
    return next((token for token in nearby if isinstance(token, Scope)), None) is Scope.PHRASE


def _starts_afresh(found: Finding, rule: Rule) -> bool:
    """The tongue and pulse belong to no list of complaints, and 无汗 is not denied again."""
    if found.sign:
        return not rule.signs
    negative = found.written.startswith(("无", "不", "no ")) and bool(found.name)
    return negative and rule.status is Status.DENIED


def _inside_word(text: str, position: int) -> bool:
    around = text[position - 1 : position + 1]
    return len(around) == 2 and around.isascii() and around.isalpha()


@cache
def _cue_table() -> tuple[AhoCorasick, list[Rule]]:
    rules: dict[str, Rule] = {}
    for row in read_table("cues.csv"):
        scope = Scope[row["scope"].upper() or "WORD"]
        ends = frozenset(filter(None, row["ends"].split("/")))
        rule = Rule(
            Status(row["status"]), _STEPS[row["direction"]], scope, ends, bool(row["signs"])
        )
        rules |= dict.fromkeys(spelled_out(row["cues"]), rule)
    # A cue that must open its phrase should still lose to a longer one that need not.
    openers = {cue[1] for cue in rules if cue[0] == "^"}
    rules = {f"^{cue}": rule for cue, rule in rules.items() if cue[0] in openers} | rules
    return longest_finder(rules), list(rules.values())
