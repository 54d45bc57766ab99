"""Finding the prescriptions in a record. Reading one is the composition parser's job."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.layout import Layout
from tcm_lib.text.names import Match, Names
from tcm_lib.text.phrases import any_of
from tcm_lib.text.treatment import formula_spans


class Prescription(NamedTuple):
    start: int
    end: int
    formal: bool  # set apart by a label, a line of its own or doses


DOSE = re.compile(
    r"[\dl][\d.。 oO~-]{0,8}(?:克|[gG]|钱|两|毫升|ml|[片枚个只条朵张扎具])|钱半|两半|少许|"
    r"[一二三四五六七八九十廿卅半两钱]{1,3}[钱两分厘克斤片枚个只条朵张尺寸茎角粒杯匙撮握升合具扎]半"
    r"?"
)
_PREFIXES = any_of(words.PROCESSING, words.GRADES)
_HANDLING = re.compile(
    rf"\([^()\n]{{0,24}}\)|分[二三两]次|"
    rf"{any_of(words.PROCESSING, words.GRADES, words.FORMS, words.HANDLING)}"
    r"|[各加及与和、,;./ \t\n\d]"
)
_PREFIX = re.compile(f"(?:{_PREFIXES})+$")
_TAIL = re.compile(
    rf"(?:{DOSE.pattern}|\([^()\n]{{0,24}}\)|[各、, ]|"
    rf"{any_of(words.PROCESSING, words.FORMS, words.HANDLING)}){{0,16}}"
)
_LABEL = re.compile(
    r"(?:方药?|药用|用药|方用|组成|内服)[ :]*\n?[^。\n:,]{0,3}$|(?<![法断解按因候曰云]):\n?"
    r"[^。\n:,]{0,2}$"
)
_BREAK = re.compile(r"[!?:]|。(?![克\d])")
_EXPLAINS = re.compile("为[君臣佐使主]|[以之者也]")
_REFERS_BACK = re.compile(any_of(words.PREVIOUS - {"前法", "原法", "前药"}))
_CHANGES = re.compile("(?:[加去减合增易]|再加|[中内]|,){1,3}入?用?")
_UNSTATED = re.compile(any_of(words.UNSTATED))
_LONGEST_GAP = 40
_LONGEST_STRANGER = 6  # characters of unknown herbs between two known ones
_SHORT_LINE = 14


@lru_cache(maxsize=8)
def with_contractions(herbs: Names) -> Names:
    """A finder that also knows the words for several herbs, such as 赤白芍."""
    return herbs.extended(Names(dict.fromkeys(words.CONTRACTIONS, ())))


class Finder:
    """Finds prescriptions in one normalised text."""

    def __init__(self, layout: Layout, herbs: Names, formulas: Names) -> None:
        self.layout, self.text = layout, layout.text
        self.herbs, self.formulas = with_contractions(herbs), formulas

    def lists(self, start: int, end: int) -> Iterator[Prescription]:
        """Runs of herb names with little but doses and handling between them."""
        text = self.text
        for run, strangers in self._runs(self._herbs(start, end)):
            first, stop = run[0].start, self._after_dose(run[-1].end, end)
            doses = len(DOSE.findall(text, first, stop))
            labelled = bool(_LABEL.search(text[max(start, first - 10) : first]))
            count = len({herb.name for herb in run})
            enough = count >= 3 or (doses > 0 and (count == 2 or labelled))
            if not enough or (strangers > 2 * len(run) and doses < len(run) / 2):
                continue
            lead = text[max(start, first - 12) : first].rpartition("\n")[2]
            own_line = len(lead) < 12 and not re.search(
                "[,。:用以与予投加去服方]", DOSE.sub("", lead)
            )
            if own_line:
                first -= len(lead)
            elif prefix := _PREFIX.search(lead[-4:]):
                first -= len(prefix[0])
            own_line = own_line or self.layout.wrap_within(first, run[0].start) is not None
            stop = self._line_end(run[-1].end, stop, end)
            yield Prescription(first, stop, labelled or own_line or doses >= max(2, count / 2))

    def _line_end(self, last_herb: int, stop: int, end: int) -> int:
        """A list takes in the unknown herbs that close its line, and nothing of the next line."""
        wrap = self.layout.wrap_within(last_herb, min(end, stop + _SHORT_LINE))
        if wrap is not None and not DOSE.search(self.text, wrap - 1, stop + 1):
            end, stop = wrap, min(stop, wrap)
        rest = self.text[stop : min(end, stop + _SHORT_LINE)].partition("\n")[0]
        closes = len(rest) < _SHORT_LINE and not re.search("[,。:]", rest)
        return stop + len(rest) if closes else stop

    def whole(self, start: int, end: int, listed: Prescription | None) -> tuple[int, int] | None:
        """The span to read: a list and any 前方去… or 桂枝汤加… before it, or that alone."""
        before = self.text[start : listed.start if listed else end]
        bases = sorted(
            [
                *formula_spans(before, self.formulas),
                *(m.span() for m in _REFERS_BACK.finditer(before)),
            ]
        )
        if listed:
            bases = [base for base in bases if len(before) - base[1] <= _LONGEST_GAP]
        for first, last in bases:
            stop = self._after_changes(start + last, end)
            if not listed:
                return start + first, stop
            if stop > listed.start:
                return start + first, max(stop, listed.end)
        return listed[:2] if listed else None

    def _after_changes(self, position: int, end: int) -> int:
        """Where the 加… and 去… that follow a formula's name come to an end."""
        end = min(end, position + 300)
        if unstated := _UNSTATED.match(self.text, position, end):
            return unstated.end()
        section = self.text[position:end]
        names = sorted(
            [*self.formulas.find(section), *self.herbs.find(section)],
            key=lambda n: (n.start, -n.end),
        )
        stop = 0
        for name in names:
            if name.start >= stop:
                gap = section[stop : name.start]
                opens = stop or re.search("[加去减合增易]", gap)
                if not opens or _unexplained(_CHANGES.sub("、", gap)) not in (0, 1, 2):
                    break
                stop = name.end
        return self._after_dose(position + stop, end) if stop else position

    def _after_dose(self, position: int, end: int) -> int:
        tail = _TAIL.match(self.text, position, end)
        return position + len(tail[0].rstrip(",、; ")) if tail else position

    def _herbs(self, start: int, end: int) -> list[Match]:
        """Herb names, except those that are part of a formula's name, as 桂枝 is in 桂枝汤."""
        section = self.text[start:end]
        taken = {
            position
            for name in self.formulas.find(section)
            if not DOSE.match(section, name.end)
            for position in range(name.start, name.end)
        }
        return [
            Match(herb.start + start, herb.end + start, herb.name)
            for herb in self.herbs.find(section)
            if herb.start not in taken
            and not re.match("汤(?![下代送])", section[herb.end : herb.end + 2])
        ]

    def _runs(self, herbs: list[Match]) -> Iterator[tuple[list[Match], int]]:
        """Each run, with the number of characters inside it that nothing accounts for."""
        run: list[Match] = []
        strangers = 0
        for herb in herbs:
            gap = self.text[run[-1].end : herb.start] if run else ""
            unexplained = _unexplained(gap) if len(gap) <= _LONGEST_GAP else None
            if unexplained is None:
                yield run, strangers
                run, strangers = [], 0
            run.append(herb)
            strangers += unexplained or 0
        if run:
            yield run, strangers


@lru_cache(maxsize=1 << 14)
def _unexplained(gap: str) -> int | None:
    """How much of the text between two herbs is neither dose nor handling. None parts them."""
    if _BREAK.search(gap):
        return None
    undosed = DOSE.sub("", gap)
    rest = _HANDLING.sub("", undosed)
    allowed = 2 * _LONGEST_STRANGER if undosed != gap else 3 if "," in gap else _LONGEST_STRANGER
    return None if len(rest) > allowed or _EXPLAINS.search(rest) else len(rest)
