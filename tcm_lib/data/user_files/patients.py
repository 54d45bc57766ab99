"""Who each case is about. In doubt two rows are two patients, so that none gets another's herbs."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tcm_lib.core.visit_numbers import RETURN
from tcm_lib.data.user_files.chronology import Chronology
from tcm_lib.data.user_files.entries import Entry
from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.data.user_files.headings import NUMBER_ROLES, PATIENT_ROLES
from tcm_lib.data.user_files.own_files import is_pseudonyms
from tcm_lib.text.names import normalise

_WITHHELD = re.compile(r"[某×*○]|(?<![a-z\d])x")  # 王某 is many people
_SEXES = {"男性": "男", "m": "男", "male": "男", "女性": "女", "f": "女", "female": "女"}
_MOST_NAMESAKES = 50  # compared with a row
_WORD = re.compile(r"[\u3400-\u9fff]{2,}|[A-Za-z]\d+|[A-Za-z]{2,}")
_FEWEST_RETURNS, _ROWS_COMPARED = 3, 5000  # to tell whether the rows are in order of patient
_YEARS = 2  # by which one patient's stated ages may disagree


class _Facts(NamedTuple):
    """What a row says of its patient. Whatever it does not say is empty."""

    numbers: tuple[str, ...]  # those that are one patient's alone, best first
    name: str
    traits: tuple[str, ...]  # sex, and whatever else two rows of one patient agree in
    age: float | None
    year: int | None


@dataclass(eq=False, slots=True)
class _Person:
    facts: _Facts


class Patients:
    """`keys` has one for each entry, or None. The same key in two files is the same person."""

    def __init__(self, table: Table, entries: list[Entry], chronology: Chronology) -> None:
        self._table, self._entries, self._chronology = table, entries, chronology
        self._places = [entry.place for entry in entries]
        self.sources = self._sources()
        self._roles = [c.role for c in self.sources if c.role in ("chosen patient", *NUMBER_ROLES)]
        self.kept_apart: list[int] = []  # places that share a name or number with someone else
        self._known: dict[tuple[int, str], list[_Person]] = defaultdict(list)
        self._per_visit: list[int] = []  # ranks of the numbers that each visit gets anew
        self._withheld: dict[str, int] = {}  # how many patients a name such as 王某 has stood for
        self.keys: list[Hashable] = self._linked() if self.sources else [None] * len(entries)
        # A number alone may be that of a visit, and a namesake may be the same patient after all.
        is_personal = any(c.role in ("chosen patient", "identity", "patient") for c in self.sources)
        has_strays = not _recurs(self.keys) and bool(set(chronology.numbers) - {None, 1})
        doubts = self.kept_apart or self._withheld or has_strays or not all(self.keys)
        self.is_certain = is_personal and not doubts
        self._follow_returns()

    def _sources(self) -> list[Column]:
        table = self._table
        if (chosen := table.having("chosen patient")) and not any(c.rounded() for c in chosen):
            return chosen
        for column in table.having("group"):
            if table.is_prepared and is_pseudonyms(column):
                return [column]
            if not is_pseudonyms(column) and len(table.having(*PATIENT_ROLES)) > 1:
                column.role = "clinical"  # an arm of a trial
        if found := [column for role in PATIENT_ROLES for column in table.having(role)]:
            return found
        # Whole prescriptions under one case number are that patient's visits.
        return [c for c in table.having("case") if not c.rounded() and _recurs(self._cells(c))][:1]

    def _cells(self, column: Column) -> list[str]:
        values = column.values()
        spelt = {value: "".join(normalise(value).lower().split()) for value in set(values)}
        return [spelt[values[place]] for place in self._places]

    def _linked(self) -> list[Hashable]:
        trusted = ("chosen patient", "group") if self._table.is_prepared else ("chosen patient",)
        if all(column.role in trusted and not column.rounded() for column in self.sources):
            cells = zip(*map(self._cells, self.sources), strict=True)
            return [(self, key) if any(key) else None for key in cells]
        rows = self._facts()
        first: dict[_Facts, int] = {}
        for facts, place in zip(rows, self._places, strict=True):
            first.setdefault(facts, place)
        # Rows with numbers go first, so that a row with only a name meets all its namesakes.
        ordered = sorted(first, key=lambda facts: not any(facts.numbers))
        people = {facts: self._person(facts, first[facts]) for facts in ordered}
        keys = {person: self._key(person) for person in set(people.values()) if person}
        return [keys[person] if (person := people[facts]) else None for facts in rows]

    def _facts(self) -> list[_Facts]:
        table, count = self._table, len(self._places)
        sexes = table.having("sex")[:1]
        traits = [[_SEXES.get(s, s) for s in self._cells(c)] for c in sexes] or [[""] * count]
        traits += map(self._cells, table.having("birth", "phone"))
        numbers: list[list[str]] = []
        names = []
        for column in self.sources:
            cells = self._cells(column)
            if column.role not in self._roles:
                names.append(cells)
                continue
            if rounded := {cell.lower() for cell in column.rounded()}:
                table.remarks.append(
                    f"Excel has rounded numbers under '{column.heading}', so they do not show "
                    "that two rows are one patient's"
                )
            if vague := rounded | {cell for cell in set(cells) if "*" in cell}:
                traits.append([cell * (cell in vague) for cell in cells])
                cells = [cell * (cell not in vague) for cell in cells]
            if column.role == "registration" and not _recurs(cells):
                self._per_visit.append(len(numbers))
            numbers.append(cells)
        whole = list(map("".join, zip(*names, strict=True))) or [""] * count
        ages = next((list(map(_age, self._cells(c))) for c in table.having("age")), [None] * count)
        dates = map(self._chronology.date, self._places) if table.having("visit") else ()
        years = [date and date.year for date in dates] or [None] * count
        by_row = list(zip(*numbers, strict=True)) or [()] * count
        return list(
            map(_Facts, by_row, self._told_apart(whole), zip(*traits, strict=True), ages, years)
        )

    def _told_apart(self, names: list[str]) -> list[str]:
        """Each first visit of a 王某 begins another patient."""
        self._withheld = withheld = dict.fromkeys(filter(_WITHHELD.search, set(names)), 0)
        for position, name in enumerate(names) if withheld else ():
            if name in withheld:
                withheld[name] += self._chronology.numbers[self._places[position]] == 1
                names[position] = f"{name}{withheld[name]}"
        return names

    def _person(self, facts: _Facts, place: int) -> _Person | None:
        marks = [mark for mark in [*enumerate(facts.numbers), (-1, facts.name)] if mark[1]]
        for rank, value in marks:
            fitting = [
                person
                for person in self._known[rank, value][-_MOST_NAMESAKES:]
                if self._may_be(person.facts, facts, rank)
            ]
            if len(fitting) == 1 or (fitting and rank >= 0):
                person = fitting[0]
                person.facts = _together(person.facts, facts)
                break
        else:
            person = _Person(facts)
            self.kept_apart += [place] * any(self._known[mark] for mark in marks)
        for mark in marks:
            if person not in self._known[mark][-_MOST_NAMESAKES:]:
                self._known[mark].append(person)
        return person if marks else None

    def _may_be(self, known: _Facts, new: _Facts, rank: int) -> bool:
        """Whether rows that share the number of this rank, or at -1 a name, are one patient's."""
        numbers = list(map(_differ, known.numbers, new.numbers))
        traits = list(map(_differ, known.traits, new.traits))
        if rank >= 0:
            names = (known.name, new.name)
            if all(names) and not any(map(_WITHHELD.search, names)):
                return known.name == new.name and not any(numbers[:rank])
            return not (any(numbers[:rank]) or (traits[0] and _ages_differ(known, new)))
        is_described = all(f.traits[0] and f.age is not None for f in (known, new))
        if is_described or any(map(min, known.traits[1:], new.traits[1:])):
            numbers = [differs for n, differs in enumerate(numbers) if n not in self._per_visit]
        return not (any(numbers) or any(traits) or _ages_differ(known, new))

    def _key(self, person: _Person) -> Hashable:
        """A full name with its identity or record number is the same person in any file."""
        numbers, name, *_ = person.facts
        for role, number in zip(self._roles, numbers, strict=True):
            is_lasting = role in ("identity", "patient number") and number
            if is_lasting and (name and not _WITHHELD.search(name) or len(number) == 18):
                return role, number, name
        return person

    def _follow_returns(self) -> None:
        """A 复诊 that names no patient belongs to the row above, as does a 三诊 after a 二诊."""
        if all(self.keys) or self._table.is_prepared and self.sources:
            return
        numbers = [self._chronology.numbers[place] for place in self._places]
        below = [
            row
            for row, (above, number) in enumerate(pairwise(numbers), start=1)
            if number == RETURN or (number and number > 1 and above in (RETURN, number - 1))
            if not self.keys[row]
        ]
        if len(below) >= _FEWEST_RETURNS and not self._is_by_patient(numbers):
            self._table.remarks.append(
                "the rows are not in order of patient, so a 复诊 was not joined to the row above"
            )
            return
        for row in below:
            self.keys[row] = self.keys[row - 1] = self.keys[row - 1] or (self, row)

    def _is_by_patient(self, numbers: list[int | None]) -> bool:
        from tcm_lib.core.grouping import is_by_patient  # most files start faster without SciPy

        texts = self._table.joined("text", " ")
        cells = (
            [*entry.symptoms, *(herbs for herbs, *_ in entry.herbs), texts[entry.place]]
            for entry in self._entries[:_ROWS_COMPARED]
        )
        words = [_WORD.findall(" ".join(row)) for row in cells]
        return is_by_patient(numbers[:_ROWS_COMPARED], words)


def pseudonyms(keys: Sequence[Hashable]) -> list[str]:
    """P1, P2, ... in order of appearance. Unlike a hash, these cannot be traced back."""
    numbers = {key: f"P{n}" for n, key in enumerate(dict.fromkeys(filter(None, keys)), start=1)}
    return [numbers.get(key, "") for key in keys]


def _recurs(cells: Sequence[Hashable]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) < len(filled)


def _age(cell: str) -> float | None:
    if not (found := re.match(r"(\d{1,3})(?![\d/-])(个?月|天|周(?!岁))?", cell)):
        return None
    return 0 if found[2] else int(found[1])


def _differ(one: str, other: str) -> bool:
    return bool(one and other and one != other)


def _ages_differ(one: _Facts, other: _Facts) -> bool:
    """An age may be that on the day of the visit, or that when the patient was registered."""
    if one.age is None or other.age is None:
        return False
    passed = other.year - one.year if one.year and other.year else 0
    return min(abs(other.age - one.age - years) for years in (0, passed)) > _YEARS


def _together(known: _Facts, new: _Facts) -> _Facts:
    numbers, traits = (
        tuple(ours or theirs for ours, theirs in zip(*pair, strict=True))
        for pair in ((known.numbers, new.numbers), (known.traits, new.traits))
    )
    aged = known if new.age is None else new
    return _Facts(numbers, known.name or new.name, traits, aged.age, aged.year)
