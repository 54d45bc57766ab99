"""Books and multi-visit records, split into visits that pair a complaint with its prescription."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tcm_lib.text.composition import Composition, Ingredient, parse_composition
from tcm_lib.text.drafts import Draft, Drafter
from tcm_lib.text.introductions import without_introduction
from tcm_lib.text.layout import Layout
from tcm_lib.text.mentions import Mention
from tcm_lib.text.names import Names
from tcm_lib.text.prescriptions import Finder
from tcm_lib.text.privacy import anonymise, full_names
from tcm_lib.text.treatment import formula_names

NO_PRESCRIPTION = "no prescription found"
_FORMULA_SHARE = 0.6  # of a named formula's herbs, for the prescription to count as that formula
_MOST_NAMES = 200  # remembered for one patient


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


def split_visits(
    text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
) -> list[Visit]:
    """Every visit in a text, in order. One that cannot be used says why in `problem`."""
    layout = Layout(text)
    finder = Finder(layout, herbs, formula_names(formulas))
    drafter = Drafter(layout, symptoms, finder)
    line_starts = [0, *(found.end() for found in re.finditer("\r\n?|\n", text))]
    visits: list[Visit] = []
    patient = number = 0
    previous: list[str] = []
    names: list[str] = []
    for draft in drafter.drafts():
        _, start, cut, end, _ = draft
        if draft.new_patient or not visits:
            patient, number, previous, names = patient + 1, 0, [], []
        number += 1
        narrative = layout.written[start:cut].strip(" \n,，;；")
        names = list(dict.fromkeys([*names, *sorted(full_names(narrative))]))[:_MOST_NAMES]
        if number == 1:
            narrative, given_names = without_introduction(narrative)
            names += given_names
        mentions = [
            Mention(*layout.origin(start + first, start + last), name, negated)
            for first, last, name, negated in drafter.mentions(start, cut)
        ]
        read = _composition(draft, finder, herbs, formulas, previous)
        previous = [] if read.problem else read.herbs
        ingredients = [one for one in read.ingredients if one.known or one.herb not in names]
        line = bisect_right(line_starts, layout.origin(start, end)[0])
        text = anonymise(narrative, names)
        visits.append(
            Visit(patient, number, line, text, mentions, ingredients, read.formula, read.problem)
        )
    return visits


def _composition(
    draft: Draft,
    finder: Finder,
    herbs: Names,
    formulas: Mapping[str, Sequence[str]],
    previous: Sequence[str],
) -> Composition:
    """The herbs written out, or else those of the formula or earlier visit referred to."""
    span = finder.whole(draft.cut, draft.end, draft.prescription)
    if span is None:
        return Composition([], NO_PRESCRIPTION)
    start, end = span
    read = parse_composition(finder.layout.written[start:end], herbs, formulas, previous)
    ingredients = []
    for one in read.ingredients:
        first, last = finder.layout.origin(start + one.start, start + one.end)
        ingredients.append(one._replace(start=first, end=last if one.end > one.start else first))
    # A formula that is mentioned may not be the one prescribed, so the herbs must agree.
    given = {_unprocessed(name) for herb in read.herbs for name in herbs.candidates(herb)}
    mentioned = [found.name for found in finder.formulas.find(finder.text[draft.cut : start])]
    followed = [name for name in read.formula.split("+") if name in formulas] or [
        name for name in dict.fromkeys(mentioned) if _agrees(formulas.get(name, ()), given)
    ]
    problem = read.problem or ("" if ingredients else NO_PRESCRIPTION)
    return Composition(ingredients, problem, "+".join(followed[:2]))


def _agrees(formula: Sequence[str], given: set[str]) -> bool:
    own = set(map(_unprocessed, formula))
    return len(own) > 1 and len(own & given) >= _FORMULA_SHARE * len(own)


def _unprocessed(herb: str) -> str:
    return herb.lstrip("炙制法姜清焦煅炒")
