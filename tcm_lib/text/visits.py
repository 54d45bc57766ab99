"""A record as visits: each is an account of the patient, and then what was given for it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from tcm_lib.text.herb_items import Reason
from tcm_lib.text.herb_tokens import REFERENCE
from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.names import Names
from tcm_lib.text.openings import Opens, opening_at
from tcm_lib.text.outline import Part, parts
from tcm_lib.text.paragraphs import Form
from tcm_lib.text.prescriptions import prescription, with_spellings
from tcm_lib.text.record_words import cues
from tcm_lib.text.remedies import Detail, Remedy, is_change
from tcm_lib.text.sections import Role, Section, find_sections
from tcm_lib.text.standing import DISCUSSED, EARLIER, is_earlier, judged_remedies
from tcm_lib.text.terms import Terms
from tcm_lib.text.treatment import CLAUSE, TREATS, is_statement

FURTHER = "a further prescription of the same visit"
_EXAMINES = (Role.COMPLAINT, Role.DIAGNOSIS, Role.SYNDROME, Role.TESTS)
_OPENS_AN_ACCOUNT = (Role.COMPLAINT, Role.HISTORY, Role.OUTCOME, Role.PERSON)
_LEAD_IN = re.compile(r"(?<=[,。;\n])[^,。;\n]{0,9}[用以与予投方加服]:?\(?$")
_SENTENCE = 24  # characters, about
_LONGEST_INTRODUCTION = 200


@dataclass
class Draft:
    """The account is text[start:cut], and its mentions count from `start`."""

    start: int
    chapter: str
    new_patient: bool
    number: int | None = None
    cut: int = 0
    end: int = 0
    mentions: list[Mention] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    given: list[Remedy] = field(default_factory=list)  # the parts of its one prescription

    @property
    def prescribed(self) -> int:
        """Where its prescription starts, or else its end."""
        return self.given[0].start if self.given else self.end

    @property
    def is_untreated(self) -> bool:
        """Whether it does not even say how to treat."""
        return self.cut == self.end


def find_visits(terms: Terms, symptoms: Names) -> tuple[list[Draft], list[Remedy]]:
    """The visits, and every remedy that none of them was given, with the reason."""
    drafts: list[Draft] = []
    aside: dict[int, Remedy] = {}
    for part in parts(terms):
        if drafts and not drafts[-1].given and _continues(drafts[-1], part):
            last = drafts.pop()
            opens = Opens.PATIENT if last.new_patient else Opens.VISIT
            part = part._replace(
                opens=opens,
                start=last.start,
                number=last.number if part.number == 4 else part.number or last.number,
            )
        splitter = _Splitter(terms, symptoms, part)
        drafts += splitter.drafts()
        aside |= {remedy.start: remedy for remedy in splitter.aside}
    return [draft for draft in drafts if _is_a_visit(terms.text, draft)], list(aside.values())


def _is_a_visit(text: str, draft: Draft) -> bool:
    """One that the book marks counts even if we can read nothing in it, so that it is reported."""
    if draft.given or draft.mentions or not draft.is_untreated:
        return True
    opening = opening_at(text, draft.start)
    is_marked = opening is not None and opening.opens in (Opens.PATIENT, Opens.VISIT)
    return is_marked and "。" in text[draft.start + 4 : draft.end]


def _continues(draft: Draft, part: Part) -> bool:
    """Whether a part is only the next line of a visit that has no remedy yet."""
    if draft.end != part.start or part.start - draft.start > 20 * _LONGEST_INTRODUCTION:
        return False
    is_bare = not draft.mentions and draft.end - draft.start < _LONGEST_INTRODUCTION
    is_a_name = is_bare and draft.new_patient
    match part.opens:
        case Opens.COMMENTARY:
            return draft.is_untreated and bool(draft.mentions)
        case Opens.DAY:
            return draft.is_untreated and (draft.new_patient or is_bare)
        case Opens.VISIT:
            may_go_on = is_a_name or part.number == 4  # 四诊 also heads the examination
            return part.number == 1 or (may_go_on and draft.is_untreated)
    return part.opens is Opens.PATIENT and is_a_name and draft.number is None


class _Splitter:
    """Cuts one part wherever a new account stands between two remedies."""

    def __init__(self, terms: Terms, symptoms: Names, part: Part) -> None:
        self.terms, self.text, self.page = terms, terms.text, terms.page
        self.symptoms, self.part = symptoms, part
        self.is_visit = part.opens not in (Opens.COMMENTARY, Opens.ESSAY)
        self.is_first = part.opens not in (Opens.VISIT, Opens.DAY) or part.number == 1
        unlabelled = Role.UNLABELLED if self.is_visit else Role.COMMENTARY
        self.sections = [
            Section(role or unlabelled, *(part.start + place for place in places))
            for role, *places in find_sections(self.text[part.start : part.end])
        ]
        self._starts = [section.start for section in self.sections]
        self.aside: list[Remedy] = []

    def drafts(self) -> Iterator[Draft]:
        opens, reached, end, chapter, number = self.part
        draft = Draft(reached, chapter, self.is_first, number) if self.is_visit else None
        own: list[Remedy] = []
        for remedy in self._remedies():
            reason = remedy.aside or (self._why_not_given(remedy, reached) if own else "")
            may_open = not reason and opens is not Opens.ESSAY and (own or not draft)
            if may_open and (start := self._next_account(own, remedy, reached)):
                if draft:
                    yield self._finished(draft, start, own)
                draft, own = Draft(start, chapter, self._is_new_patient(start)), []
            if draft and not reason:
                own.append(remedy)
                reached = remedy.end
                continue
            self.aside.append(remedy._replace(aside=reason or DISCUSSED))
            is_note = reason in (Reason.CONDITIONAL, Reason.EXTERNAL)
            if own and is_note and remedy.start - reached < _SENTENCE:
                reached = remedy.end
        if draft and own and (start := self._last_account(reached)):
            yield self._finished(draft, start, own)
            yield self._finished(Draft(start, chapter, self._is_new_patient(start)), end, [])
        elif draft and self.sections:
            self._finished(draft, end, own)
            # What follows a title may be a preface.
            enough = 1 if end - draft.start < 2 * _SENTENCE else 2
            if opens is not Opens.CHAPTER or own or len(draft.mentions) >= enough:
                yield draft

    def _remedies(self) -> list[Remedy]:
        """Some remedies are earlier ones only by where they stand."""
        remedies = with_spellings(self.text, judged_remedies(self.terms, self.sections))
        if not self.is_first and all(remedy.aside and not remedy.herbs for remedy in remedies):
            found = cues("continuing").search(self.text, self.part.start, self.part.end)
            if found and self._role(found.start()) not in (Role.COMMENTARY, Role.ADVICE):
                return [Remedy(*found.span(), Detail.NAMED, ())]
        labelled = next((s.start for s in self.sections if s.role is Role.PRESCRIPTION), 0)
        begins = self._visit_begins(remedies) if len(remedies) > 1 else 0
        return [
            remedy._replace(aside=remedy.aside or EARLIER)
            if remedy.detail is not Detail.SET_OUT
            and (
                remedy.end <= begins
                or (remedy.end < labelled and self._role(remedy.start) in _EXAMINES)
            )
            else remedy
            for remedy in remedies
        ]

    def _visit_begins(self, remedies: list[Remedy]) -> int:
        """A story may first tell what others gave, and a later visit what was taken since."""
        text, first = self.text, remedies[0]
        if not self.is_first:
            opens = first.start - self.part.start < _SENTENCE
            is_taken = opens and re.search("[服进投]", text[first.start - 3 : first.end + 3])
            is_told = is_taken and not self._findings(self.part.start, first.start)
            is_past = not first.herbs and cues("outcome").search(text, first.start, first.end + 6)
            goes_on = not remedies[1].aside and self._findings(first.end, remedies[1].start)
            is_over = is_told and (is_past or goes_on)
            return first.end if is_over else 0
        if cues("result").search(text, first.end, first.end + _SENTENCE // 3):
            return 0  # what others gave did not help
        dosed = (remedy.start for remedy in remedies if remedy.detail is Detail.DOSED)
        limit = min(self.page.paragraph(first.start).end, next(dosed, remedies[-1].start))
        arrival = cues("arrival").search(text, self.part.start, limit)
        if arrival and not cues("again").search(text, max(arrival.start() - 4, 0), arrival.start()):
            return arrival.start()
        return 0

    def _why_not_given(self, remedy: Remedy, reached: int) -> str:
        """After a prescription, 痰多加半夏 is an option unless the patient has come back."""
        between = self.text[reached : remedy.start]
        is_back = cues("follow-up").search(between) or cues("outcome").search(between)
        if is_change(self.text, remedy) and not (is_back or cues("reason").search(between)):
            condition = re.split("[。;\n]", between)[-1]
            if condition.endswith(("者", "者,")) or find_symptoms(condition, self.symptoms):
                return Reason.CONDITIONAL
        start = self.page.paragraph(remedy.start).start
        is_remark = reached < start < remedy.start and cues("remark").match(self.text, start)
        return DISCUSSED if is_remark and remedy.detail is not Detail.SET_OUT else ""

    def _next_account(self, own: list[Remedy], remedy: Remedy, reached: int) -> int | None:
        """Where a new visit starts between those remedies and this one, if one does."""
        start = self._account_start(reached, remedy.start, bool(own))
        in_story = own and self.page.paragraph(remedy.start).start < reached
        if in_story and self._follows_a_course(own[-1], remedy, reached):
            remedy = remedy._replace(detail=min(remedy.detail, Detail.DOSED))  # it is not set out
        if start is None or (own and self._spells_out(own, remedy, start)):
            return None
        if remedy.start - start < _SENTENCE and self._is_direction(start):
            return None
        findings = self._findings(start, self._first_statement(start, remedy.start))
        is_set_out, is_paragraph = remedy.detail is Detail.SET_OUT, self.text[start - 1] == "\n"
        if not own:  # commentary discusses symptoms and herbs too, but sets out no list
            return start if is_set_out and len(findings) > 1 else None
        is_later = cues("time passes").search(self.text, reached, remedy.start)
        if findings and (is_paragraph or is_later):
            return start
        if remedy.herbs and self._role(start) is Role.OUTCOME:
            return start
        if cues("further").search(self.text, reached, remedy.start + 2):
            return None
        if is_paragraph and own[-1].detail is Detail.SET_OUT:
            # A paragraph between two lists is a visit, whether or not we can read it.
            is_told = is_set_out and "。\n" in self.text[start : remedy.start]
            if self._heads_a_list(start) or (is_told and not self._is_direction(start)):
                return start
        if is_set_out:
            return None
        returns = cues("return").search(self.text, max(start, remedy.start - 8), remedy.start)
        is_next = (is_later and returns) or self._follows_a_course(own[-1], remedy, reached)
        return start if is_next else None

    def _heads_a_list(self, position: int) -> bool:
        """Whether this paragraph is an account, and a herb list stands right under it."""
        start, end, form = self.page.paragraph(position)
        return (
            form is Form.PROSE
            and end + 1 < self.part.end
            and self.page.paragraph(end + 1).form is Form.LIST
            and "。" in self.text[start:end]
            and not (self._is_direction(start) or self.text[end - 1] == ":")
        )

    def _follows_a_course(self, last: Remedy, remedy: Remedy, reached: int) -> bool:
        """Whether the last remedy has been taken, and this one is given after it."""
        between = self.text[reached : remedy.start]
        refers = is_change(self.text, remedy) or REFERENCE.match(self.text, remedy.start)
        is_given = refers or cues("giving").search(between[-8:])
        if not is_given or cues("apart").search(between[-8:]):
            return False
        # Under a list that is set out, 7剂 only says how many to take.
        is_taken = last.detail is not Detail.SET_OUT and cues("taken").search(between)
        return bool(is_taken or cues("result").search(between) or cues("failure").search(between))

    def _spells_out(self, own: list[Remedy], remedy: Remedy, start: int) -> bool:
        """A plan may name formulas, and a list that is set out answers its whole paragraph."""
        last = own[-1]
        if last.detail < Detail.DOSED and self._role(last.start) is Role.TREATMENT:
            ahead = self._labelled(last.end, remedy.end + _LONGEST_INTRODUCTION)
            if any(section.role is Role.PRESCRIPTION for section in ahead):
                return True
        if any(one.detail >= Detail.DOSED for one in own):
            return False
        is_its_list = not last.herbs and remedy.herbs[2:] and self.text[remedy.start - 1] == "。"
        if is_its_list and remedy.start - last.end < 2 * _SENTENCE:
            return not cues("taken").search(self.text, last.end, remedy.start)
        if remedy.detail is not Detail.SET_OUT:
            return self.text[start - 1] != "\n" and self._heads_a_list(start)
        ends_its_paragraph = self.text[start - 1] == "\n" and start - last.end < _SENTENCE / 2
        return not ends_its_paragraph or bool(self._labelled(last.end, remedy.start))

    def _account_start(self, reached: int, limit: int, is_treated: bool) -> int | None:
        """At a label, or else at a paragraph, or else at the next clause that is no direction."""
        for section in self._labelled(reached, limit):
            if section.role in _OPENS_AN_ACCOUNT:
                return section.start
        start = self.page.paragraph(max(reached, limit - 2)).start
        if start > reached:
            while not self._names_someone(start) and self._is_open_account(start - 1, reached):
                start = self.page.paragraph(start - 1).start
            is_comment = any(s.role is Role.COMMENTARY for s in self._labelled(start, start + 1))
            return None if is_comment else start
        pause = re.search("[,。;]", self.text[reached:limit])
        if not (pause and is_treated) or self._role(limit) in (Role.COMMENTARY, Role.ADVICE):
            return None
        start = reached + pause.end()
        while (clause := CLAUSE.match(self.text, start, limit)) and self._is_direction(start):
            if clause.end() >= limit:
                break
            start = clause.end() + 1
        return start

    def _is_open_account(self, position: int, reached: int) -> bool:
        """Whether a paragraph after the last remedy has findings and leaves them unanswered."""
        start, end, _ = self.page.paragraph(position)
        if end - start <= _SENTENCE or not self._may_be_account(start, reached):
            return False
        return self._first_statement(start, end) == end and bool(self._findings(start, end))

    def _last_account(self, reached: int) -> int | None:
        """A last paragraph that tells of another visit, for which no remedy was found."""
        start, end = self.page.paragraph(self.part.end - 2).start, self.part.end
        if not self._may_be_account(start, reached):
            return None
        cut = self._first_statement(start, end)
        count = len(self._findings(start, cut))
        is_brief = self.part.opens is Opens.CHAPTER and end - start < 2 * _SENTENCE
        return start if (count > 1 and cut < end) or (count and is_brief) else None

    def _may_be_account(self, start: int, reached: int) -> bool:
        return (
            start > reached
            and self._role(start) in (Role.UNLABELLED, Role.PRESCRIPTION)
            and not (cues("remark").match(self.text, start) or self._is_direction(start))
        )

    def _is_new_patient(self, start: int) -> bool:
        """In doubt a new paragraph is a new patient, so that no one gets another's prescription."""
        if self.text[start - 1] != "\n" or self._role(start) is Role.OUTCOME:
            return False
        end = min(self.page.paragraph(start).end, start + 2 * _SENTENCE)
        return self._names_someone(start) or not cues("follow-up").search(self.text, start, end)

    def _finished(self, draft: Draft, end: int, remedies: list[Remedy]) -> Draft:
        first = max(bisect_right(self._starts, draft.start) - 1, 0)
        draft.end, draft.sections = end, self.sections[first : bisect_left(self._starts, end)]
        draft.given = prescription(self.text, remedies, draft.sections)
        mentions = self._findings(draft.start, draft.prescribed)
        draft.cut = self._cut(draft.start, draft.prescribed, mentions, remedies)
        draft.mentions = [one for one in mentions if draft.start + one.end <= draft.cut]
        for remedy in set(remedies).difference(draft.given):
            later = FURTHER if remedy.detail >= Detail.DOSED else DISCUSSED
            self.aside.append(remedy._replace(aside=EARLIER if remedy.start < draft.cut else later))
        return draft

    def _cut(self, start: int, limit: int, mentions: list[Mention], remedies: list[Remedy]) -> int:
        """The account ends at the first treatment that no examination of the patient follows."""
        present = [(start + one.start, one.name) for one in mentions if not one.negated]
        examined = [
            at
            for index, (at, name) in enumerate(present)
            if not index or name[0] in "脉舌苔" or cues("present").search(self.text, at - 3, at)
        ]
        examined += [s.start for s in self._labelled(start, limit) if s.role is Role.COMPLAINT]
        after = max([start, *examined])
        later = (remedy.start for remedy in remedies if remedy.start >= after)
        cut = min(self._first_statement(after, limit), next(later, limit))
        lead_in = _LEAD_IN.search(self.text, max(after, cut - 12), cut)
        return lead_in.start() if lead_in else cut

    def _first_statement(self, start: int, end: int) -> int:
        """Where the first label or clause stands that says how to treat now, or `end`."""
        end = next((s.start for s in self._labelled(start, end) if s.role in TREATS), end)
        for clause in CLAUSE.finditer(self.text, start, end):
            at, stop = clause.span()
            if is_statement(clause[0]) and self._role(at) not in (Role.HISTORY, Role.PAST):
                lead = re.split("[。\n]", self.text[max(0, at - 30) : stop])[-1]
                if not is_earlier(lead, self.text[stop : min(end, stop + 20)]):
                    return at
        return end

    def _is_direction(self, start: int) -> bool:
        """Whether the clause here says how to make or take a remedy, and not what came of it."""
        clause = CLAUSE.match(self.text, start)
        return bool(
            clause and cues("directions").search(clause[0]) and not {*"后而"} & {*clause[0]}
        )

    def _names_someone(self, start: int) -> bool:
        opening = re.split("[。\n]", self.text[start : start + _SENTENCE])[0]
        return bool(cues("someone").search(opening))

    def _findings(self, start: int, end: int) -> list[Mention]:
        return find_symptoms(self.text[start:end], self.symptoms)

    def _labelled(self, start: int, end: int) -> list[Section]:
        """The sections whose labels stand in this span."""
        within = self.sections[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return [section for section in within if section.body > section.start]

    def _role(self, position: int) -> Role:
        return self.sections[max(bisect_right(self._starts, position) - 1, 0)].role
