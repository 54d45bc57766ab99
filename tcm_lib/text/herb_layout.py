"""Mends the layout of a prescription: item numbers, and names broken by spaces."""

import re
from collections.abc import Iterator

from tcm_lib.text.doses import find_doses
from tcm_lib.text.herb_phrases import plain_ingredients
from tcm_lib.text.herb_pieces import Span
from tcm_lib.text.herb_words import (
    CLIPPED,
    CONTRACTIONS,
    HAN,
    HANDLING,
    LOST,
    PROCESSING,
    SHORT,
    WORDS,
)
from tcm_lib.text.names import Names

_ITEM_NUMBER = re.compile(rf"(?<![\w.])\(?(\d\d?)[.、)] ?(?={HAN})")
_WORD = re.compile(f"{HAN}+")
_CLIPPED = re.compile(
    r"(?:(?<=、)|(?<=[、,][炒酒])|(?<![^\W加用以])(?<!\))(?=.、))"
    rf"[{''.join(CLIPPED)}]"
    r"(?![^\W各等加一二三四五六七八九\d]|\s+\w|\(\w{1,2}\))"
)
_ITEM = re.compile(r"(?:\w*[加用以去])?(\w+?)(?:各\w*)?$")
_COMPLETED = re.compile(rf"(?<!{HAN})({HAN}{{1,2}})?\(({HAN}{{1,2}})\)({HAN}(?!{HAN}))?")
_TRAILING = HANDLING | (PROCESSING - WORDS["leading"]) | set(SHORT)
_MOST_PARTS, _LONGEST_RUN = 4, 60


def mended(text: str, plain: str, herbs: Names) -> tuple[str, list[int] | None]:
    """The text with its broken names whole, and where each character came from, if any moved."""
    edits = dict(_item_numbers(plain))
    if len(plain.split(maxsplit=1)) > 1 or "、" in plain or plain[-1:] == " ":
        edits |= _Mender(plain, herbs).edits()
    if "(" in plain:
        edits |= _completions(plain, herbs)
    if not edits:
        return text, None
    kept = [(new, at) for at, old in enumerate(text) for new in edits.get(at, old)]
    return "".join(character for character, _ in kept), [at for _, at in kept]


def _item_numbers(plain: str) -> Iterator[tuple[int, str]]:
    """Spaces in place of 1. 2. 3., if they count up from before the first herb."""
    expected = 1
    for number in _ITEM_NUMBER.finditer(plain):
        opens = not re.search(r"\w\W*$", plain[: number.start()].rpartition(":")[2][-9:])
        if int(number[1]) == expected and (expected > 1 or opens):
            expected += 1
            yield from ((at, " ") for at in range(*number.span()))


def _completions(plain: str, herbs: Names) -> Iterator[tuple[int, str]]:
    """An editor's brackets inside a name are dropped: 犀(角), (山)栀."""
    for found in _COMPLETED.finditer(plain):
        left, inside, right = found.groups("")
        if left + right not in herbs and left + inside + right in herbs and left + right:
            first, last = found.start(2) - 1, found.end(2)
            yield from ((at, "") for at in range(first, last + 1))
            yield last if left else first, inside


class _Mender:
    """Joins what padding (桂 枝), a line's end or a shared ending (赤、白芍) has parted."""

    def __init__(self, plain: str, herbs: Names) -> None:
        self.plain, self.herbs = plain, herbs

    def edits(self) -> dict[int, str]:
        edits: dict[int, str] = {}
        clipped = {found.start() for found in _CLIPPED.finditer(self.plain)}
        for start, end in self._words():
            is_one_item = "、" not in self.plain[start:end]  # unlike 杏、苡仁
            for at in clipped.intersection(range(start, end)) if is_one_item else ():
                edits[at] = CLIPPED[self.plain[at]][0]
            edits |= {at: "" for at in range(start, end) if not self.plain[at].isalpha()}
            edits |= self._lost_character(start, end)
        return edits

    def _lost_character(self, start: int, end: int) -> dict[int, str]:
        """Transcribed books have a space where a rare character was: `黄 ` for 黄芪."""
        if item := _ITEM.match(self.plain, start, end):
            start, end = item.span(1)
        word = self._text((start, end))
        if not word.endswith(tuple(LOST)) or " " not in self.plain[max(0, start - 1) : end + 1]:
            return {}
        left, (whole,) = next(one for one in LOST.items() if word.endswith(one[0]))
        if self._is_whole(word) or not self._is_whole(word.removesuffix(left) + whole):
            return {}
        if whole.endswith(left):
            return {end - len(left): whole[:2]}
        if self.plain[end : end + 1] not in " \n":
            return {}
        rest = _WORD.match(self.plain, end + 1)  # the name may go on: 黄 皮
        if rest and not self._is_whole(rest[0]) and whole + rest[0] in self.herbs:
            return {end: whole[-1]}
        return {end - 1: whole[-2:]}

    def _words(self) -> list[Span]:
        spans = [word.span() for word in _WORD.finditer(self.plain)]
        words: list[Span] = []
        for span, following in zip(spans, [*spans[1:], (0, 0)], strict=False):
            words.append(span)
            while count := self._parts_of_the_last(words, following):
                words[-count:] = [(words[-count][0], span[1])]
        return words

    def _parts_of_the_last(self, words: list[Span], following: Span) -> int:
        """How many of the last words are one, or 0 if the last stands alone."""
        if len(words) < 2 or self.plain[words[-2][1] : words[-1][0]].strip() not in ("", "、"):
            return 0
        counts = range(2, min(len(words), _MOST_PARTS) + 1)
        return next((n for n in counts if self._belong(words[-n:], following)), 0)

    def _belong(self, parts: list[Span], following: Span) -> bool:
        """Whether these neighbouring words are one."""
        if parts[-1][1] - parts[0][0] > _LONGEST_RUN:
            return False
        gap = "".join(self.plain[a[1] : b[0]] for a, b in zip(parts, parts[1:], strict=False))
        left, *middle, right = map(self._text, parts)
        if gap == "、":
            shared = (left[-1] + right[:n] in CONTRACTIONS for n in (2, 3))
            return any(shared) and not self._is_whole(left)
        if gap.strip() or any(map(self._is_whole, middle)):
            return False
        if self._is_whole(left):
            is_lost = right in LOST and "\n" not in gap
            if self._is_whole(right) or is_lost or right + self._text(following) in self.herbs:
                return False
        elif len(right) > 1 and "\n" not in gap and self._is_note(parts[0]):
            return False
        if right in LOST and not middle and LOST[right][0].endswith(right):  # 黑 豆皮
            right = LOST[right][0]
        joined = "".join([left, *middle, right])
        if not (found := plain_ingredients(joined, self.herbs)):
            return False
        spans = [(one.start, one.end) for one in found] + [dose[:2] for dose in find_doses(joined)]
        return any(start < len(left) and end > len(joined) - len(right) for start, end in spans)

    def _is_note(self, span: Span) -> bool:
        """In 甘草 炙 茯苓, the processing is that of the herb before it."""
        word, before = self._text(span), self.plain[max(0, span[0] - 4) : span[0]]
        return word in _TRAILING and bool(re.search(r"[\w)]\s+$", before))

    def _is_whole(self, word: str) -> bool:
        return plain_ingredients(word, self.herbs) is not None

    def _text(self, span: Span) -> str:
        return "".join(self.plain[slice(*span)].replace("、", "").split())
