"""The outline of a book of cases: its paragraphs, patients and visits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from tcm_lib.text.names import normalise
from tcm_lib.text.privacy import PLAIN_SURNAME, SEX_OR_AGE, SURNAME

_NUMBER = "[0-9一二三四五六七八九十廿卅]{1,3}"
_HAN = "[\u3400-\u9fff]"
_HEADING = (
    rf"[【\[(]?(?:(?:医案|病案|验案|案例|病例|案|例)\s?{_NUMBER}|第{_NUMBER}[案例])"
    rf"|{_HAN}{{2,16}}(?:证其{_NUMBER}|[汤丸散导]证)(?:\({_HAN}{{1,10}}\))?$"
)
_PATIENT = (
    rf"(?:\(?{_NUMBER}[.、)]\s?)?(?:姓\s?名|病者:|患者:|某[左右男女幼]?[。,]|[左右]。|"
    rf"(?:患者|病人|患儿)?{SURNAME}?[\u3400-\u9fff×xX*]{{0,2}}[ ,、(]+{SEX_OR_AGE}|"
    rf"{SURNAME}(?:某{{0,2}}[左右男女幼童妇氏某]?[。,](?<!又,)|某{{1,2}}|姓)|"
    rf"{PLAIN_SURNAME}(?:[左右]|先生|小姐|女士)|{_HAN}{{1,3}},(?:某|{PLAIN_SURNAME})[左右]?。)"
)
_NUMBERED_VISIT = rf"[【\[(]?(?:第?{_NUMBER}次?|[复覆再次又])诊(?![其得脉之视])"
_DATE = (
    rf"(?:(?:\d{{2,4}}年)?(?:{_NUMBER}|[正冬腊])月)?初?{_NUMBER}[日号]|\d{{4}}[-./]\d\d?[-./]\d\d?"
)
_VISIT = (
    rf"(?:{_DATE})?[ ,:]?{_NUMBERED_VISIT}|(?:{_DATE}|[复覆接转]方|又)[:, ]|又\s?{_NUMBER}[日诊]"
)
_COMMENTARY = (
    rf"[【\[(]?(?:{_HAN}{{0,3}}按语?[:,】\])]|方[解义]|效果|疗效|体会|讨论|[评分]析|评[语述]|"
    rf"{_HAN}{{1,3}}注:|{PLAIN_SURNAME}{_HAN}{{1,2}}曰)"
)
_FIELD = rf"{_HAN}{{2,4}}:"
_OPENING = re.compile(
    rf"(?P<heading>{_HEADING})|(?P<visit>{_VISIT})|(?P<commentary>{_COMMENTARY})"
    rf"|(?P<patient>{_PATIENT})",
    re.MULTILINE,
)
_STARTS_A_LINE = re.compile(rf"{_OPENING.pattern}|{_FIELD}", re.MULTILINE)
# Inside a paragraph only the surest marks count.
_WITHIN_A_LINE = re.compile(
    rf"(?P<visit>(?:(?<=[。 ;])(?:{_DATE})?|(?<![\d一二三四五六七八九十日])(?={_NUMBER}诊(?:[:(]|"
    rf"{_DATE}))){_NUMBERED_VISIT}(?![方后时]))|(?P<commentary>(?<=[。 ])(?:方解|效果|"
    rf"{_HAN}?按语?):)"
)
_LINE = re.compile(r"\S(?:[^\n\r]*\S)?")
_SHORTEST_WRAPPED, _LONGEST_WRAPPED = 12, 80


class Section(NamedTuple):
    kind: str  # heading, patient, visit or commentary
    start: int
    end: int


class Layout:
    """A text with its wrapped lines rejoined, and the way back to the original offsets."""

    def __init__(self, original: str) -> None:
        plain = normalise(original)
        pieces: list[str] = []
        self._starts: list[int] = []
        self._origins: list[int] = []
        self.wraps: list[int] = []  # where a line break was taken out
        length, previous = 0, ""
        for line in _LINE.finditer(plain):
            if _runs_on(previous, line[0]):
                self.wraps.append(length)
            elif pieces:
                pieces.append("\n")
                length += 1
            self._starts.append(length)
            self._origins.append(line.start())
            pieces.append(original[line.start() : line.end()])
            length, previous = length + len(line[0]), line[0]
        self.written = "".join(pieces)
        self.text = normalise(self.written)

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """The same span in the original text."""
        return self._origin(start), self._origin(max(start, end - 1)) + 1

    def _origin(self, position: int) -> int:
        line = bisect_right(self._starts, position) - 1
        return self._origins[line] + position - self._starts[line]

    def wrap_within(self, start: int, end: int) -> int | None:
        """The first place from start to end inclusive where a line was rejoined."""
        index = bisect_left(self.wraps, start)
        return (
            self.wraps[index]
            if self.wraps[index : index + 1] and self.wraps[index] <= end
            else None
        )

    def sections(self) -> Iterator[Section]:
        marks = {found.start(): found.lastgroup for found in _WITHIN_A_LINE.finditer(self.text)}
        for line in _LINE.finditer(self.text):
            if found := _OPENING.match(self.text, line.start()):
                marks[line.start()] = found.lastgroup
        if self.text and marks.get(0) != "heading":
            marks[0] = "patient"
        starts = sorted(marks)
        for start, end in zip(starts, [*starts[1:], len(self.text)], strict=False):
            yield Section(str(marks[start]), start, end)


def _runs_on(line: str, following: str) -> bool:
    """Whether a line break is only the edge of the page."""
    return (
        _SHORTEST_WRAPPED <= len(line) <= _LONGEST_WRAPPED
        and line[-1] not in "。!?:/”"
        and not re.fullmatch(_HEADING, line)
        and not _STARTS_A_LINE.match(following)
    )
