"""A book's lines as paragraphs: wrapped lines are rejoined, and titles and herb lists stand apart."""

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
_LABELLED_LIST = re.compile(r"[又复](?:[ :]|$)|\w{1,3}[诊日][ :]|\w{1,2}方:")
_APART = ("external", "explanation", "condition", "further")  # from the list above them
_SENTENCE_ENDS = "。!?:/”"
_CANNOT_START = ",。、;:()?!”》"
_SHORTEST_WRAPPED, _LONGEST_WRAPPED = 12, 80
_HERB_SHARE = 0.45  # of a line's characters, for it to be part of a list


class Page:
    """`written` has a line for each paragraph, `text` is that normalised, and `origin` leads back."""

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
            if index and _runs_on(lines, index, width, self.paragraphs[-1], brackets > 0):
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
    padded = (
        Match(*found.span(), herbs.standard(found[0]) or "") for found in _PADDED.finditer(text)
    )
    return [*herbs.find(text), *(match for match in padded if match.name)]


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
    spans = [*(name[:2] for name in names), *(dose[:2] for dose in find_doses(head))]
    covered = sum(len(_NOT_A_WORD.sub("", head[start:end])) for start, end in spans)
    words = len(_NOT_A_WORD.sub("", head))
    is_list = covered >= _HERB_SHARE * words or (
        "," not in head and 4 * head.count(" ") > words + 4
    )
    if "。" in line[:-1] and len(spans) < 3 and "(" not in line:  # 王 橘红不效。
        return Form.PROSE
    return Form.LIST if is_list else Form.PROSE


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


def _runs_on(
    lines: list[_Line], index: int, width: float, so_far: Paragraph, in_bracket: bool
) -> bool:
    """Whether the break before this line is only the edge of the page."""
    before, line = lines[index - 1], lines[index]
    is_spaced = line.after_blank and not (before.after_blank and index > 1)  # not every line is
    if Form.TITLE in (before.form, line.form) or is_spaced:
        return False
    if in_bracket and ")" in line.text.partition("(")[0]:
        return True
    ended = before.text[-1] in _SENTENCE_ENDS or (
        before.form is Form.PROSE and before.text.endswith("。)")
    )
    after_list = so_far.form is Form.LIST or (
        before.form is Form.LIST and not re.search("[,、]", before.text)
    )
    is_full = _SHORTEST_WRAPPED <= len(before.text) <= _LONGEST_WRAPPED
    if label_at(line.text) or _LABELLED_LIST.match(line.text) and before.form is Form.LIST:
        return False
    if (
        opening := opening_at(line.text, 0)
        if line.form is Form.PROSE or _LABELLED_LIST.match(line.text)
        else None
    ):
        is_sure = (
            opening.opens is Opens.CASE
            or opening.number
            or re.match(r".{0,12}[男女岁诊:]", line.text)
        )
        if is_sure or ended or after_list or not is_full or before.text[-1] == ")":
            return False
    if (
        before.text[-1] in ",、("
        and so_far.form is Form.PROSE
        and (line.form is Form.PROSE or before.text[-1] == "、" or is_full)
    ):
        return True
    if line.text[0] in _CANNOT_START:
        return not (ended and line.text[0] == "(" and len(before.text) < 0.85 * width)
    if (
        after_list
        and any(cues(kind).match(line.text) for kind in _APART)
        or (after_list and line.text[0] == "另")
    ):
        return False
    if after_list:
        # The rest of a name or of a dose may be all that there is on the last line.
        is_rest = (
            not re.search("[,。:]", _ASIDE.sub("", line.text))
            and len(line.text) < _SHORTEST_WRAPPED
        )
        is_rest = is_rest and not (
            before.text[-1] == ")" and "(" not in line.text and len(line.text) > 4
        )
        return not ended and (line.form is Form.LIST or is_rest or before.text[-1] in ",、")
    if line.form is Form.LIST and (ended or before.text[-1] == ")" or not is_full):
        return False
    if ended:
        return 0.95 * width <= len(before.text) <= _LONGEST_WRAPPED
    if before.text and opening_at(before.text, 0) and not re.search("[,。]", before.text):
        return False
    return is_full or so_far.end - so_far.start > len(before.text) < _SHORTEST_WRAPPED
