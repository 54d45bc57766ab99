"""Where each visit of a record starts, where its complaint ends, and which herb list is its own."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tcm_lib.text import treatment
from tcm_lib.text.layout import Layout, Section
from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.names import Names
from tcm_lib.text.prescriptions import Finder, Prescription


class Draft(NamedTuple):
    new_patient: bool
    start: int
    cut: int  # the complaint ends and the treatment begins
    end: int
    prescription: Prescription | None


_QUOTATION = re.compile(
    r"(?:》|经|仲景|仲师|古人|[书论匮]|丹溪|东垣)(?:有?[云曰谓言]|所谓)[^。\n]{0,200}"
)
_FOLLOWS_UP = re.compile(
    "[服进投]|药后|前[方法]|昨|[已渐稍略较][见有]?[减退止除愈平轻消安和]|仍|再"
)
_LEAD_IN = re.compile(r"(?<=[,。;\n])[^,。;\n]{0,9}[用以与予投方加服]:?\(?$")
_FIELD = re.compile(r"(?!初诊|主诉|症状|[症证]候)[\u3400-\u9fff]{2,4}:")
_LONGEST_HEADING = 30
_FEWEST_SYMPTOMS = 2  # in a paragraph that opens a visit without saying so


class Drafter:
    """All positions are in the layout's text."""

    def __init__(self, layout: Layout, symptoms: Names, finder: Finder) -> None:
        self.layout, self.text, self.symptoms, self.finder = layout, layout.text, symptoms, finder

    def drafts(self) -> Iterator[Draft]:
        """A title or a bare name hands its role to the section that follows it."""
        waiting = None
        for kind, start, end in self.layout.sections():
            if kind == "heading":
                line_end = self.text.find("\n", start, min(end, start + _LONGEST_HEADING))
                if line_end >= 0 and not re.search("[,。]", self.text[start:line_end]):
                    start = line_end + 1
            if waiting and (kind != "commentary" or waiting.kind == "heading"):
                start = waiting.start if kind in ("visit", "commentary") else start
                kind = "patient"
            drafts = list(self._within(Section(kind, start, end)))
            bare = kind in ("heading", "patient") and not drafts and end - start < 200
            waiting = Section(kind, start, end) if bare else None
            yield from drafts

    def mentions(self, start: int, cut: int) -> list[Mention]:
        """The symptoms of a complaint, counted from its start. Quoted classics have none."""
        complaint = _QUOTATION.sub(lambda quoted: " " * len(quoted[0]), self.text[start:cut])
        return find_symptoms(complaint, self.symptoms)

    def _within(self, section: Section) -> Iterator[Draft]:
        """After a treatment, a paragraph with its own complaint and remedy is a further visit."""
        kind, start, end = section
        lists = [found for found in self.finder.lists(start, end) if not self._is_history(found)]
        breaks = self._paragraphs(section, lists)
        new_patient, is_visit = kind != "visit", kind != "commentary"
        cut = self._cut(start, end, lists) if is_visit else start
        for index, here in enumerate(breaks[:-1]):
            ahead = breaks[index + 1 : index + (3 if kind == "commentary" else 5)]
            if here > cut and self._opens_visit(here, ahead, lists, kind == "commentary"):
                if is_visit:
                    yield self._draft(new_patient, start, cut, here, lists)
                start, cut, is_visit = here, self._cut(here, end, lists), True
                new_patient = not _FOLLOWS_UP.search(self.text, start, cut)
        if is_visit and (cut < end or self.mentions(start, cut)):
            yield self._draft(new_patient, start, cut, end, lists)

    def _paragraphs(self, section: Section, lists: list[Prescription]) -> list[int]:
        """Where later paragraphs start, and then the section's end."""
        _, start, end = section
        breaks = {start + found.end() for found in re.finditer("\n", self.text[start:end])}
        wraps = (self.layout.wrap_within(found.end, found.end + 1) for found in lists)
        return sorted({*breaks, *(wrap for wrap in wraps if wrap and wrap < end), end})

    def _opens_visit(
        self, start: int, ahead: list[int], lists: list[Prescription], commented: bool
    ) -> bool:
        formal = [found for found in _between(lists, start, ahead[-1]) if found.formal]
        if commented:  # commentary discusses symptoms and herbs too, but sets out no list
            formal = [found for found in formal if self.text[found.start - 1] == "\n"]
        if _FIELD.match(self.text, start) or (commented and not formal):
            return False
        cut = self._cut(start, ahead[0], lists)
        remedy = formal or self.finder.formulas.find(self.text[cut : ahead[0]])
        return bool(remedy) and len(self.mentions(start, cut)) >= _FEWEST_SYMPTOMS

    def _draft(
        self, new_patient: bool, start: int, cut: int, end: int, lists: list[Prescription]
    ) -> Draft:
        # Herbs that are only talked about give way to a list that is written out.
        own = min(_between(lists, start, end), key=lambda found: not found.formal, default=None)
        return Draft(new_patient, start, cut, end, own)

    def _cut(self, start: int, end: int, lists: list[Prescription]) -> int:
        """The first treatment statement, or the start of the clause that leads into a list."""
        index = bisect_left(lists, (start,))
        listed = index < len(lists) and lists[index].start < end
        limit = lists[index].start if listed else end
        cut = treatment.first_statement(self.text, start, limit, self.finder.formulas)
        lead_in = _LEAD_IN.search(self.text, max(start, cut - 12), cut)
        return lead_in.start() if lead_in and listed and cut == limit else cut

    def _is_history(self, prescription: Prescription) -> bool:
        start, _, formal = prescription
        set_apart = formal and self.text[start - 1 : start] in ("\n", ":", "")
        return not set_apart and treatment.is_earlier(self.text, start)


def _between(lists: list[Prescription], start: int, end: int) -> list[Prescription]:
    return lists[bisect_left(lists, (start,)) : bisect_left(lists, (end,))]
