"""A book as paragraphs: wrapped lines are rejoined, and titles and herb lists stand apart."""

import re
from bisect import bisect_right
from enum import Enum, auto
from statistics import median
from typing import NamedTuple

from tcm_lib.text.doses import find_doses
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.names import Match, Names, normalise
from tcm_lib.text.openings import Opens, opening_at
from tcm_lib.text.record_words import NUMBER, cues
from tcm_lib.text.sections import label_at


class Form(Enum):
    PROSE = auto()
    LIST = auto()
    TITLE = auto()


class Paragraph(NamedTuple):
    start: int
    end: int
    form: Form


class _Line(NamedTuple):
    origin: int
    text: str
    form: Form
    after_blank: bool


# Markdown and the common transcriptions of old books mark their titles.
_LINE = re.compile(
    r"^[^\S\n]*(?:<目录>.*|(<篇名>|#{1,6} )?(?:属性:|内容:)?[^\S\n]*(\S(?:.*\S)?)?)", re.M
)
TITLE_NUMBER = re.compile(rf"(?:第{NUMBER}[章节篇卷] ?|\(?{NUMBER}[、.)] ?(?!\d))")
_BARE_TITLE = re.compile(rf"{TITLE_NUMBER.pattern}(?:{HAN}|[ 、]){{1,20}}|(?:{HAN} ?){{1,8}}")
_ASIDE = re.compile(r"\([^()]*(?:\)|$)|^[^(]*\)")
_PADDED = re.compile(f"(?<!{HAN}){HAN} {{1,4}}{HAN}(?!{HAN})")
_NOT_A_WORD = re.compile(r"[\W\d]+")
_HEADED_LIST = re.compile(r"[又复](?:[ :]|$)|\w{1,3}[诊日][ :]|\w{1,2}方:|[改转]方")
_APART = ("external", "explanation", "condition", "further")  # from the list above them
_SENTENCE_ENDS = "。!?:/”"
_CANNOT_START = ",。、;:()?!”》"
_SHORTEST_WRAPPED, _LONGEST_WRAPPED = 12, 80
_HERB_SHARE = 0.45  # of a line's characters, for it to be part of a list


class Page:
    """`written` has a line for each paragraph, and `text` is the same, normalised."""

    def __init__(self, original: str, herbs: Names) -> None:
        lines = _lines(normalise(original).replace("\r\n", " \n").replace("\r", "\n"), herbs)
        width = _page_width(lines)
        pieces: list[str] = []
        self.paragraphs: list[Paragraph] = []
        self._starts: list[int] = []
        self._origins = [line.origin for line in lines]
        length = brackets = 0
        for index, line in enumerate(lines):
            start, form = length, line.form
            parting = _Break(lines[index - 1], line, self.paragraphs[-1]) if index else None
            if parting and parting.is_wrap(width, brackets > 0):
                start, _, form = self.paragraphs.pop()
            elif index:
                pieces.append("\n")
                start = length = length + 1
            brackets = _open_brackets(line.text, brackets * (start < length))
            self._starts.append(length)
            pieces.append(original[line.origin : line.origin + len(line.text)])
            length += len(line.text)
            self.paragraphs.append(Paragraph(start, length, form))
        self.written = "".join(pieces)
        self.text = normalise(self.written)
        self._paragraph_starts = [paragraph.start for paragraph in self.paragraphs]
        self._line_starts = [0, *(found.end() for found in re.finditer("\r\n?|\n", original))]

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """The same span in the original text."""
        first = self._origin(start)
        return first, self._origin(end - 1) + 1 if end > start else first

    def line(self, position: int) -> int:
        """The number of the original line."""
        return bisect_right(self._line_starts, self._origin(position))

    def paragraph(self, position: int) -> Paragraph:
        return self.paragraphs[bisect_right(self._paragraph_starts, position) - 1]

    def _origin(self, position: int) -> int:
        line = bisect_right(self._starts, position) - 1
        return self._origins[line] + position - self._starts[line]


def find_herbs(text: str, herbs: Names) -> list[Match]:
    """Herb names, with those that are padded to line up in columns: 柴  胡."""
    padded = _PADDED.finditer(text) if " " in text else ()
    named = ((found, herbs.standard(found[0])) for found in padded)
    return herbs.find(text) + [Match(*found.span(), name) for found, name in named if name]


def _lines(plain: str, herbs: Names) -> list[_Line]:
    lines, after_blank = [], True
    for found in _LINE.finditer(plain):
        if text := found[2]:
            form = Form.TITLE if found[1] else _form(text, herbs)
            lines.append(_Line(found.start(2), text, form, after_blank))
        after_blank = not text
    for index, line in enumerate(lines[:-1]):
        if line.form is Form.PROSE and _is_title(lines, index):
            lines[index] = line._replace(form=Form.TITLE)
    return lines


def _form(line: str, herbs: Names) -> Form:
    """A line belongs to a list when it opens with a sentence that is mostly herbs and doses."""
    head = _ASIDE.sub(" ", line).partition("。")[0]
    if not (names := find_herbs(head, herbs)):
        return Form.PROSE
    spans, words = [name[:2] for name in names], len(_NOT_A_WORD.sub("", head))
    if len(spans) < 3 or _letters(head, spans) < _HERB_SHARE * words:
        spans += [dose[:2] for dose in find_doses(head)]
    if "。" in line[:-1] and len(spans) < 3 and "(" not in line:  # 王 橘红不效。
        return Form.PROSE
    is_spaced = "," not in head and 4 * head.count(" ") > words + 4
    return Form.LIST if is_spaced or _letters(head, spans) >= _HERB_SHARE * words else Form.PROSE


def _letters(text: str, spans: list[tuple[int, int]]) -> int:
    return len(_NOT_A_WORD.sub("", "".join([text[start:end] for start, end in spans])))


def _is_title(lines: list[_Line], index: int) -> bool:
    """A few words on a line of their own, which are numbered or stand above a new patient."""
    line, before = lines[index].text, lines[index - 1] if index else None
    if not _BARE_TITLE.fullmatch(line) or label_at(line) or opening_at(f"{line}\n", 0):
        return False
    if TITLE_NUMBER.match(line):
        return True
    follows = opening_at(lines[index + 1].text, 0)
    apart = not before or before.text[-1] in _SENTENCE_ENDS or before.form is Form.TITLE
    return (
        (apart or lines[index].after_blank)
        and follows is not None
        and follows.opens in (Opens.CASE, Opens.PATIENT)
    )


def _page_width(lines: list[_Line]) -> float:
    """How long the lines are that stop in mid-sentence. Infinite if the text is not wrapped."""
    cut = [
        len(line.text)
        for line in lines
        if line.form is Form.PROSE and "\u3400" <= line.text[-1] <= "\u9fff"
        if _SHORTEST_WRAPPED <= len(line.text) <= _LONGEST_WRAPPED
    ]
    return median(cut) if len(cut) > 2 + len(lines) / 10 else float("inf")


def _open_brackets(line: str, carried: int) -> int:
    """A bracket that is never closed is forgotten after one more line."""
    return 2 if line.rfind("(") > line.rfind(")") else 0 if ")" in line else max(carried - 1, 0)


class _Break:
    """The break between two lines, and the paragraph so far."""

    def __init__(self, before: _Line, line: _Line, so_far: Paragraph) -> None:
        self.before, self.line, self.so_far, self.last = before, line, so_far, before.text[-1]
        closes_aside = before.form is Form.PROSE and before.text.endswith("。)")
        self.ends_sentence = self.last in _SENTENCE_ENDS or closes_aside
        self.ends_list = so_far.form is Form.LIST or (
            before.form is Form.LIST and not re.search("[,、]", before.text)
        )
        overflows = before.text[0] in ",、" and "," in line.text  # a line that was wrapped twice
        self.is_full = overflows or _SHORTEST_WRAPPED <= len(before.text) <= _LONGEST_WRAPPED

    def is_wrap(self, width: float, in_bracket: bool) -> bool:
        """Whether it is only the edge of the page. The first rule that applies decides."""
        before, line, length = self.before, self.line, len(self.before.text)
        # A blank line parts paragraphs, unless every line has one.
        is_spaced = line.after_blank and not (before.after_blank and self.so_far.start)
        if is_spaced or Form.TITLE in (before.form, line.form):
            return False
        if in_bracket and ")" in line.text.partition("(")[0]:
            return True
        if self._opens_something(width):
            return False
        is_scrap = length < min(_SHORTEST_WRAPPED, self.so_far.end - self.so_far.start)
        is_cut = self.is_full or (is_scrap and bool(re.search("[,、]", _ASIDE.sub("", line.text))))
        if self.last in ",、(" and self.so_far.form is Form.PROSE:
            return line.form is Form.PROSE or self.last == "、" or is_cut
        if line.text[0] in _CANNOT_START:
            return not (self.ends_sentence and line.text[0] == "(" and length < 0.85 * width)
        if self.ends_list:
            return self._continues_list()
        if line.form is Form.LIST and (self.ends_sentence or self.last == ")" or not is_cut):
            return False
        if self.ends_sentence:
            return 0.95 * width <= length <= _LONGEST_WRAPPED
        if not re.search("[,。]", before.text) and opening_at(before.text, 0):
            return False
        return self.is_full or is_scrap

    def _opens_something(self, width: float) -> bool:
        text = self.line.text
        is_headed = _HEADED_LIST.match(text)
        if label_at(text) or (is_headed and self.before.form is Form.LIST):
            return True
        opening = opening_at(text, 0) if is_headed or self.line.form is Form.PROSE else None
        if opening is None:
            return False
        is_sure = opening.opens is Opens.CASE or re.match(".{0,12}[男女岁诊:]", text)
        is_apart = self.ends_sentence or self.ends_list or self.last == ")" or not self.is_full
        stops_short = len(self.before.text) < 0.7 * width < _LONGEST_WRAPPED
        is_apart = is_apart or (stops_short and bool(re.match(f"{HAN}{{1,4}} {HAN}", text)))
        return bool(is_sure or opening.number or is_apart)

    def _continues_list(self) -> bool:
        text = self.line.text
        if self.ends_sentence or text[0] == "另" or any(cues(kind).match(text) for kind in _APART):
            return False
        # The rest of a name or of a dose may be all that there is on the last line.
        longest = 4 if self.last == ")" and "(" not in text else _SHORTEST_WRAPPED - 1
        is_rest = len(text) <= longest and not re.search("[,。:]", _ASIDE.sub("", text))
        return is_rest or self.line.form is Form.LIST or self.last in ",、"
