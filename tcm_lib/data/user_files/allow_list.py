"""Which of a table's other columns are kept. One that nothing speaks for is dropped."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from tcm_lib.core.rare_names import CODE, MIN_PATIENTS
from tcm_lib.data.user_files import matrix
from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.data.user_files.headings import (
    HERB_ROLES,
    PRIVATE_ROLES,
    SYMPTOM_ROLES,
    is_called,
    role_of,
)
from tcm_lib.data.user_files.masking import Masker
from tcm_lib.data.user_files.own_files import is_signed
from tcm_lib.text.anonymising import MASK, PRIVATE_NUMBER
from tcm_lib.text.mentions import find_symptoms
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.sections import Role, role_of_label
from tcm_lib.text.syndromes import find_syndromes, find_treatments

_USED = (*HERB_ROLES, *SYMPTOM_ROLES, "read", "formula", "text", "group", "expanded")
_IDENTIFIERS = ("chosen patient", "patient", "patient number", "registration")
_NUMBERS = ("case", "chosen case", "serial")
_PERSONAL = (*PRIVATE_ROLES, "personal")
_MEASUREMENT = re.compile(
    r"(?!(?:19|20)\d\d)[<>≤≥+-]?\d{1,4}(?:\.\d+)?(?:[-~/]\d{1,3}(?:\.\d+)?)?"
    r" ?(?:[a-zA-Zμ%°℃/]{1,8}|个?[岁天日周月年次分度级期剂元克斤])?|[男女]"
)
_DATE = re.compile(r"\d{4}|\d+[-/.月]\d+[-/.日]")
_LATIN_NAME = re.compile(r"[A-Z][A-Za-z.]+(?:,? [A-Z][A-Za-z.]*){1,2}")
_PLACE = re.compile(r".{2,}[省市区县镇乡村路街巷厂局店院校园司行]|.*\d ?[号室栋楼]")
_MOST_CATEGORIES = 50
_LONGEST_TERM = 12  # characters


class AllowList:
    """`clinical` are the symptom and herb dictionaries, and `named` the columns the user keeps."""

    def __init__(self, table: Table, clinical: Sequence[Names], named: Sequence[str]) -> None:
        self._table, self._named = table, named
        self.masker = Masker(clinical)
        private = [column for column in table.columns if self._is_private(column)]
        self._private = set(map(id, private))
        self.is_signed = table.is_prepared and is_signed(table)
        if not table.is_prepared:
            self.masker = Masker(clinical, (word for c in private for word in self._words(c)))

    def divide(self, people: dict[int, Hashable]) -> tuple[list[Column], list[Column]]:
        """The columns kept and dropped. `people` gives the patient at the place of each case."""
        kept: list[Column] = []
        dropped: list[Column] = []
        for column in self._table.columns:
            if column.role not in _USED:
                is_allowed = self._is_named(column) or self._is_allowed(column, people)
                (kept if is_allowed or self._table.is_prepared else dropped).append(column)
                if self._table.is_prepared and id(column) in self._private:
                    self._table.remarks.append(
                        f"the column '{column.heading}' may identify people, and was kept only "
                        "because `tcm prepare` wrote this file"
                    )
        return kept, dropped

    def is_disclosed_by_user(self, column: Column) -> bool:
        return id(column) in self._private and self._is_named(column)

    def heading(self, column: Column) -> str:
        heading = " ".join(column.heading.split()) or "unnamed"
        is_plain = column.role or self._table.is_prepared
        return heading if is_plain else self.masker.cell(heading)

    def cells(self, column: Column, places: Sequence[int]) -> list[str]:
        """A private column that is kept at all is kept as written. Any other is masked."""
        cells = [column.cells[place] for place in places]
        if self.is_signed or id(column) in self._private:
            return cells
        masked = {cell: self._masked(cell, column.role) for cell in set(cells)}
        return [masked[cell] for cell in cells]

    def _is_named(self, column: Column) -> bool:
        return any(is_called(column.heading, name) for name in self._named)

    def _masked(self, cell: str, role: str) -> str:
        is_plain = role in (*_NUMBERS, *_IDENTIFIERS, "visit") and cell.isascii()
        if is_plain or (role == "staff" and re.fullmatch(r"\D{,4}|[A-Za-z. ]{,30}", cell)):
            return MASK if PRIVATE_NUMBER.search(cell) else cell
        if role and ((cell.isalnum() and len(cell) <= _LONGEST_TERM) or cell.startswith("《")):
            return self.masker.term(cell)
        return self.masker.cell(cell) if role else self.masker.item(cell)

    def _is_private(self, column: Column) -> bool:
        if column.role in _IDENTIFIERS:
            is_coded = all(
                len(v) < 2 and v.isascii() or CODE.fullmatch(v) for v in set(column.values())
            )
            return not is_coded or role_of(column.heading) in set(_PERSONAL) - {"patient"}
        if column.role in _NUMBERS:
            return column.share(self._identifies) > 0.5
        if column.role == "age":
            return column.share(_DATE.search) > 0.5
        return column.role in _PERSONAL or (
            not column.role and column.share(self._identifies) > 0.3
        )

    def _identifies(self, cell: str) -> bool:
        cell = normalise(cell)
        shapes = (PRIVATE_NUMBER, _LATIN_NAME, _PLACE)
        return any(shape.fullmatch(cell) for shape in shapes) or self.masker.is_name(cell)

    def _words(self, column: Column) -> list[str]:
        """What is looked for in the other cells. A short word, such as 上海, is too common."""
        words = {re.sub(r"\s*[(（].*", "", value) for value in set(column.values())}
        is_names = column.role in ("patient", "chosen patient")
        return [
            word
            for word in words
            if 1 < len(word) < 60
            and not CODE.fullmatch(word)
            and column.role != "birth"
            and (is_names or len(word) > 4 or self.masker.is_name(word))
        ]

    def _is_allowed(self, column: Column, people: dict[int, Hashable]) -> bool:
        if id(column) in self._private:
            return False
        if column.role or role_of_label(normalise(column.heading)) not in (
            Role.UNLABELLED,
            Role.PERSON,
        ):
            return True
        return (
            column.share(_is_measurement) >= 0.9
            or column.share(self._is_clinical) >= 0.7
            or self._is_category(column, people)
        )

    def _is_clinical(self, cell: str) -> bool:
        symptoms, herbs = self.masker.clinical
        found = [*herbs.find(cell), *find_syndromes(cell), *find_treatments(cell)]
        spans = [each[:2] for each in found] + [each[:2] for each in find_symptoms(cell, symptoms)]
        covered = {place for span in spans for place in range(*span)}
        return len(covered) >= 0.4 * len(re.findall(r"\w", cell)) > 0

    def _is_category(self, column: Column, people: dict[int, Hashable]) -> bool:
        """A few short values that many patients share. In a small file, nothing shows that."""
        values = column.values()
        seen = {(values[place], person or place) for place, person in people.items()}
        patients = Counter(value for value, _ in seen if value)
        if len(patients) > _MOST_CATEGORIES or any(
            len(v) > 20 or _DATE.search(v) for v in patients
        ):
            return False
        shared = sum(count for count in patients.values() if count >= MIN_PATIENTS)
        return shared >= 0.8 * patients.total() and not any(map(self.masker.is_private, patients))


def _is_measurement(cell: str) -> bool:
    """A small number, perhaps with a unit, or a mark such as 是 or ++."""
    cell = normalise(cell)
    return bool(_MEASUREMENT.fullmatch(cell)) or (
        not cell[0].isdigit() and matrix.is_marked([cell])
    )
