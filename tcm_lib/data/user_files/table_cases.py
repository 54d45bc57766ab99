"""Cases from a table whose columns have their roles."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from tcm_lib.data.user_files.accounts import DROPPED, Report
from tcm_lib.data.user_files.allow_list import AllowList
from tcm_lib.data.user_files.chronology import Chronology
from tcm_lib.data.user_files.details import detail_columns
from tcm_lib.data.user_files.entries import Entry, entries
from tcm_lib.data.user_files.framing import Case, Part
from tcm_lib.data.user_files.headed_table import DITTO, Column, Table
from tcm_lib.data.user_files.headings import CHANGE_ROLES, HERB_ROLES, SYMPTOM_ROLES
from tcm_lib.data.user_files.herb_cells import HerbReader, Prescription
from tcm_lib.data.user_files.patients import Patients
from tcm_lib.data.user_files.standardising import Standardiser
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.composition import Ingredient
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.references import Earlier

_SOURCES = {"symptoms": (*SYMPTOM_ROLES, "text"), "herbs": HERB_ROLES, "text": ("text",)}
# Only a narrative with one of these is worth reading as a whole record.
_SAYS_MORE = re.compile(
    r"[诊診][断斷]|[证證]|病名|治[法则則以宜拟]|\d ?[g克]|[一二三四五六七八九十][钱两錢兩]"
)
_SAYS_WHO = re.compile("[男女岁歲]")
_MOST_VISITS = 200  # of one patient, to which a prescription may refer


class TableReader:
    """It writes to the report's latest file."""

    def __init__(self, table: Table, report: Report, need: str, keep: Sequence[str]) -> None:
        self.table, self.need, self.account = table, need, report.files[-1]
        clinical = [report.dictionaries[kind] for kind in ("symptom", "herb")]
        self.allowed = AllowList(table, clinical, keep)
        self.masker = self.allowed.masker
        self.names = Standardiser(report, self.masker, table.is_prepared)
        self.herbs = HerbReader(
            self.names.herb_names, self.names.formulas, self.masker, table.is_prepared
        )
        self.chronology = Chronology(table)
        self.entries = entries(table, self.chronology, self.herbs.is_one_herb)
        self.patients = Patients(table, self.entries, self.chronology)
        self.texts, self.formulas = table.joined("text", "\n"), table.joined("formula", "+")
        self.changes, self.expanded = _changes(table), table.joined("expanded", "")
        self.given_names = table.joined("patient", " ") if table.having("text") else []
        self.has = {name for name, roles in _SOURCES.items() if table.having(*roles)}
        self._has_symptom_list = bool(table.having("symptoms", "marked symptoms"))

    def read(self) -> Part:
        table, account = self.table, self.account
        account.rows_read = len(table.rows)
        account.left_out += table.faults.items()
        if self.need == "herbs" and "herbs" not in self.has:
            self.has |= {"herbs", "group"}
            cases = self._records()
        else:
            cases = self._listed()
        if self.patients.sources or any(self.chronology.numbers) or any(self.patients.keys):
            self.has.add("group")
        kept = {case.place for case in cases}
        note = "shares a name or number with another patient, and was kept apart"
        account.notes += [(table.rows[p], note) for p in self.patients.kept_apart if p in kept]
        self._note_dittos(cases)
        self.names.close()
        columns, dropped = self.allowed.divide({case.place: case.patient for case in cases})
        self._describe(columns, dropped)
        # `expanded` shows that a file is ours, so that a private column in it is read back.
        if table.having("expanded") or any(map(self.allowed.is_disclosed_by_user, columns)):
            self.has.add("expanded")
        given = {entry.place: entry.places[0] for entry in self.entries if entry.places}
        details = detail_columns(table, self.allowed, columns, cases, given)
        return Part(cases, self.has, details, self.patients.is_certain)

    def _records(self) -> list[Case]:
        from tcm_lib.data.user_files.record_cases import Cell, from_cells

        visits = defaultdict(list)
        for (place, *_), patient in zip(self.entries, self.patients.keys, strict=True):
            visits[patient, None if patient else place].append(place)
        cases: list[Case] = []
        rows, date = self.table.rows, self.chronology.date
        for (patient, _), written in visits.items():
            places, _, doubt = self.chronology.order(written)
            cells = [Cell(self.texts[p], rows[p], p, date(p), self.given_names[p]) for p in places]
            cases += from_cells(cells, self.names, patient, is_ordered=not doubt)
        return sorted(cases, key=lambda case: case.place)

    def _listed(self) -> list[Case]:
        """Most prescriptions stand alone. Only the others need their patient's visits in order."""
        cases, waiting = [], set()
        for entry, patient in zip(self.entries, self.patients.keys, strict=True):
            read = self._prescription(entry)
            if read.problem and patient:
                waiting.add(patient)
            else:
                cases.append(self._case(entry, patient, read))
        visits: dict[Hashable, dict[int, Entry]] = defaultdict(dict)
        for entry, patient in zip(self.entries, self.patients.keys, strict=True) if waiting else ():
            if patient in waiting:
                visits[patient][entry.place] = entry
        for patient, own in visits.items():
            cases += self._resolved(patient, own)
        return sorted(filter(None, cases), key=lambda case: case.place)

    def _resolved(self, patient: Hashable, visits: dict[int, Entry]) -> Iterable[Case | None]:
        places, note, doubt = self.chronology.order(list(visits))
        earlier: list[Earlier] = []
        for count, place in enumerate(places, start=1):
            entry = visits[place]
            read = self._prescription(entry)
            if read.problem:
                read = self._prescription(entry, tuple(earlier[-_MOST_VISITS:]))
                problem = doubt + f" ({read.problem})" * bool(read.problem) if doubt else ""
                read = read._replace(problem=problem or read.problem, note=read.note or note)
                yield self._case(entry, patient, read)
            given = () if read.problem else tuple(read.ingredients)
            number = self.chronology.numbers[place] or count
            earlier.append(Earlier(given, number, self.chronology.date(place)))

    def _prescription(self, entry: Entry, visits: tuple[Earlier, ...] = ()) -> Prescription:
        return self.herbs.prescription(entry.herbs, self.changes[entry.place], visits)

    def _case(self, entry: Entry, patient: Hashable, read: Prescription) -> Case | None:
        names, account, place = self.names, self.account, entry.place
        row = self.table.rows[entry.places[0] if entry.places else place]
        ingredients = self._accounted(entry, read, row) if entry.places else read.ingredients
        if read.set_aside and not entry.places:
            names.set_aside(read.set_aside, row)
        if self.need == "herbs" and (read.problem or not ingredients):
            self._leave_out(entry, read.problem or "no herbs" + " given" * bool(read.set_aside))
            return None
        cells = entry.symptoms
        if self.allowed.is_signed:  # its items were judged already, so none can deny the next
            cells = [cell.replace(LIST_SEPARATOR, "。") for cell in cells]
        symptoms = names.symptoms(cells, row) if cells else []
        if (text := self.texts[place]) and not self._has_symptom_list:
            found = names.present(find_symptoms(text, names.symptom_names))
            symptoms = list(dict.fromkeys([*symptoms, *found]))
        if self.need == "symptoms" and not symptoms:
            self._leave_out(entry, "no symptoms")
            return None
        if read.note:
            account.notes.append((row, read.note))
        if not symptoms and "symptoms" in self.has:
            account.notes.append((row, "no symptoms"))
        herbs = names.herb_columns(() if read.problem else ingredients, row)
        fields = None
        if text and self._says_more(text):
            from tcm_lib.data.user_files.record_cases import beside_herbs

            fields = beside_herbs(text, names, row, herbs[0])
        text = text and self.masker.text(text, self.given_names[place])
        formula = names.formula(self.formulas[place]) if self.formulas[place] else read.formula
        expanded = read.expanded or self.expanded[place]
        return Case(row, place, patient, symptoms, formula, text, expanded, fields, *herbs)

    def _says_more(self, text: str) -> bool:
        table = self.table
        if self.need != "herbs" or table.is_prepared:
            return False
        is_described = table.having("sex") and table.having("age")
        return bool(_SAYS_MORE.search(text) or (not is_described and _SAYS_WHO.search(text)))

    def _accounted(self, entry: Entry, read: Prescription, row: int) -> Sequence[Ingredient]:
        """In a long table, a herb that is not used is reported with its own row."""
        distinct = {one.herb for one in read.ingredients}
        if not read.set_aside and len(distinct) == len(read.ingredients):
            return read.ingredients
        rows = defaultdict(list)
        for cell, place in zip(entry.herbs, entry.herb_places, strict=True):
            part = self.herbs.cell(cell)
            for one in [*part.ingredients, *(one for one, _ in part.set_aside)]:
                rows[one].append(self.table.rows[place])
        for unused in read.set_aside:
            self.names.set_aside([unused], (rows[unused[0]] or [row]).pop(0))
        places = [(rows[one] or [row]).pop(0) for one in read.ingredients]
        return self.names.distinct(read.ingredients, places)

    def _note_dittos(self, cases: list[Case]) -> None:
        """同上 repeats the cell above, but its writer may have meant the patient's last visit."""
        for column in self.table.having("herbs") if self.patients.sources else ():
            for above, case in pairwise(cases):
                if column.cells[case.place] in DITTO and case.patient != above.patient:
                    note = "同上 was read as the cell above, which is another patient's"
                    self.account.notes.append((case.row, note))

    def _leave_out(self, entry: Entry, reason: str) -> None:
        places = entry.places or [entry.place]
        self.account.left_out += [(self.table.rows[place], reason) for place in places]

    def _describe(self, kept: list[Column], dropped: list[Column]) -> None:
        table = self.table
        uses = {
            "symptoms": table.having(*SYMPTOM_ROLES),
            "herbs": table.having(*HERB_ROLES, *CHANGE_ROLES),
            "doses and processing": [
                c for c in table.having("read") if not c.heading.startswith("(")
            ],
            "formula": table.having("formula"),
            "text": table.having("text"),
            "group": self.patients.sources,
            "kept as they are": kept,
            DROPPED: dropped,
        }
        self.account.remarks += table.remarks
        self.account.columns = {
            use: list(dict.fromkeys(map(self.allowed.heading, columns)))
            for use, columns in uses.items()
            if columns
        }


def _changes(table: Table) -> list[str]:
    """Each row's changes as one text. Under 加药 or 减药, the heading is the verb."""
    verbs = dict(zip(CHANGE_ROLES, ("", "加", "去"), strict=True))
    columns = [
        [verbs[column.role] * (cell[:1] not in "加去减") + cell for cell in column.values()]
        for column in table.having(*CHANGE_ROLES)
    ]
    rows = zip(*columns, strict=True)
    return ["，".join(filter(None, cells)) for cells in rows] or [""] * len(table.rows)
