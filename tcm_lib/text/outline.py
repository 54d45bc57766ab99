"""A book cut at each title, case, patient, visit and commentary that it marks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tcm_lib.text.openings import Opening, Opens, is_set_off, opening_at, visits_within
from tcm_lib.text.paragraphs import TITLE_NUMBER, Form, Paragraph
from tcm_lib.text.record_words import cues
from tcm_lib.text.terms import Terms


class Part(NamedTuple):
    """The text from one opening to the next, without any title."""

    opens: Opens
    start: int
    end: int
    chapter: str
    number: int | None  # of a visit, where its label gives one


_ONLY_A_HEADING = re.compile("[^,。\n]{1,30}(?<![男女岁])")
_PATIENT_BEFORE_HERBS = re.compile(r"[^\n]{0,12}(?:[男女岁某]|\([^钱两分]{1,3}\))")


def parts(terms: Terms) -> Iterator[Part]:
    openings = _openings(terms)
    ends = [*(opening.start for opening in openings[1:]), len(terms.text)]
    chapter, in_essay = "", False
    for (start, opens, number), end in zip(openings, ends, strict=False):
        line = terms.text[start : terms.page.paragraph(start).end]
        if opens is Opens.CHAPTER:
            # An essay's own numbered points do not end it.
            in_essay = bool(cues("essay").search(line)) or (in_essay and line[0].isdigit())
            chapter = chapter if in_essay else TITLE_NUMBER.sub("", line, count=1).strip()
        if opens is Opens.CHAPTER or (opens is Opens.CASE and _ONLY_A_HEADING.fullmatch(line)):
            start = min(start + len(line) + 1, end)
        yield Part(
            Opens.ESSAY if in_essay and opens is Opens.CHAPTER else opens,
            start,
            end,
            chapter,
            number,
        )


def _openings(terms: Terms) -> list[Opening]:
    found = {0: Opening(0, Opens.PATIENT)} if terms.text else {}
    opened = (_opening_of(paragraph, terms) for paragraph in terms.page.paragraphs)
    found |= {one.start: one for one in [*visits_within(terms.text), *filter(None, opened)]}
    openings: list[Opening] = []
    for _, opening in sorted(found.items()):
        in_commentary = openings and openings[-1].opens is Opens.COMMENTARY
        if not (in_commentary and opening.opens is Opens.VISIT) or is_set_off(
            terms.text, opening.start
        ):
            openings.append(opening)
    return openings


def _opening_of(paragraph: Paragraph, terms: Terms) -> Opening | None:
    start, _, form = paragraph
    opening = opening_at(terms.text, start)
    if form is Form.TITLE and not (opening and opening.opens is Opens.CASE):
        return Opening(start, Opens.CHAPTER)
    if form is Form.LIST and opening and opening.opens in (Opens.PATIENT, Opens.COMMENTARY):
        # A herb's name may begin with a surname.
        is_patient = _PATIENT_BEFORE_HERBS.match(terms.text, start)
        return opening if is_patient and not terms.within(start, start + 3) else None
    return opening
