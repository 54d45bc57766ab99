"""Which sheet holds the table, and which column holds what. Doubt is an error, never a guess."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tcm_lib.core.errors import InputError
from tcm_lib.data.reading import matrix
from tcm_lib.data.reading.headings import family, plain, role_of
from tcm_lib.data.reading.sheets import Sheet
from tcm_lib.data.reading.table import Column, Table, find_header, headed
from tcm_lib.text.names import Names, normalise

Headings = str | Sequence[str] | None
HERB_ROLES = ("herbs", "more herbs", "marked herbs")
SYMPTOM_ROLES = ("symptoms", "more symptoms", "tongue", "coating", "pulse", "marked symptoms")
_FORMULA_NAME = re.compile(
    r"[^\d]{1,14}?[汤散丸饮丹膏煎方]|.*\b(?:tang|san|wan|decoction|powder|pill)$", re.IGNORECASE
)
_CODES = re.compile(r"\d+(?:[,;、 ]+\d+)+")


@dataclass
class Chooser:
    """`named` holds the user's own choices, by role. `need` is the role no table can do without."""

    named: dict[str, list[str]]
    need: str
    herbs: Names
    symptoms: Names
    of_formulas: bool = False

    def count_headings(self, row: list[str]) -> int:
        return sum(bool(role_of(cell) or self._chosen_role(cell)) for cell in row if cell)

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
        for role, headings in self.named.items():
            for heading in headings:
                if not any(_is_called(column.heading, heading) for column in table.columns):
                    raise InputError(
                        f"'{file}' has no column '{heading}' for the {role}. "
                        f"Its columns: {table.listing()}."
                    )
        if not chosen and (table.rows or not self.count_headings(table.listing().split(", "))):
            raise InputError(
                f"Found no column of {self.need} in '{file}'. Its columns: {table.listing()}. "
                f"Name the right one with {option(self.need)}, or add a row of headings."
            )
        if not table.rows:
            raise InputError(f"'{file}' has headings but no rows.")
        self._refuse_rivals(table)
        return table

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
        header = find_header(sheet, self._score)
        if header is None:
            header = next((index for index, row in enumerate(sheet.rows) if any(row)), None)
            if header is None:
                return None
            if all(map(self.is_bare_list, filter(None, sheet.rows[header]))):
                sheet, header = Sheet(sheet.name, [[self.need], *sheet.rows], sheet.first - 1), 0
        table = headed(sheet, header, self.is_herb_list)
        self._obey_user(table)
        self._read_contents(table)
        self._apply_changes(table)
        matrix.unfold(table, self._dictionaries)
        return table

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
            if any(_is_called(heading, name) for name in names):
                return role
        return ""

    def _obey_user(self, table: Table) -> None:
        groups = {"herbs": HERB_ROLES, "symptoms": (*SYMPTOM_ROLES, "indications")}
        displaced = {other for role in self.named for other in groups.get(role, [role])}
        for column in table.columns:
            role = self._chosen_role(column.heading)
            if role in ("patient", "case"):
                column.role = f"chosen {role}"
            elif role and not (role == "symptoms" and column.role in SYMPTOM_ROLES):
                column.role = role
            elif not role and column.role in displaced - {"patient"}:
                column.role = "detail"

    def _read_contents(self, table: Table) -> None:
        """Settle the headings that mean different things in different tables."""
        if len(_families(rivals := table.having("herbs"))) > 1 and "herbs" not in self.named:
            real = _families([c for c in rivals if c.share(self.is_herb_list) >= 0.5])
            for column in rivals:
                if real and family(column.heading) not in real:
                    is_name = column.share(self._is_formula_name) >= 0.5
                    column.role = "formula" if is_name and not table.having("formula") else ""
        of_formulas = self.of_formulas or (
            table.having("labels") and not table.having(*SYMPTOM_ROLES, "detail", "visit")
        )
        for column in table.having("name"):
            is_name = of_formulas or column.share(self._is_formula_name) >= 0.5
            column.role = "formula" if is_name and not table.having("formula") else "patient"
        for column in table.having("text"):
            if not table.having(*HERB_ROLES) and column.share(self._is_only_herbs) >= 0.5:
                column.role = "herbs"
        for column in table.having("indications"):
            column.role = "" if table.having(*SYMPTOM_ROLES) else "symptoms"
        for column in table.having(*SYMPTOM_ROLES, "text") if self.of_formulas else ():
            column.role = ""
        # One heading over several columns, as a merged cell leaves it.
        for before, column in zip(table.columns, table.columns[1:], strict=False):
            names = self._dictionaries.get(before.role)
            if names and not column.heading and column.share(names.find) >= 0.5:
                column.heading, column.role = before.heading, before.role

    def _apply_changes(self, table: Table) -> None:
        """桂枝汤 in one column and 加葛根 in another are one prescription."""
        bases = table.having(*HERB_ROLES) or table.having("formula")
        changes = table.having("changes")
        if len(bases) == len(changes) == 1 and bases[0].share(self._is_formula_name) >= 0.5:
            pairs = zip(bases[0].values(), changes[0].values(), strict=True)
            changes[0].cells = [re.sub("加[减味]$", "", b) + c if b and c else b for b, c in pairs]
            changes[0].role, bases[0].role = "herbs", "formula"

    def _is_only_herbs(self, cell: str) -> bool:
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


def option(name: str) -> str:
    return f"--{name} ({name}= in Python)"


def named_columns(**choices: Headings) -> dict[str, list[str]]:
    return {
        role: [headings] if isinstance(headings, str) else list(headings)
        for role, headings in choices.items()
        if headings
    }


def _is_called(heading: str, name: str) -> bool:
    """The name 药 stands for 药1, 药2 and so on."""
    return len(heading) < 200 and plain(name) in (plain(heading), family(heading)) and bool(heading)


def _families(columns: list[Column]) -> set[str]:
    return {family(column.heading) for column in columns}


def _is_numbered(columns: list[Column]) -> bool:
    """Whether these are 中药1, 药物2, ..., whatever the word."""
    numbers = {re.sub(r"\D", "", column.heading) for column in columns}
    return "" not in numbers and len(numbers) == len(columns)
