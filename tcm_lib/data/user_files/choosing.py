"""Which sheet holds the table, and which column holds what. Doubt is an error, never a guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tcm_lib.core.errors import InputError
from tcm_lib.data.user_files import matrix
from tcm_lib.data.user_files.headed_table import Column, Table, find_header, headed
from tcm_lib.data.user_files.headings import (
    CHANGE_ROLES,
    HERB_ROLES,
    PATIENT_ROLES,
    SYMPTOM_ROLES,
    family,
    is_called,
    option,
    spelt_role,
)
from tcm_lib.data.user_files.own_files import recognise
from tcm_lib.data.user_files.sheets import Sheet
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.sections import Role, role_of_label

Headings = str | Sequence[str] | None
_FORMULA_NAME = re.compile(
    r"[^\d]{1,14}?[汤散丸饮丹膏煎方]|.*\b(?:tang|san|wan|decoction|powder|pill)$", re.IGNORECASE
)
_MAY_BE_TODAYS = (Role.UNLABELLED, Role.COMPLAINT, Role.HISTORY, Role.PRESCRIPTION)
_PACKAGING = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|(?:中药)?(?:配方|免煎)?颗粒|饮片|[麸酒醋盐蜜]?[炒制]"
)
_CODES = re.compile(r"\d+(?:[,;、 ]+\d+)+")


@dataclass
class Chooser:
    """`named` holds the user's own choices, by role. `need` is the role no table can do without."""

    named: dict[str, list[str]]
    need: str
    herbs: Names
    symptoms: Names
    yes_codes: Sequence[str] = ()
    keep_columns: Sequence[str] = ()
    of_formulas: bool = False
    of_several_files: bool = False  # then a column that the user names may be in another
    _headings: list[str] = field(default_factory=list)  # of every table so far

    def count_headings(self, row: list[str]) -> int:
        return sum(bool(spelt_role(cell) or self._chosen_role(cell)) for cell in row if cell)

    def table(self, sheets: list[Sheet], file: str) -> Table:
        tables = [table for sheet in sheets if (table := self._table(sheet))]
        usable = [table for table in tables if self._needed(table)]
        convincing = [table for table in usable if self._is_convincing(table)]
        if len(chosen := convincing or usable) > 1:
            raise InputError(
                f"'{file}' has a table on several sheets: {', '.join(t.sheet for t in chosen)}. "
                f"Choose one with {option('sheet')}."
            )
        if not tables:
            raise InputError(f"'{file}' is empty.")
        table = chosen[0] if chosen else max(tables, key=lambda table: len(table.rows))
        self._headings += [column.heading for column in table.columns]
        if not self.of_several_files and (missing := self.missing_column()):
            raise InputError(f"'{file}' has no column {missing}. Its columns: {table.listing()}.")
        if not chosen and (table.rows or not self.count_headings(table.listing().split(", "))):
            raise InputError(
                f"Found no column of {self.need} in '{file}'. Its columns: {table.listing()}. "
                f"Name the right one with {option(self.need)}, or add a row of headings."
            )
        if not table.rows:
            raise InputError(f"'{file}' has headings but no rows.")
        self._refuse_rivals(table)
        return table

    def missing_column(self) -> str:
        """A column that the user has named and no table has, in words."""
        wanted = {f"for the {role}": names for role, names in self.named.items()}
        for use, names in (wanted | {"to keep": list(self.keep_columns)}).items():
            for name in names:
                if not any(is_called(heading, name) for heading in self._headings):
                    return f"'{name}' {use}"
        return ""

    def is_herb_list(self, cell: str) -> bool:
        if self._is_formula_name(cell):
            return False
        parts = re.split(r"\s*[,;、\d]\s*", plain := normalise(cell))
        return bool(
            self.herbs.find(cell) or _CODES.fullmatch(plain) or any(p in self.herbs for p in parts)
        )

    def is_bare_list(self, cell: str) -> bool:
        """Whether a table that starts with this cell has no headings, and only what is needed."""
        return self._is_only_herbs(cell) if self.need == "herbs" else bool(self.symptoms.find(cell))

    def _is_formula_name(self, cell: str) -> bool:
        match = _FORMULA_NAME.match(normalise(cell))
        found = self.herbs.find(cell[:200])
        is_herb = match and any(start < match.end() <= end for start, end, _ in found)
        return (
            bool(match) and not is_herb and len(found) < 5 and not re.search("[水先后另久]煎", cell)
        )

    def _table(self, sheet: Sheet) -> Table | None:
        if not any(map(any, sheet.rows)):
            return None
        header = find_header(sheet, self._score)
        if header is None:
            sheet, header = self._without_known_headings(sheet)
        table = headed(sheet, header, self.is_herb_list)
        recognise(table)
        self._obey_user(table)
        if not table.is_prepared:
            self._read_contents(table)
            matrix.unfold(table, self._dictionaries, self.yes_codes)
            self._read_unknown_headings(table)
            self._find_changes(table)
            self._spare_formulary(table)
        for column in table.having(*SYMPTOM_ROLES, "text") if self.of_formulas else ():
            column.role = "clinical"
        return table

    def _without_known_headings(self, sheet: Sheet) -> tuple[Sheet, int]:
        """The first full row is the header, unless it is a case. Then the sheet is given one."""
        filled = [index for index, row in enumerate(sheet.rows[:1000]) if any(row)] or [0]
        if all(map(self.is_bare_list, filter(None, sheet.rows[filled[0]]))):
            return Sheet(sheet.name, [[self.need], *sheet.rows], sheet.first - 1), 0
        first = next((index for index in filled[:5] if sum(map(bool, sheet.rows[index])) > 1), None)
        first = filled[0] if first is None else first
        if not any(map(self.is_bare_list, filter(None, sheet.rows[first]))):
            return sheet, first
        headings = [f"column {place + 1}" for place in range(max(map(len, sheet.rows)))]
        return Sheet(sheet.name, [headings, *sheet.rows[first:]], sheet.first + first - 1), 0

    @property
    def _dictionaries(self) -> dict[str, Names]:
        return {"herbs": self.herbs} | ({} if self.of_formulas else {"symptoms": self.symptoms})

    def _score(self, row: list[str], below: list[list[str]]) -> int:
        marked = sum(
            matrix.is_marked(other[place] for other in below if place < len(other))
            for place, cell in enumerate(row)
            if 0 < len(cell) < 40 and matrix.named_in(cell, self._dictionaries)[0]
        )
        return self.count_headings(row) + (marked if marked > 1 else 0)

    def _chosen_role(self, heading: str) -> str:
        for role, names in self.named.items():
            if any(is_called(heading, name) for name in names):
                return role
        return ""

    def _obey_user(self, table: Table) -> None:
        groups = {"herbs": HERB_ROLES, "symptoms": (*SYMPTOM_ROLES, "indications")}
        roles = [self._chosen_role(column.heading) for column in table.columns]
        displaced = {other for role in filter(None, roles) for other in groups.get(role, [role])}
        for column, role in zip(table.columns, roles, strict=True):
            if role in ("patient", "case"):
                column.role = f"chosen {role}"
            elif role and not (role == "symptoms" and column.role in SYMPTOM_ROLES):
                column.role = role
            elif not role and column.role in displaced - {"patient"}:
                column.role = "clinical"

    def _read_contents(self, table: Table) -> None:
        """Settle the headings that mean different things in different tables."""
        if len(_families(rivals := table.having("herbs"))) > 1 and "herbs" not in self.named:
            real = _families([c for c in rivals if c.share(self.is_herb_list) >= 0.5])
            for column in rivals:
                if real and family(column.heading) not in real:
                    is_name = column.share(self._is_formula_name) >= 0.5
                    column.role = (
                        "formula" if is_name and not table.having("formula") else "clinical"
                    )
        of_cases = table.having(*SYMPTOM_ROLES, "sex", "age", "syndrome", "diagnosis", "visit")
        of_formulas = self.of_formulas or (table.having("labels") and not of_cases)
        for column in table.having("name"):
            is_name = of_formulas or column.share(self._is_formula_name) >= 0.5
            column.role = "formula" if is_name and not table.having("formula") else "patient"
        for column in table.having("text"):
            if not table.having(*HERB_ROLES) and column.share(self._is_only_herbs) >= 0.5:
                column.role = "herbs"
        for column in table.having("indications"):
            column.role = "clinical" if table.having(*SYMPTOM_ROLES) else "symptoms"
        for column in table.having("units"):  # 单位 is also where a patient works
            if (
                column.share(lambda cell: len(cell) > 3 and not re.search("[a-z、,，;； ]", cell))
                > 0.3
            ):
                column.role = "personal"
        # One heading over several columns, as a merged cell leaves it.
        for before, column in zip(table.columns, table.columns[1:], strict=False):
            names = self._dictionaries.get(before.role)
            if names and not column.heading and column.share(names.find) >= 0.5:
                column.heading, column.role = before.heading, before.role

    def _read_unknown_headings(self, table: Table) -> None:
        """A column that is made of known herbs or signs is used, whatever its heading."""
        has_herbs = bool(table.having(*HERB_ROLES))
        has_symptoms = bool(table.having(*SYMPTOM_ROLES, "text"))
        for column in table.having(""):
            if role_of_label(normalise(column.heading)) not in _MAY_BE_TODAYS:
                continue
            if any(is_called(column.heading, name) for name in self.keep_columns):
                continue
            if column.share(self._is_only_herbs) >= 0.7:
                column.role = "clinical" if has_herbs else "herbs"
                fate = f"were not used; to use them, name it with {option('herbs')}"
                remark = f"holds herbs, which {fate if has_herbs else 'were used'}"
            elif not (self.of_formulas or "symptoms" in self.named) and (
                column.share(self._is_only_signs) >= 0.7
            ):
                column.role = "more symptoms" if has_symptoms else "symptoms"
                remark, has_symptoms = "holds symptoms or signs, which were used", True
            else:
                continue
            table.remarks.append(f"the column '{column.heading}' {remark}")

    def _find_changes(self, table: Table) -> None:
        """桂枝汤 in one column and 加葛根 in another are one prescription."""
        bases = table.having(*HERB_ROLES) or table.having("formula")
        if not (table.having(*CHANGE_ROLES) and bases):
            return
        if len(bases) == 1 and bases[0].share(self._is_formula_name) >= 0.5:
            names = [re.sub("加[减味]$", "", name) for name in bases[0].values()]
            table.columns.append(Column(bases[0].heading, "herbs", names))
            bases[0].role = "formula"

    def _spare_formulary(self, table: Table) -> None:
        """A formulary's changes are only advice, and its washes are formulas too."""
        of_cases = table.having(*PATIENT_ROLES, "visit", "sex", "age", "status", "quantity")
        if self.of_formulas or (table.having("labels") and not of_cases):
            is_listed = any(c.share(self.is_herb_list) >= 0.5 for c in table.having(*HERB_ROLES))
            for column in table.having("route", *(CHANGE_ROLES if is_listed else ())):
                column.role = "clinical"

    def _is_only_signs(self, cell: str) -> bool:
        found = find_symptoms(cell, self.symptoms)
        covered = {place for mention in found for place in range(mention.start, mention.end)}
        return len(covered) > 0.6 * sum(map(str.isalpha, cell))

    def _is_only_herbs(self, cell: str) -> bool:
        cell = _PACKAGING.sub("", normalise(cell))
        covered = sum(end - start for start, end, _ in self.herbs.find(cell))
        return covered > 0.7 * len(re.findall("(?![克钱两分片枚])[\u4e00-\u9fff]", cell))

    def _needed(self, table: Table) -> list[Column]:
        roles = HERB_ROLES if self.need == "herbs" else SYMPTOM_ROLES
        return table.having(*roles) or table.having("text")

    def _is_convincing(self, table: Table) -> bool:
        """A sheet of notes may well mention 中药, but has no herbs under it."""
        test = self.is_herb_list if self.need == "herbs" else self.symptoms.find
        return any(column.share(test) > 0.5 for column in self._needed(table))

    def _refuse_rivals(self, table: Table) -> None:
        for role in ("herbs", "symptoms", "labels" if self.of_formulas else "text"):
            rivals = [column for column in table.having(role) if any(column.cells)]
            if role not in self.named and len(_families(rivals)) > 1 and not _is_numbered(rivals):
                names = " and ".join(f"'{h}'" for h in dict.fromkeys(c.heading for c in rivals))
                raise InputError(
                    f"The columns {names} could each hold the {role}. "
                    f"Name the right one, or several, with {option(role)}."
                )


def named_columns(**choices: Headings) -> dict[str, list[str]]:
    return {role: as_list(headings) for role, headings in choices.items() if headings}


def as_list(headings: Headings) -> list[str]:
    return [headings] if isinstance(headings, str) else list(headings or ())


def _families(columns: list[Column]) -> set[str]:
    return {family(column.heading) for column in columns}


def _is_numbered(columns: list[Column]) -> bool:
    """Whether these are 中药1, 药物2, ..., whatever the word."""
    numbers = {re.sub(r"\D", "", column.heading) for column in columns}
    return "" not in numbers and len(numbers) == len(columns)
