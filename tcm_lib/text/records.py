"""Books and multi-visit records, split into visits that pair a complaint with its prescription."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, TypeVar

from tcm_lib.text import fields
from tcm_lib.text.anonymising import anonymise, full_names, without_introduction
from tcm_lib.text.composition import Composition, Ingredient, parse_composition
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.herb_words import WORDS
from tcm_lib.text.mentions import Mention
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.paragraphs import Page
from tcm_lib.text.record_words import cues
from tcm_lib.text.references import Earlier, unprocessed
from tcm_lib.text.remedies import herbs_only, is_change
from tcm_lib.text.terms import Terms, with_contractions
from tcm_lib.text.visits import Draft, find_visits

NO_PRESCRIPTION = "no prescription found"
UNREAD = "not read as part of a prescription"
_PREVIOUS = "前方"
_INTRODUCTION = 40  # characters in which a patient is named
_FORMULA_SHARE = 0.6  # of a named formula's herbs, for the prescription to count as that formula
_MOST_REMEMBERED = 200  # of one patient's names, and of their visits
_Found = TypeVar("_Found", Mention, Ingredient)


class Visit(NamedTuple):
    """All offsets count from the start of the whole text. With a `problem`, it is not usable."""

    patient: int
    number: int
    line: int
    text: str
    mentions: list[Mention]
    ingredients: list[Ingredient]
    formula: str
    problem: str
    start: int = 0
    end: int = 0
    chapter: str = ""
    sex: str = ""
    age: float | None = None
    diagnosis: str = ""
    syndromes: tuple[str, ...] = ()
    treatments: tuple[str, ...] = ()
    expanded: str = ""  # where the herbs that are not written out come from

    @property
    def symptoms(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self.mentions if not found.negated))

    @property
    def herbs(self) -> list[str]:
        return list(dict.fromkeys(ingredient.herb for ingredient in self.ingredients))


class Unused(NamedTuple):
    """A herb list or a dosed herb that is in no usable visit."""

    line: int
    herbs: tuple[str, ...]
    reason: str


class Record(NamedTuple):
    visits: list[Visit]
    unused: list[Unused]


def read_record(
    text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
) -> Record:
    """Every visit in a text, in order, and every herb list and dosed herb that none of them has."""
    reader = _Reader(text, symptoms, herbs, formulas)
    return Record(reader.visits, reader.accounts.unused())


def split_visits(
    text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
) -> list[Visit]:
    """Every visit in a text, in order. One that cannot be used says why in `problem`."""
    return _Reader(text, symptoms, herbs, formulas).visits


@dataclass
class _Patient:
    """What carries over from one of a patient's visits to the next."""

    number: int
    sex: str = ""
    age: float | None = None
    diagnosis: str = ""
    chapter: str = ""
    names: list[str] = field(default_factory=list)
    visits: list[Earlier] = field(default_factory=list)


class _Accounts:
    """Where each herb of a text went. A dosed one that went nowhere shows a misreading."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._spans: list[tuple[int, int]] = []
        self._entries: list[tuple[int, str, str]] = []

    def enter(self, start: int, end: int, herbs: Sequence[str], reason: str) -> None:
        """Herbs without a reason were given."""
        self._spans.append((start, end))
        self._entries += [(start, herb, reason) for herb in herbs if reason]

    def unused(self) -> list[Unused]:
        entries = sorted([*self._entries, *self._unread()], key=lambda entry: entry[0])
        groups = groupby(entries, lambda entry: (self._terms.page.line(entry[0]), entry[2]))
        return [
            Unused(line, tuple(dict.fromkeys(herb for _, herb, _ in group)), reason)
            for (line, reason), group in groups
        ]

    def _unread(self) -> Iterator[tuple[int, str, str]]:
        spans = sorted(self._spans)
        for term in self._terms.within(0, len(self._terms.text)):
            before = bisect_right(spans, (term.end,))
            is_entered = before and spans[before - 1][1] > term.start
            if not is_entered and self._terms.is_dosed_herb(term):
                yield term.start, term.name, UNREAD


class _Reader:
    def __init__(
        self, text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
    ) -> None:
        self.herbs, self.formulas, self.clinical = herbs, formulas, (symptoms, herbs)
        self.formula_names = formula_names(formulas)
        self.page = Page(text, with_contractions(herbs))
        self.terms = Terms(self.page, with_contractions(herbs), self.formula_names)
        self.accounts = _Accounts(self.terms)
        self.patient = _Patient(0)
        self._first_lists: dict[str, Earlier] = {}  # by chapter
        drafts, aside = find_visits(self.terms, symptoms)
        for remedy in aside:
            start, end, *_ = remedy.spelt or remedy
            self.accounts.enter(start, end, remedy.herbs, remedy.aside)
        self.visits = list(map(self._visit, drafts))

    def _visit(self, draft: Draft) -> Visit:
        text = self.page.text
        narrative = self._narrative(draft)
        patient = self.patient
        patient.diagnosis = self._masked(fields.diagnosis_of(text, draft)) or patient.diagnosis
        read = self._prescription(draft)
        last = patient.visits[-1].number if patient.visits else 0
        number = max(draft.number or 1, (last or 0) + 1)
        given = () if read.problem else tuple(read.ingredients)
        earlier = Earlier(given, number, fields.date_of(text, draft))
        patient.visits = [*patient.visits[-_MOST_REMEMBERED:], earlier]
        if draft.given:
            self._first_lists.setdefault(draft.chapter, Earlier(() if read.expanded else given))
        return Visit(
            patient.number,
            number,
            self.page.line(draft.start),
            narrative,
            [self._in_original(mention, draft.start) for mention in draft.mentions],
            [one for one in read.ingredients if one.known or one.herb not in patient.names],
            read.formula,
            read.problem,
            *self.page.origin(draft.start, draft.end),
            patient.chapter,
            patient.sex,
            patient.age,
            patient.diagnosis,
            tuple(map(self._masked, fields.syndromes_of(text, draft))),
            tuple(map(self._masked, fields.treatments_of(text, draft))),
            read.expanded,
        )

    def _narrative(self, draft: Draft) -> str:
        """The account without names. A new patient's becomes the present one."""
        written = self.page.written[draft.start : draft.cut].strip(" \n,，;；")
        narrative, names = written, full_names(written, self.clinical)
        if is_new := draft.new_patient or not self.patient.number:
            sex, age = fields.sex_of(self.page.text, draft), fields.age_of(self.page.text, draft)
            self.patient = _Patient(self.patient.number + 1, sex, age)
            narrative, introduced = without_introduction(written, self.clinical)
            names = names | introduced
        known = dict.fromkeys([*self.patient.names, *sorted(names)])
        self.patient.names = list(known)[:_MOST_REMEMBERED]
        narrative = self._masked(narrative)
        if is_new and (title := draft.chapter):
            # Some books name a chapter after its patient. What the narrative hides, it hides too.
            pairs = (title[place : place + 2] for place in range(len(title) - 1))
            opening, shown = normalise(written[:_INTRODUCTION]), normalise(narrative)
            hidden = [pair for pair in pairs if pair in opening and pair not in shown]
            self.patient.chapter = anonymise(title, [*hidden, *known], self.clinical)
        return narrative

    def _prescription(self, draft: Draft) -> Composition:
        """The herbs written out, or else those of the formula or earlier visit referred to."""
        if not draft.given:
            return Composition([], NO_PRESCRIPTION)
        start, written, visits = self._written(draft)
        read = parse_composition(written, self.herbs, self.formulas, visits=visits)
        problem, formula = read.problem or _fault(read, written), self._formula(draft, read)
        if visits and not self.patient.visits:  # they are the chapter's formula
            formula, read = draft.chapter, read._replace(expanded=draft.chapter)
        left_out = problem and f"its visit is left out: {problem}"
        for one, reason in [*read.set_aside, *((one, left_out) for one in read.ingredients)]:
            if one.end > one.start:
                name = one.herb if one.known or not reason else self._masked(one.herb)
                self.accounts.enter(start + one.start, start + one.end, [name], reason)
        ingredients = [self._in_original(one, start) for one in read.ingredients]
        return read._replace(ingredients=ingredients, problem=problem, formula=formula)

    def _written(self, draft: Draft) -> tuple[int, str, list[Earlier]]:
        """A prescription as the parser takes it, where it starts, and what it may refer to."""
        first, visits = draft.given[0], self.patient.visits
        parts = [first.spelt] if first.spelt else draft.given
        start, written = parts[0].start, ""
        for part in parts:  # what stands between the parts is no herb
            written = written.ljust(part.start - start, "，") + herbs_only(self.terms, part)
        if cues("continuing").match(self.page.text, start) and not first.herbs:
            return start, _PREVIOUS, visits
        if cues("this formula").match(self.page.text, start):
            if not visits and draft.chapter.endswith(tuple(WORDS["formula ending"])):
                visits = [self._first_lists.get(draft.chapter, Earlier(()))]
            return start, _PREVIOUS + written[len(_PREVIOUS) :], visits
        if visits and is_change(self.page.text, first):  # 二诊：加砂仁
            return start - len(_PREVIOUS), _PREVIOUS + written, visits
        return start, written, visits

    def _formula(self, draft: Draft, read: Composition) -> str:
        """A formula that is mentioned may not be the one prescribed, so the herbs must agree."""
        given = {unprocessed(name) for herb in read.herbs for name in self.herbs.candidates(herb)}
        first = draft.given[0]
        treatment = self.page.text[draft.cut : first.end if first.spelt else first.start]
        mentioned = dict.fromkeys(found.name for found in self.formula_names.find(treatment))
        followed = [name for name in read.formula.split("+") if name in self.formulas] or [
            name for name in mentioned if _agrees(self.formulas.get(name, ()), given)
        ]
        return "+".join(followed[:2])

    def _masked(self, text: str) -> str:
        return text and anonymise(text, self.patient.names, self.clinical)

    def _in_original(self, found: _Found, offset: int) -> _Found:
        start, end = self.page.origin(max(offset + found.start, 0), offset + found.end)
        return found._replace(start=start, end=end)


def _fault(read: Composition, written: str) -> str:
    if not read.ingredients:
        return NO_PRESCRIPTION
    first = read.ingredients[0]
    is_changed = written[first.end :].lstrip("。 ").startswith(("加", "去", "合"))
    is_alone = len(read.ingredients) < 3 and first.herb.endswith(tuple("汤散丸丹饮"))
    is_formula = not first.known and (is_changed or is_alone)
    return f"the herbs of {first.herb} are not known" if is_formula else ""


def _agrees(formula: Sequence[str], given: set[str]) -> bool:
    own = set(map(unprocessed, formula))
    return len(own) > 1 and len(own & given) >= _FORMULA_SHARE * len(own)
