"""Books and multi-visit records, split into visits that pair a complaint with its prescription."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from tcm_lib.text import fields
from tcm_lib.text.composition import Composition, Ingredient, parse_composition
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.herb_words import WORDS
from tcm_lib.text.mentions import Mention
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.paragraphs import Page
from tcm_lib.text.privacy import anonymise, full_names, without_introduction
from tcm_lib.text.references import Earlier
from tcm_lib.text.remedies import THIS_FORMULA, Finder, with_contractions
from tcm_lib.text.visits import Draft, Outline

NO_PRESCRIPTION = "no prescription found"
_PREVIOUS = "前方"
_INTRODUCTION = 40  # characters in which a patient is named
_FORMULA_SHARE = 0.6  # of a named formula's herbs, for the prescription to count as that formula
_MOST_NAMES = 200  # remembered for one patient
_MOST_VISITS = 200  # of one patient, to which a prescription may refer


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
    visits = [reader.visit(draft) for draft in reader.outline.drafts()]
    return Record(visits, reader.unused())


def split_visits(
    text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
) -> list[Visit]:
    """Every visit in a text, in order. One that cannot be used says why in `problem`."""
    return read_record(text, symptoms, herbs, formulas).visits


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


class _Reader:
    def __init__(
        self, text: str, symptoms: Names, herbs: Names, formulas: Mapping[str, Sequence[str]]
    ) -> None:
        self.herbs, self.formulas, self.clinical = herbs, formulas, (symptoms, herbs)
        self.page = Page(text, with_contractions(herbs))
        self.finder = Finder(self.page, with_contractions(herbs), formula_names(formulas))
        self.outline = Outline(self.page, symptoms, self.finder)
        self.patient = _Patient(0)
        self._openings: dict[str, Earlier] = {}  # the present chapter's first prescription
        self._accounted: list[tuple[int, int]] = []
        self._unused: list[tuple[int, str, str]] = []  # position, herb and reason

    def visit(self, draft: Draft) -> Visit:
        page, text, start = self.page, self.page.text, draft.start
        narrative = page.written[start : draft.cut].strip(" \n,，;；")
        names = sorted(full_names(narrative, self.clinical))
        if draft.new_patient or not self.patient.number:
            sex, age = fields.sex_of(text, draft), fields.age_of(text, draft)
            self.patient = _Patient(self.patient.number + 1, sex, age)
            narrative, given_names = without_introduction(narrative, self.clinical)
            names += given_names
        patient = self.patient
        patient.names = list(dict.fromkeys([*patient.names, *names]))[:_MOST_NAMES]
        patient.diagnosis = self._masked(fields.diagnosis_of(text, draft)) or patient.diagnosis
        narrative = self._masked(narrative)
        if not patient.visits:
            patient.chapter = self._title(draft, narrative)
        read = self._prescription(draft)
        number = max(draft.number or 1, (patient.visits[-1].number or 0) + 1 if patient.visits else 1)
        given = () if read.problem else tuple(read.ingredients)
        patient.visits = [*patient.visits[-_MOST_VISITS:], Earlier(given, number, fields.date_of(text, draft))]
        if draft.chapter not in self._openings and draft.given:
            self._openings = {draft.chapter: Earlier(() if read.expanded else given)}
        return Visit(
            patient.number,
            number,
            page.line(start),
            narrative,
            [m._replace(**self._span(start + m.start, start + m.end)) for m in draft.mentions],
            [one for one in read.ingredients if one.known or one.herb not in patient.names],
            read.formula,
            read.problem,
            *page.origin(start, draft.end),
            patient.chapter,
            patient.sex,
            patient.age,
            patient.diagnosis,
            tuple(map(self._masked, fields.syndromes_of(text, draft))),
            tuple(map(self._masked, fields.treatments_of(text, draft))),
            read.expanded,
        )

    def unused(self) -> list[Unused]:
        for start, end, _, herbs, reason, _ in self.outline.aside:
            self._accounted.append((start, end))
            self._unused += [(start, herb, reason) for herb in herbs]
        entries = sorted([*self._unused, *self._strays()], key=lambda entry: entry[0])
        return [
            Unused(line, tuple(dict.fromkeys(herb for _, herb, _ in group)), reason)
            for (line, reason), group in groupby(entries, lambda e: (self.page.line(e[0]), e[2]))
        ]

    def _strays(self) -> Iterator[tuple[int, str, str]]:
        """The dosed herbs that nothing else accounts for. This makes a misreading a visible one."""
        spans = sorted(self._accounted)
        for position, herb in self.finder.dosed_herbs():
            before = bisect_right(spans, (position + 1,))
            if not before or spans[before - 1][1] <= position:
                yield position, herb, "not read as part of a prescription"

    def _prescription(self, draft: Draft) -> Composition:
        """The herbs written out, or else those of the formula or earlier visit referred to."""
        if not draft.given:
            return Composition([], NO_PRESCRIPTION)
        parts = [draft.given[0].spelt] if draft.given[0].spelt else draft.given
        start = position = parts[0].start
        written = ""
        for part in parts:  # what stands between the parts is no herb
            written += "，" * (part.start - position) + self.finder.written(part)
            position = part.end
        visits = self.patient.visits
        if THIS_FORMULA.match(self.page.text, start):
            written, visits = _PREVIOUS + written[len(_PREVIOUS) :], visits or self._chapters_formula(draft)
        elif self.finder.is_change(draft.given[0]) and visits:  # 二诊：加砂仁
            written, start = _PREVIOUS + written, start - len(_PREVIOUS)
        read = parse_composition(written, self.herbs, self.formulas, visits=visits)
        if visits and not self.patient.visits:
            read = read._replace(formula=draft.chapter, expanded=draft.chapter)
        first = read.ingredients[0] if read.ingredients else None
        if first and not first.known and written[first.end :].lstrip("。 ")[:1] in ("加", "去", "合"):
            read = read._replace(problem=f"the herbs of {first.herb} are not known")
        problem = read.problem or ("" if read.ingredients else NO_PRESCRIPTION)
        left = [(one, f"its visit is left out: {problem}") for one in read.ingredients if problem]
        for one, reason in [*read.set_aside, *left]:
            if one.end > one.start:
                self._unused.append((start + one.start, one.herb if one.known else self._masked(one.herb), reason))
        for one in [*read.ingredients, *(each.ingredient for each in read.set_aside)]:
            self._accounted.append((start + one.start, start + one.end))
        ingredients = [one._replace(**self._span(start + one.start, start + one.end)) for one in read.ingredients]
        return read._replace(ingredients=ingredients, problem=problem, formula=self._formula(draft, read))

    def _title(self, draft: Draft, narrative: str) -> str:
        """Some books name a chapter after its patient. What the narrative hides, it hides too."""
        title, opening = draft.chapter, self.page.text[draft.start : draft.cut][:_INTRODUCTION]
        pairs = (title[place : place + 2] for place in range(len(title) - 1))
        hidden = [pair for pair in pairs if pair in opening and pair not in normalise(narrative)]
        return title and anonymise(title, [*hidden, *self.patient.names], self.clinical)

    def _chapters_formula(self, draft: Draft) -> list[Earlier]:
        """A chapter that is named after a formula opens with its herbs."""
        opening = self._openings.get(draft.chapter)
        return [opening] if opening and draft.chapter.endswith(tuple(WORDS["formula ending"])) else []

    def _formula(self, draft: Draft, read: Composition) -> str:
        """A formula that is mentioned may not be the one prescribed, so the herbs must agree."""
        given = {_unprocessed(name) for herb in read.herbs for name in self.herbs.candidates(herb)}
        first = draft.given[0]
        treatment = self.page.text[draft.cut : first.end if first.spelt else first.start]
        mentioned = dict.fromkeys(found.name for found in self.finder.formulas.find(treatment))
        followed = [name for name in read.formula.split("+") if name in self.formulas] or [
            name for name in mentioned if _agrees(self.formulas.get(name, ()), given)
        ]
        return "+".join(followed[:2])

    def _masked(self, text: str) -> str:
        return text and anonymise(text, self.patient.names, self.clinical)

    def _span(self, start: int, end: int) -> dict[str, int]:
        return dict(zip(("start", "end"), self.page.origin(start, end), strict=True))


def _agrees(formula: Sequence[str], given: set[str]) -> bool:
    own = set(map(_unprocessed, formula))
    return len(own) > 1 and len(own & given) >= _FORMULA_SHARE * len(own)


def _unprocessed(herb: str) -> str:
    return herb.lstrip("炙制法姜清焦煅炒")
