"""A record as visits: each is an account of the patient, and then what was given for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.names import Names
from tcm_lib.text.openings import Opening, Opens, is_label, opening_at, visits_within
from tcm_lib.text.paragraphs import TITLE_NUMBER, Form, Page
from tcm_lib.text.record_words import NUMBER, cues
from tcm_lib.text.remedies import CONDITIONAL, DISCUSSED, EARLIER, EXTERNAL, Detail, Finder, Remedy, is_earlier
from tcm_lib.text.sections import Role, Section, find_sections
from tcm_lib.text.treatment import CLAUSE, TREATS, is_statement

FURTHER = "a further prescription of the same visit"
_NAMES_A_PATIENT = re.compile(r"[^。\n]{0,24}?(?:一[人妇女男儿孩僧老少小室]|[之的][子女妻母父媳]|[岁患])")
_ONLY_A_HEADING = re.compile("[^,。\n]{1,30}(?<![男女岁])")
_TAKEN = re.compile("[剂帖服](?:后|而|,)")
_AGAIN = re.compile("[再复又]|[次翌明越][日早晨]")
_REMARKS = "此是按上方"  # how a paragraph about the prescription begins
_MOST_FORMULAS = 12  # in one story
_WAS_TAKEN = re.compile(f"{NUMBER}余?[剂帖贴服]|[煎]服|服[之后]")
_EXAMINES = (Role.COMPLAINT, Role.DIAGNOSIS, Role.SYNDROME, Role.TESTS)
_SHORTEST_ACCOUNT = 24
_LEAD_IN = re.compile(r"(?<=[,。;\n])[^,。;\n]{0,9}[用以与予投方加服]:?\(?$")
_LONGEST_INTRODUCTION = 200


@dataclass
class Draft:
    """The account is text[start:cut], and its mentions count from `start`."""

    start: int
    end: int
    chapter: str
    new_patient: bool
    number: int | None = None
    cut: int = 0
    mentions: list[Mention] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    given: list[Remedy] = field(default_factory=list)  # the parts of its one prescription


class _Stretch(NamedTuple):
    """The text from one opening to the next."""

    opening: Opening
    end: int
    chapter: str


class Outline:
    """Every remedy of the page ends in a draft's `given`, or in `aside` with the reason."""

    def __init__(self, page: Page, symptoms: Names, finder: Finder) -> None:
        self.page, self.text, self.symptoms, self.finder = page, page.text, symptoms, finder
        self.aside: list[Remedy] = []

    def drafts(self) -> Iterator[Draft]:
        """What only introduces a patient, such as a title or a name, joins the visit after it."""
        waiting: Draft | None = None
        for stretch in self._stretches():
            opening = stretch.opening
            if waiting and _continues(waiting, opening):
                opens = Opens.PATIENT if waiting.new_patient else Opens.VISIT
                opening = Opening(waiting.start, opens, opening.number or waiting.number)
            elif waiting and (waiting.mentions or waiting.cut < waiting.end):
                yield waiting
            *drafts, last = [None, *self._within(stretch._replace(opening=opening))]
            yield from filter(None, drafts)
            waiting = last if last and not last.given else None
            if last and last.given:
                yield last
        if waiting and (waiting.mentions or waiting.cut < waiting.end):
            yield waiting

    def _stretches(self) -> Iterator[_Stretch]:
        openings = {opening.start: opening for opening in visits_within(self.text)}
        titles = {}
        for start, end, form in self.page.paragraphs:
            opening = opening_at(self.text, start)
            if opening and form is Form.LIST and opening.opens not in (Opens.VISIT, Opens.DAY, Opens.CASE):
                opening = opening if re.match(r"[^\n]{0,12}(?:[男女岁某]|\([^钱两分]{1,3}\))", self.text[start : start + 16]) and not self.finder.starts_at(start) else None
            if form is Form.TITLE and not (opening and opening.opens is Opens.CASE):
                opening, titles[start] = Opening(start, Opens.CHAPTER), self.text[start:end]
            elif opening and opening.opens is Opens.CASE and _ONLY_A_HEADING.fullmatch(self.text, start, end):
                titles[start] = self.text[start:end]
            if opening:
                openings[start] = opening
        if self.text:
            openings.setdefault(0, Opening(0, Opens.PATIENT))
        ordered: list[Opening] = []
        for _, opening in sorted(openings.items()):
            in_commentary = ordered and ordered[-1].opens is Opens.COMMENTARY
            if not (in_commentary and opening.opens is Opens.VISIT) or is_label(self.text, opening.start):
                ordered.append(opening)
        chapter, in_essay = "", False
        for opening, end in zip(ordered, [*(o.start for o in ordered[1:]), len(self.text)], strict=False):
            if (title := titles.get(opening.start)) and opening.opens is Opens.CASE:
                opening = opening._replace(start=min(opening.start + len(title) + 1, end))
            elif title:
                # An essay's own numbered points do not end it.
                in_essay = bool(cues("essay").search(title)) or (in_essay and title[0].isdigit())
                chapter = chapter if in_essay else TITLE_NUMBER.sub("", title, count=1).strip()
                opens = Opens.COMMENTARY if in_essay else Opens.CHAPTER
                opening = Opening(min(opening.start + len(title) + 1, end), opens, 0)
            yield _Stretch(opening, end, chapter)

    def _within(self, stretch: _Stretch) -> Iterator[Draft]:
        (start, opens, number), end, chapter = stretch
        sections = self._sections(start, end, opens is Opens.COMMENTARY)
        if not sections:
            return
        draft: Draft | None = None
        if opens is not Opens.COMMENTARY:
            draft = Draft(start, end, chapter, opens not in (Opens.VISIT, Opens.DAY) or number == 1, number or None)
        is_essay = opens is Opens.COMMENTARY and number == 0
        remedies: list[Remedy] = []
        reached = start
        for remedy in self._remedies(sections, bool(draft and draft.new_patient)):
            if remedies and not remedy.aside and self._is_option(remedy, reached):
                remedy = remedy._replace(aside=CONDITIONAL)
            if remedies and not remedy.aside and self._is_remark(remedy, reached):
                remedy = remedy._replace(aside=DISCUSSED)
            if not remedy.aside and not is_essay and (draft is None or remedies):
                split = self._next_visit(remedies, remedy, reached, sections)
                if split is not None:
                    if draft:
                        yield self._finished(draft, split, remedies, sections)
                    is_new = self._is_new_patient(split, remedy.start)
                    draft, remedies = Draft(split, end, chapter, is_new), []
            if remedy.aside or draft is None:
                self.aside.append(remedy._replace(aside=remedy.aside or DISCUSSED))
                if remedies and remedy.aside in (CONDITIONAL, EXTERNAL) and remedy.start - reached < _SHORTEST_ACCOUNT:
                    reached = remedy.end
            else:
                remedies.append(remedy)
                reached = remedy.end
        if draft:
            rest = self._unanswered(reached, end, sections, opens is Opens.CHAPTER) if remedies else None
            draft = self._finished(draft, rest or end, remedies, sections)
            if opens is not Opens.CHAPTER or draft.given or len(draft.mentions) > 1 or (draft.mentions and end - start < 2 * _SHORTEST_ACCOUNT):
                yield draft
            if rest:
                yield self._finished(Draft(rest, end, chapter, self._is_new_patient(rest, end)), end, [], sections)

    def _sections(self, start: int, end: int, is_commentary: bool) -> list[Section]:
        sections = [
            Section(role, *(start + place for place in places))
            for role, *places in find_sections(self.text[start:end])
        ]
        if is_commentary:
            sections = [s if s.role else s._replace(role=Role.COMMENTARY) for s in sections]
        return sections

    def _remedies(self, sections: list[Section], is_first_visit: bool) -> list[Remedy]:
        """In a story, whatever was given before its author saw the patient was another's."""
        remedies = self._with_spellings(list(self.finder.remedies(sections)))
        labelled = next((s.start for s in sections if s.role is Role.PRESCRIPTION), 0)
        remedies = [
            r._replace(aside=r.aside or EARLIER) if r.end < labelled and _role_at(sections, r.start) in _EXAMINES and r.detail is not Detail.SET_OUT else r
            for r in remedies
        ]
        if len(remedies) < 2:
            return remedies
        if not is_first_visit:  # 二诊：服某某汤三剂，… first tells what was taken
            first, account = remedies[0], self.text[sections[0].start : remedies[0].start]
            if first.detail is not Detail.SET_OUT and len(account) < _SHORTEST_ACCOUNT and not find_symptoms(account, self.symptoms):
                if find_symptoms(self.text[first.end : remedies[1].start], self.symptoms) and re.search("[服进投]", self.text[first.start - 3 : first.end + 3]):
                    remedies[0] = first._replace(aside=first.aside or EARLIER)
            return remedies
        limit = min(self.page.paragraph(remedies[0].start).end, remedies[-1].start)
        arrival = cues("arrival").search(self.text, sections[0].start, limit)
        if not arrival or _AGAIN.search(self.text, max(arrival.start() - 4, 0), arrival.start()):
            return remedies
        return [r._replace(aside=r.aside or EARLIER) if r.end <= arrival.start() and r.detail < Detail.DOSED else r for r in remedies]

    def _with_spellings(self, remedies: list[Remedy]) -> list[Remedy]:
        """A story may name a formula and give its herbs at the end, under that name or after 即."""
        kept: list[Remedy] = []
        for remedy in remedies:
            heading = kept[-1] if kept and not kept[-1].herbs and remedy.start - kept[-1].end < 4 else None
            start = heading.start if heading else remedy.start
            named = [
                place
                for place, earlier in enumerate(kept[-_MOST_FORMULAS:], max(len(kept) - _MOST_FORMULAS, 0))
                if earlier.start < start and not earlier.herbs and not earlier.aside
                if self.text[start - 1] == "即" or (self.text[start - 1] == "\n" and self.text.startswith(self.text[earlier.start : earlier.end][:3], start))
            ]
            if named and remedy.detail >= Detail.DOSED and not remedy.aside:
                kept[named[-1]] = kept[named[-1]]._replace(spelt=remedy, herbs=remedy.herbs)
                del kept[len(kept) - bool(heading) :]
            else:
                kept.append(remedy)
        return kept

    def _is_remark(self, remedy: Remedy, reached: int) -> bool:
        start = self.page.paragraph(remedy.start).start
        is_argument = start > reached and re.match("此[证症案例病]|是[证症案]|按(?![前原上])", self.text[start : start + 3])
        return bool(is_argument) and remedy.detail is not Detail.SET_OUT

    def _is_option(self, remedy: Remedy, reached: int) -> bool:
        """痰多加半夏 after a prescription is an option, unless the patient has come back."""
        between = self.text[reached : remedy.start]
        if not self.finder.is_change(remedy) or cues("follow-up").search(between) or _TAKEN.search(between):
            return False
        condition = re.split("[。;\n]", between)[-1]
        return condition.endswith(("者", "者,")) or bool(find_symptoms(condition, self.symptoms))

    def _next_visit(
        self, remedies: list[Remedy], remedy: Remedy, reached: int, sections: list[Section]
    ) -> int | None:
        """Where a new account begins between the visit's remedies and this one, if one does."""
        text, is_set_out = self.text, remedy.detail is Detail.SET_OUT
        start = self._account_start(reached, remedy.start, sections, bool(remedies))
        if start is None or (_is_direction(text, start) and remedy.start - start < _SHORTEST_ACCOUNT):
            return None
        if remedies and _role_at(sections, remedies[-1].start) is Role.TREATMENT and remedies[-1].detail < Detail.DOSED:
            if any(s.role is Role.PRESCRIPTION and s.end > remedy.start for s in sections):
                return None  # the plan names what its prescription then spells out
        new_paragraph = text[start - 1] == "\n"
        if is_set_out and remedies and max(r.detail for r in remedies) < Detail.DOSED:
            # A list that is set out answers its whole paragraph, whatever else that names.
            ends_paragraph = new_paragraph and start - reached < 12
            if not ends_paragraph or any(s.role and s.start >= reached for s in sections):
                return None
        cut = self._first_statement(start, remedy.start, sections)
        findings = find_symptoms(text[start:cut], self.symptoms)
        if not remedies:
            return start if is_set_out and len(findings) > 1 else None
        was_taken = re.search("[剂帖贴付服饮日夜后而]|下之", text[reached : remedy.start])
        if (findings and (new_paragraph or was_taken)) or (_role_at(sections, start) is Role.OUTCOME and remedy.herbs):
            return start
        if cues("further").search(text, reached, remedy.start + 2):
            return None
        if is_set_out:
            is_story = new_paragraph and "。\n" in text[start : remedy.start]
            is_story = is_story and not _is_direction(text, start)
            return start if is_story and remedies[-1].detail is Detail.SET_OUT else None
        return start if was_taken and cues("return").search(text, max(start, remedy.start - 8), remedy.start) else None

    def _account_start(self, reached: int, limit: int, sections: list[Section], treated: bool) -> int | None:
        """The last paragraph before the next remedy that may be an account, or else the next clause."""
        text = self.text
        own = self.page.paragraph(max(reached, limit - 2)).start
        labelled = (s for s in sections if reached <= s.start < limit)
        first = next((s.start for s in labelled if s.role in (Role.COMPLAINT, Role.HISTORY, Role.OUTCOME, Role.PERSON)), None)
        if first is not None:
            return first
        if own > reached or (not treated and own == reached > 0):
            while not _NAMES_A_PATIENT.match(text, own) and self._is_account(own - 1, reached, sections):
                own = self.page.paragraph(own - 1).start
            in_commentary = any(s.role is Role.COMMENTARY and s.start == own < s.body for s in sections)
            return None if in_commentary or own == sections[0].start else own
        pause = re.search("[,。;]", text[reached:limit])
        if not pause or not treated or _role_at(sections, limit) in (Role.COMMENTARY, Role.ADVICE):
            return None
        start = reached + pause.end()
        while (clause := CLAUSE.match(text, start, limit)) and _is_direction(text, start) and clause.end() < limit:
            start = clause.end() + 1
        return start

    def _is_account(self, position: int, reached: int, sections: list[Section]) -> bool:
        """Whether a paragraph after the last remedy has findings and leaves them unanswered."""
        start, end, _ = self.page.paragraph(position)
        if start <= reached or _role_at(sections, start) is Role.COMMENTARY or self.text[start] in _REMARKS:
            return False
        is_open = self._first_statement(start, end, sections) == end and end - start > _SHORTEST_ACCOUNT
        return is_open and not _is_direction(self.text, start) and bool(find_symptoms(self.text[start:end], self.symptoms))

    def _unanswered(self, reached: int, end: int, sections: list[Section], is_unmarked: bool) -> int | None:
        """A last paragraph that tells of another visit, for which no remedy was found."""
        start = self.page.paragraph(end - 2).start
        if start <= reached or self.text[start] in _REMARKS or _role_at(sections, start) not in (Role.UNLABELLED, Role.PRESCRIPTION):
            return None
        cut = self._first_statement(start, end, sections)
        findings = len(find_symptoms(self.text[start:cut], self.symptoms))
        is_brief = is_unmarked and end - start < 2 * _SHORTEST_ACCOUNT and not _is_direction(self.text, start)
        return start if findings > 1 and cut < end or (findings and is_brief) else None

    def _is_new_patient(self, start: int, end: int) -> bool:
        """In doubt a new paragraph is a new patient, so that no one gets another's prescription."""
        if self.text[start - 1] != "\n" or self.text.startswith(("效果", "疗效", "结果"), start):
            return False
        return bool(_NAMES_A_PATIENT.match(self.text, start)) or not cues("follow-up").search(self.text, start, min(end + 3, start + 40))

    def _finished(self, draft: Draft, end: int, remedies: list[Remedy], sections: list[Section]) -> Draft:
        draft.end = end
        draft.sections = [s for s in sections if s.start < end and s.end > draft.start]
        draft.given = self._prescription(remedies, draft.sections)
        limit = draft.given[0].start if draft.given else end
        mentions = find_symptoms(self.text[draft.start : limit], self.symptoms)
        draft.cut = self._cut(draft, limit, mentions, remedies)
        draft.mentions = [m for m in mentions if draft.start + m.end <= draft.cut]
        for remedy in remedies:
            if remedy not in draft.given and remedy.herbs:
                is_before = remedy.start < draft.cut
                reason = EARLIER if is_before else FURTHER if remedy.detail >= Detail.DOSED else DISCUSSED
                self.aside.append(remedy._replace(aside=reason))
        return draft

    def _prescription(self, remedies: list[Remedy], sections: list[Section]) -> list[Remedy]:
        """The first of the fullest remedies, with the dosed additions that follow it."""
        if not remedies:
            return []
        whole = [remedy for remedy in remedies if not self.finder.is_change(remedy)] or remedies
        if all(remedy.detail is not Detail.SET_OUT for remedy in whole):
            # What follows once the first has been taken is a later prescription.
            taken = _WAS_TAKEN.search(self.text, whole[0].end, whole[-1].end)
            whole = [r for r in whole if not taken or r.start < taken.start() or r.detail is Detail.DOSED]
        if len(whole[0].herbs) > 2 or whole[0].detail is Detail.NAMED:  # one or two herbs only add to it
            whole = [r for r in whole if r is whole[0] or len(r.herbs) > 2 or r.detail in (Detail.NAMED, Detail.SET_OUT)]
        best = max(whole, key=lambda remedy: (remedy.detail, remedy.detail is Detail.NAMED and bool(remedy.herbs)))
        parts = [best]
        for remedy in remedies[remedies.index(best) + 1 :]:
            gap = self.text[parts[-1].end : remedy.start + 2]
            is_labelled = any(parts[-1].end <= s.start < remedy.start and s.role for s in sections)
            is_added = len(gap) < (12 if remedy.detail is best.detail is Detail.DOSED else 6) or re.search(r"(?:[另加引兼]|先[用以])[^,。]{0,6}$", gap)
            is_added = is_added and (remedy.detail >= Detail.DOSED or "加" in gap or "另" in gap)
            is_adjunct = remedy.detail is Detail.DOSED and remedy not in whole and not re.search("[。\n]", gap)
            is_added = is_added or is_adjunct or self.finder.is_change(remedy)
            is_rival = remedy.detail is best.detail is Detail.SET_OUT and "。" in gap and len(remedy.herbs) > 4
            if is_labelled or is_rival or cues("further").search(self.text, parts[-1].end, remedy.start + 4):
                break
            if is_added:
                parts.append(remedy)
        return parts

    def _cut(self, draft: Draft, limit: int, mentions: list[Mention], remedies: list[Remedy]) -> int:
        """The account ends at the first treatment that no examination of the patient follows."""
        start, text = draft.start, self.text
        present = [start + m.start for m in mentions if not m.negated]
        examined = [start + m.start for m in mentions if m.name[0] in "脉舌苔" and not m.negated]
        examined += [s.start for s in draft.sections if s.role is Role.COMPLAINT and s.start < limit]
        examined += [at for at in present if cues("present").search(text, max(start, at - 3), at)]
        after = max([start, *present[:1], *examined])
        cut = self._first_statement(after, limit, draft.sections)
        cut = min([cut, *(remedy.start for remedy in remedies if remedy.start >= after)])
        lead_in = _LEAD_IN.search(text, max(after, cut - 12), cut)
        return lead_in.start() if lead_in else cut

    def _first_statement(self, start: int, end: int, sections: list[Section]) -> int:
        """Where the first label or clause stands that says how to treat now, or `end`."""
        end = min([end, *(s.start for s in sections if s.role in TREATS and s.start >= start)])
        for clause in CLAUSE.finditer(self.text, start, end):
            at, stop = clause.span()
            if is_statement(clause[0]) and _role_at(sections, at) not in (Role.HISTORY, Role.PAST):
                lead = re.split("[。\n]", self.text[max(0, at - 30) : stop])[-1]
                if not is_earlier(lead, self.text[stop : min(end, stop + 20)]):
                    return at
        return end


def _continues(waiting: Draft, opening: Opening) -> bool:
    """Whether an opening is only the next line of a visit that has no remedy yet."""
    is_bare = not waiting.mentions and waiting.end - waiting.start < _LONGEST_INTRODUCTION
    if opening.opens is Opens.COMMENTARY:  # before any treatment, it is part of the story
        return opening.number is None and bool(waiting.mentions) and waiting.cut == waiting.end
    if opening.opens is Opens.DAY:
        return waiting.cut == waiting.end and (waiting.new_patient or is_bare)
    if opening.opens is Opens.VISIT:
        return opening.number == 1 or (is_bare and waiting.cut == waiting.end and waiting.new_patient)
    return is_bare and opening.opens is Opens.PATIENT and waiting.new_patient and waiting.number is None


def _is_direction(text: str, start: int) -> bool:
    """Whether the clause here says how to make or take a remedy, and not what came of it."""
    clause = CLAUSE.match(text, start)
    return bool(clause and cues("directions").search(clause[0]) and not re.search("[后而]", clause[0]))


def _role_at(sections: list[Section], position: int) -> Role:
    return next((s.role for s in sections if s.start <= position < s.end), Role.UNLABELLED)
