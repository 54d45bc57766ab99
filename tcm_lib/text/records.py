"""Books and multi-visit records, split into visits that pair a complaint with its prescription."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tcm_lib.text import treatment
from tcm_lib.text.composition import Composition, Ingredient, parse_composition
from tcm_lib.text.layout import Layout, Section
from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.names import Names
from tcm_lib.text.prescriptions import Finder, Prescription
from tcm_lib.text.privacy import anonymise, full_names

NO_PRESCRIPTION = "no prescription found"


class Visit(NamedTuple):
    """The offsets of mentions and ingredients count from the start of the whole text."""

    patient: int
    number: int
    line: int
    text: str
    mentions: list[Mention]
    ingredients: list[Ingredient]
    formula: str
    problem: str

    @property
    def symptoms(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self.mentions if not found.negated))

    @property
    def herbs(self) -> list[str]:
        return list(dict.fromkeys(ingredient.herb for ingredient in self.ingredients))


class _Draft(NamedTuple):
    kind: str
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
_FORMULA_SHARE = 0.6  # of a named formula's herbs, for the prescription to count as that formula


def split_visits(
    text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
) -> list[Visit]:
    """Every visit in a text, in order. One that cannot be used says why in `problem`."""
    reader = _Reader(Layout(text), symptoms, herbs, formulas)
    line_starts = [0, *(found.end() for found in re.finditer("\r\n?|\n", text))]
    visits: list[Visit] = []
    patient = number = 0
    previous: list[str] = []
    names: set[str] = set()
    for draft in reader.drafts():
        if draft.kind != "visit" or not visits:
            patient, number, previous, names = patient + 1, 0, [], set()
        number += 1
        narrative = reader.layout.written[draft.start : draft.cut].strip(" \n,，;；")
        names |= full_names(narrative)
        composition = reader.composition(draft, previous)
        previous = [] if composition.problem else composition.herbs
        line = bisect_right(line_starts, reader.layout.origin(draft.start, draft.end)[0])
        narrative, mentions = anonymise(narrative, names), reader.mentions(draft.start, draft.cut)
        ingredients, problem, formula = composition
        visits.append(
            Visit(patient, number, line, narrative, mentions, ingredients, formula, problem)
        )
    return visits


class _Reader:
    def __init__(
        self, layout: Layout, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
    ) -> None:
        self.layout, self.text = layout, layout.text
        self.symptoms, self.herbs, self.formulas = symptoms, herbs, formulas
        self.finder = Finder(layout, herbs, treatment.formula_names(formulas))

    def drafts(self) -> Iterator[_Draft]:
        """The visits' places. A title or a bare name hands its role to the section after it."""
        waiting = None
        for section in self.layout.sections():
            kind, start, end = section
            if kind == "heading":
                line_end = self.text.find("\n", start, end)
                if line_end >= 0 and self.text[line_end - 1] != "。" and line_end - start < 30:
                    start = line_end + 1
            if waiting and (kind != "commentary" or waiting.kind == "heading"):
                start = waiting.start if kind in ("visit", "commentary") else start
                kind = "patient"
            drafts = list(self._drafts(Section(kind, start, end)))
            bare = kind != "commentary" and not drafts
            waiting = Section(kind, start, end) if bare and kind != "visit" else None
            yield from drafts

    def _drafts(self, section: Section) -> Iterator[_Draft]:
        kind, start, end = section
        found = [
            prescription
            for prescription in self.finder.lists(start, end)
            if not self._is_history(prescription)
        ]
        if kind != "commentary":
            cut = self._cut(start, found[0].start if found else end)
            # Herbs that are only talked about give way to a list that is written out.
            own = next((each for each in found if each.formal), found[0] if found else None)
            if own or cut < end or self.mentions(start, cut):
                yield _Draft(kind, start, cut, own.end if own else end, own)
            start = own.end if own else end
        for prescription in found:
            if prescription.formal and prescription.start > start:
                if draft := self._unmarked(start, prescription, kind == "commentary"):
                    yield draft
                start = prescription.end

    def _unmarked(self, after: int, prescription: Prescription, commented: bool) -> _Draft | None:
        """A later paragraph that has its own complaint and its own list is a visit too."""
        own_line = self.text[prescription.start - 1] == "\n"
        breaks = [
            after + found.end()
            for found in re.finditer("\n", self.text[after : prescription.start])
        ]
        if (wrap := self.layout.wrap_within(after, after + 1)) is not None:
            breaks.insert(0, wrap)
        if commented and not own_line:
            return None
        for start in reversed(breaks[-3:]):
            cut = self._cut(start, prescription.start)
            if len(self.mentions(start, cut)) >= 2:
                follows = _FOLLOWS_UP.search(self.text, start, cut)
                return _Draft(
                    "visit" if follows else "patient", start, cut, prescription.end, prescription
                )
        return None

    def _is_history(self, prescription: Prescription) -> bool:
        start, end, formal = prescription
        if formal and self.text[start - 1 : start] in ("\n", ":", ""):
            return False
        return treatment.is_earlier(self.text, start, end)

    def _cut(self, start: int, end: int) -> int:
        """The first treatment statement, or the start of the clause that leads into the list."""
        cut = treatment.first_statement(self.text, start, end, self.finder.formulas)
        lead_in = _LEAD_IN.search(self.text, max(start, cut - 12), cut) if cut == end else None
        return lead_in.start() if lead_in and cut < len(self.text) else cut

    def mentions(self, start: int, cut: int) -> list[Mention]:
        complaint = _QUOTATION.sub(lambda quoted: " " * len(quoted[0]), self.text[start:cut])
        return [
            Mention(*self.layout.origin(start + found.start, start + found.end), *found[2:])
            for found in find_symptoms(complaint, self.symptoms)
        ]

    def composition(self, draft: _Draft, previous: Sequence[str]) -> Composition:
        """The herbs written out, or else those of the formula or earlier visit referred to."""
        span = self.finder.whole(draft.cut, draft.end, draft.prescription)
        if span is None:
            return Composition([], NO_PRESCRIPTION)
        start, end = span
        read = parse_composition(
            self.layout.written[start:end], self.herbs, self.formulas, previous
        )
        ingredients = []
        for one in read.ingredients:
            first, last = self.layout.origin(start + one.start, start + one.end)
            ingredients.append(
                one._replace(start=first, end=last if one.end > one.start else first)
            )
        formula = [name for name in read.formula.split("+") if name in self.formulas]
        formula = formula or self._formulas_followed(draft.cut, start, read.herbs)
        problem = read.problem or ("" if ingredients else NO_PRESCRIPTION)
        return Composition(ingredients, problem, "+".join(formula[:2]))

    def _formulas_followed(self, start: int, end: int, herbs: list[str]) -> list[str]:
        """A formula that is mentioned may not be the one prescribed, so the herbs must agree."""
        given = {_family(name) for herb in herbs for name in self.herbs.candidates(herb)}
        followed = []
        for name in dict.fromkeys(
            found.name for found in self.finder.formulas.find(self.text[start:end])
        ):
            own = {_family(herb) for herb in self.formulas.get(name, ())}
            if own and len(own & given) >= _FORMULA_SHARE * len(own):
                followed.append(name)
        return followed


def _family(herb: str) -> str:
    return herb.lstrip("炙制法姜清焦煅炒")
