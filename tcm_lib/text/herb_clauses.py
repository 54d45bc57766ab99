"""The clauses of a prescription: how strong a pause is, and which words state a condition."""

import re
from enum import IntEnum, auto
from itertools import takewhile

from tcm_lib.text.herb_phrases import Ingredient, Phrase
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.herb_words import WORDS

CHANGES = (Kind.ADD, Kind.REMOVE, Kind.REPLACE, Kind.ADJUST, Kind.OPTIONAL)


class Pause(IntEnum):
    ITEM = auto()
    CLAUSE = auto()
    SENTENCE = auto()
    SECTION = auto()


def is_condition(
    word: str,
    before: list[Phrase],
    after: list[Phrase],
    last: Ingredient | None,
    in_directions: bool,
) -> bool:
    """Whether unknown words say when a change applies: 咳甚加, 痰多者加, 若便秘,加.

    `before` runs backwards from the word, and `last` is the name read most recently.
    """
    wording = list(takewhile(lambda one: _is_wording(one, in_directions), after))
    words = [word, *(one.value.herb for one in wording if one.kind is Kind.UNKNOWN)]
    following = after[len(wording) :]
    supposes = word.startswith(tuple(WORDS["supposing"]))
    if kind_of(following) in (Kind.HERB, Kind.FORMULA, Kind.REFERENCE):  # 如无人参,用党参
        return supposes and (len(word) == 1 or not wording)
    if kind_of(following) not in CHANGES:
        return False
    if supposes or words[-1].endswith(("者", "时", "则")):
        return True
    # Without such a mark the words may be an unknown herb, so they must open a clause.
    changes = following[0].kind in (Kind.ADD, Kind.OPTIONAL)
    changes |= following[0].kind is Kind.REMOVE and kind_of(following[1:]) is Kind.HERB
    if not changes or last is None or kind_of(before) in CHANGES or word[0] in WORDS["stating"]:
        return False
    is_close = all(one.kind is not Kind.BREAK for one in wording)
    if last.dose is not None:
        return is_close or not in_directions
    return is_close and (kind_of(before) is not Kind.BREAK or _is_clause(before[0]))


def kind_of(neighbours: list[Phrase]) -> Kind | None:
    """The kind of the nearest phrase, if there is one."""
    return neighbours[0].kind if neighbours else None


def _is_wording(phrase: Phrase, in_directions: bool) -> bool:
    """Whether a phrase may stand inside a condition."""
    if phrase.kind is Kind.BREAK:
        return ":" in phrase.value or pause_of(phrase.value) < Pause.SENTENCE
    if phrase.kind is Kind.DIRECTIONS:
        return not in_directions
    return phrase.kind in (Kind.UNKNOWN, Kind.NOTE, Kind.OR, Kind.BRACKET) or phrase.value == "为"


def _is_clause(gap: Phrase) -> bool:
    return pause_of(gap.value) >= Pause.CLAUSE


def pause_of(gap: str) -> Pause:
    if re.search("[。;:!?)]", gap):
        return Pause.SENTENCE
    return Pause.CLAUSE if "," in gap else Pause.ITEM
