"""The course of an illness: a finding that a narrative goes on to end is no longer present."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.cues import Status
from tcm_lib.text.names import longest_finder
from tcm_lib.text.phrases import spelled_out
from tcm_lib.text.sections import Role, find_sections

_FURTHEST = 12  # findings that an ending can look back over, which keeps the time linear
_STOPPING = frozenset({Status.RESOLVED, Status.DENIED})
_LATER = re.compile(r"刻[下诊]|现[症证在无]|目前|今(?!年)|已[不无未]|不[再复]|未再")
# 得温即止 is said of a pain that is present.
_RELIEF = re.compile(r"(?:[得按遇时每]|(?<![初始继今])则)[^,。;]{0,8}$")
_RETURNS = re.compile(r"[^。]{0,16}?(?:[复又再旋][作发起来见即然]|反复|而[复又]|[大强过]半|十之)")
_STAGE = re.compile(r"(?:初起|起初|最初|刻[下诊]|(?<![出发])现|目前|(?<![至迄])今)[^。]*")
_TREATED = (Role.TREATMENT, Role.PRESCRIPTION, Role.OUTCOME)
_NEXT_VISIT = re.compile(r"[复再\d二三四五六七八九十]诊[:,( ]")

Told = tuple[int, int, str, Status]  # a finding's start, end, name and status


def ended(text: str, findings: Sequence[Told]) -> set[int]:
    """The indexes of present findings that the text later says have stopped."""
    bare = list(_bare_endings(text, findings))
    if not bare and _STOPPING.isdisjoint(map(itemgetter(3), findings)):
        return set()
    events = [(start, index, name, ()) for index, (start, _, name, _) in enumerate(findings)]
    going: dict[str, list[int]] = {}
    over: set[int] = set()
    outcome = _outcome_start(text, findings)
    for start, index, name, parts in sorted([*events, *bare]):
        if start >= outcome:
            break
        if parts:
            recent = zip(reversed(going), range(_FURTHEST), strict=False)
            name = next((one for one, _ in recent if any(part in one for part in parts)), "")
            over.update(going.pop(name, ()))
        elif findings[index][3] is Status.PRESENT:
            going[name] = going.pop(name, [])  # the latest comes last
            going[name].append(index)
        elif name in going and _stops(text, findings[index], findings[going[name][-1]][1]):
            over.update(going.pop(name))
    return over


def _outcome_start(text: str, findings: Sequence[Told]) -> int:
    """What came of this visit's treatment does not take back the complaint that was treated.

    It follows a treatment or the next visit's label, or else it closes the narrative
    without saying that it speaks of the onset or of now.
    """
    present = [(start, end) for start, end, _, status in findings if status is Status.PRESENT]
    if not present:
        return 0
    (first, _), (_, last) = present[0], present[-1]
    starts = [start for role, start, *_ in find_sections(text) if role in _TREATED]
    starts += [label.start() for label in _NEXT_VISIT.finditer(text)]
    stages = _STAGE.finditer(text, text.rfind("。", 0, last) + 1)
    closing = max([last, *(stage.end() for stage in stages)])
    return min([closing, *(start for start in starts if start > first)])


def _stops(text: str, found: Told, since: int) -> bool:
    """A denial ends a finding only if it speaks of a later time, unlike 夜间咳嗽，白天不咳."""
    start, end, _, status = found
    if status is Status.DENIED:
        return bool(_LATER.search(text, max(since, start - 80), start))
    recurs = "每" in text[max(since - 10, 0) : since]  # 每至夜半则喘，天明喘止
    return status is Status.RESOLVED and not recurs and _is_for_good(text, start, end)


def _is_for_good(text: str, start: int, end: int) -> bool:
    return not (_RELIEF.search(text, max(start - 9, 0), start) or _RETURNS.match(text, end))


def _bare_endings(
    text: str, findings: Sequence[Told]
) -> Iterator[tuple[int, int, str, tuple[str, ...]]]:
    """Words such as 血止, with the parts of the names that they may stand for."""
    automaton, parts = _endings()
    if matches := automaton.find_matches_as_indexes(text):
        named = {end for start, end, _, _ in findings if end - start > 1}
        for index, start, end in matches:
            if start + 1 not in named and _is_for_good(text, start, end):
                yield start, -1, "", parts[index]


@cache
def _endings() -> tuple[AhoCorasick, list[tuple[str, ...]]]:
    parts = {
        word: tuple(row["ends"].split())
        for row in read_table("endings.csv")
        for word in spelled_out(row["words"])
    }
    return longest_finder(parts), [*parts.values()]
