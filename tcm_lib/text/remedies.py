"""The remedies that a record names: where each starts and ends, and how fully it is written."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.openings import Opens, opening_at
from tcm_lib.text.paragraphs import Form
from tcm_lib.text.phrases import any_of
from tcm_lib.text.record_words import cues
from tcm_lib.text.sections import Role, Section
from tcm_lib.text.terms import BRACKET, MORE_ITEMS, Term, Terms, handling, purpose, without_doses


class Detail(IntEnum):
    """The fullest remedy of a visit is its prescription."""

    NAMED = 0  # 桂枝汤, 前方
    IN_PROSE = 1
    DOSED = 2
    SET_OUT = 3  # on lines of its own, or under a label


class Remedy(NamedTuple):
    start: int
    end: int
    detail: Detail
    herbs: tuple[str, ...]  # as far as the dictionary knows them
    aside: str = ""  # why it was not given at this visit
    spelt: "Remedy | None" = None  # the list that gives a named formula's herbs further on


_CLIPPED = rf"(?:\({HAN}{{1,3}}\))?"  # an editor's completion, as in (黄)连
_ITEMS_BEFORE = re.compile(
    rf"(?:{_CLIPPED}(?:(?![用以与予投服加去如佐]){HAN}){{1,3}}{_CLIPPED}、)+{HAN}?$"
)
_BEFORE_A_CHANGE = re.compile(
    rf"((?:(?![用以与予投服宜拟仿加去]){HAN}){{0,8}})"
    rf"(?:加(?![重剧甚之减味])|去(?![皮心白]))(?:{HAN}|、){{0,5}}$"
)
_DIRECTION = rf"{HAN}{{0,6}}(?:[法为蜜糊泛胶肉汤]丸|[服熬煎外])"
_LAST_STRANGERS = re.compile(
    rf"(?:[ 、]*(?!{_DIRECTION}){HAN}{{1,7}}(?:{BRACKET.pattern})?){{1,4}}?(?=。?$)", re.MULTILINE
)
_DOSED_STRANGER = re.compile(
    r"[ ,、;]*(?![以用]?水|[煎煮每分共日上右服连清蜜为研开])"
    rf"(?:{HAN} ?){{1,8}}(?:{BRACKET.pattern})?(?:\([^()\n]{{0,16}})?"
)
_REMARK = re.compile(
    rf"(?<=,)(?!{HAN}*[加去减易换者]){HAN}*[之其煎服色用末丸淘洗浸晒止愈]{HAN}*(?=[,。])"
)
_VISIT_LABEL = re.compile(r"[改转]方 ?|\w{1,8} ")
_COMMENT = re.compile(rf"(?:(?![加去减易换]){HAN}){{2,}}(?![(\d])|而")
_LONGEST_LEAD = 40
_LONGEST_LIST = 120  # of unknown names before the first known one


def find_remedies(terms: Terms, sections: list[Section]) -> Iterator[tuple[Remedy, Section]]:
    """Those in a run of sections, in order."""
    reached = 0
    for section in sections:
        for run in terms.runs(section.body, section.end):
            if run[-1].end > reached and (remedy := _Run(terms, run, section, reached).remedy()):
                yield remedy, section
                reached = remedy.end


def is_change(text: str, remedy: Remedy) -> bool:
    """Whether a remedy only adds to or takes from one that it does not name."""
    return bool(cues("change alone").match(text, remedy.start))


def herbs_only(terms: Terms, remedy: Remedy) -> str:
    """The remedy as written, with commas in place of any remarks among its herbs."""
    text, (start, end, detail, *_) = terms.text, remedy
    spans = [link.span() for link in cues("link").finditer(text, start, end)]
    for role in cues("role").finditer(text, start, end):  # 川芎散风为君
        before = terms.within(start, role.start())
        first = terms.after_dose(before[-1].end, role.start()) if before else role.start()
        spans.append((first, role.end() + 2 * text.startswith(("、以", ",以"), role.end())))
    in_prose = terms.page.paragraph(start).form is Form.PROSE
    may_remark = detail is not Detail.SET_OUT or (in_prose and terms.has_dose(start, end))
    for clause in _REMARK.finditer(text, start, end) if may_remark else ():
        span = clause.span()
        if not (terms.within(*span) or terms.has_dose(*span) or handling().fullmatch(clause[0])):
            spans.append(span)
    if in_prose:
        spans += _comments(terms, start, end)
    written = list(terms.page.written[start:end])
    for first, last in spans:
        written[first - start : last - start] = "，" * (min(last, end) - first)
    return "".join(written) + " " * text.startswith(" ", end)  # it may stand for a lost character


def _comments(terms: Terms, start: int, end: int) -> Iterator[tuple[int, int]]:
    """What a sentence says of its herbs: 桑白皮清肺化痰, 桔梗而愈."""
    text = terms.text
    places = [found.start() for found in cues("result").finditer(text, start, end + 3)]
    for term in terms.within(start, end):
        after = terms.after_dose(term.end, end)
        places += [at for at in (term.end, after) if purpose().match(text, at, end)]
    for first in places:
        found = _COMMENT.match(text, first, end)
        if found and found[0] not in words.WORDS["formula stem"]:
            last = found.end()
            if not (terms.within(first, last) or terms.has_dose(first, last + 2)):
                yield first, last


class _Run:
    """A run of terms, widened to take in the unknown names that belong to it."""

    def __init__(self, terms: Terms, run: list[Term], section: Section, reached: int) -> None:
        self.terms, self.text, self.section, self.first = terms, terms.text, section, run[0]
        self.herbs = tuple(dict.fromkeys(term.name for term in run if term.is_herb))
        self.paragraph = terms.page.paragraph(run[0].start)
        self.opening = max(self.paragraph.start, section.body, reached)
        self.start, known_end = run[0].start, terms.after_dose(run[-1].end, section.end)
        earliest = max(self.opening, self.start - _LONGEST_LIST)
        if run[0].is_herb and (items := _ITEMS_BEFORE.search(self.text, earliest, self.start)):
            self.start = items.start()
        more = MORE_ITEMS.match(self.text, known_end, section.end)
        self.end = terms.after_dose(more.end(), section.end) if more else known_end
        self.is_dosed = terms.has_dose(self.start, known_end)
        self.is_named = not run[0].is_herb or (
            len(self.herbs) < 3 and any(not term.is_herb for term in run[:2])
        )
        self.rest = self.text[known_end : min(terms.page.paragraph(known_end).end, known_end + 20)]
        self.lead = self.text[max(self.opening, self.start - _LONGEST_LEAD) : self.start]

    def remedy(self) -> Remedy | None:
        return self._set_out() or self._changed() or self._in_a_sentence()

    def _set_out(self) -> Remedy | None:
        """A remedy that opens its paragraph, or follows a label."""
        heading = cues("heading").match(self.text, self.opening, self.start)
        start = heading.end() if heading else self.opening
        if self.start - start >= _LONGEST_LEAD:
            return None
        opens_paragraph = start == self.paragraph.start
        label = _VISIT_LABEL.match(self.text, start, self.start)
        if (
            label
            and (one := opening_at(self.text, start))
            and one.opens in (Opens.VISIT, Opens.DAY)
        ):
            start = label.end()
        lead = self.text[start : self.start]
        is_labelled = heading or (
            self.section.role is Role.PRESCRIPTION and start - self.section.body < 2
        )
        fills = len(self.rest) < 14 and "," not in self.rest
        is_list = self.paragraph.form is Form.LIST or (fills and (self.is_named or self.herbs[2:]))
        stands_apart = is_labelled or (is_list and opens_paragraph)
        if not stands_apart or re.search("[,。:;用以与予投服宜拟]", without_doses(lead)):
            return None
        detail = Detail.NAMED if self.is_named and len(self.herbs) < 2 else Detail.SET_OUT
        return Remedy(self.start - len(lead.lstrip()), self._list_end(), detail, self.herbs)

    def _changed(self) -> Remedy | None:
        """What stands before 加 is a formula that we do not know, a condition, or nothing."""
        if not (self.first.is_herb and (found := _BEFORE_A_CHANGE.search(self.lead[-14:]))):
            return None
        skipped = len(found[1]) if cues("no formula").search(found[1]) else 0
        start = self.start - len(found[0]) + skipped
        return Remedy(start, self._list_end(), Detail.NAMED, self.herbs)

    def _in_a_sentence(self) -> Remedy | None:
        if not (self.is_named or self.is_dosed or self._is_undosed_list()):
            return None
        prefix = _prefixes().search(self.lead) if self.first.is_herb else None
        start = self.start - len(prefix[0]) if prefix else self.start
        if self.is_named or not self.is_dosed:
            detail = Detail.NAMED if self.is_named else Detail.IN_PROSE
            return Remedy(start, self.end, detail, self.herbs)
        closes_paragraph = len(self.herbs) > 1 and not self.rest.strip("。 ")
        detail = Detail.SET_OUT if closes_paragraph else Detail.DOSED
        return Remedy(start, self._list_end(), detail, self.herbs)

    def _is_undosed_list(self) -> bool:
        """The fewer its herbs, the more it needs to show that they are prescribed."""
        if len(self.herbs) > 2 or self.text.count("、", self.start, self.end) > 2:
            return True
        if len(self.herbs) == 2:
            return bool(cues("giving").search(self.lead[-7:]))
        clauses = re.match(f"(?:{HAN}{{0,5}},)?{HAN}{{0,6}}", self.rest)
        is_given = re.search(f"[用以与予投服]{HAN}{{0,2}}$", self.lead)
        return bool(is_given and clauses and cues("swallowed").search(clauses[0]))

    def _list_end(self) -> int:
        """A list takes in the unknown herbs that close it: dosed ones, if the others are dosed."""
        end, limit = self.end, min(self.section.end, self.terms.page.paragraph(self.end).end)
        if not self.is_dosed:
            strangers = _LAST_STRANGERS.match(self.text, end, limit)
            return strangers.end() if strangers else end
        while (dose := self.terms.next_dose(end))[1] <= limit:
            is_apart = cues("apart").match(self.text, end)
            if is_apart or not _DOSED_STRANGER.fullmatch(self.text, end, dose[0]):
                break
            end = self.terms.after_dose(dose[1], limit)
        return end


@cache
def _prefixes() -> re.Pattern[str]:
    return re.compile(f"[加去]?(?:{any_of(words.PROCESSING | words.GRADES)}){{0,3}}$")
