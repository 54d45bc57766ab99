"""Who each row is about, and keeping who they are out of the result."""

import re
from collections.abc import Hashable, Sequence

from ahocorasick_rs import AhoCorasick, MatchKind

from tcm_lib.data.reading.headings import PATIENT_ROLES, role_of
from tcm_lib.data.reading.table import Column, Table
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.privacy import SURNAME, anonymise, replace_spans

MASK = "某"
PRIVATE_NUMBER = re.compile(
    r"(?<![\d.])(?:(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|\d{17}[\dxX]|\d{15}|0\d{2,3}-\d{7,8}"
    r"|[A-Z][12]\d{8}(?<![PMC]\d{9})|09\d\d-?\d{3}-?\d{3})(?!\d)|[\w.+-]{1,64}@[\w.-]{1,64}",
    re.ASCII,
)
_ABOUT_SOMEONE = re.compile("患者|病人|家属|姓名|先生|女士|[住地]址|电话|手机|联系|身份证")
_FULL_NAME = re.compile(f"{SURNAME}[\u3400-\u9fff×*]{{1,2}}")
_CODE = re.compile(r"[A-Za-z]{0,3}[-_]?\d[\d_-]*|[A-Za-z]|")
_RETURN_VISIT = re.compile(r"[复再二三四五六七八九十]+诊|第?[2-9]次?诊?")


class Patients:
    def __init__(self, table: Table, dictionaries: dict[str, Names]) -> None:
        self._table = table
        terms = list(dictionaries.values())
        for column in table.having("", "case", "serial", "patient number", "visit number"):
            if column.share(lambda cell: PRIVATE_NUMBER.fullmatch(normalise(cell))) > 0.5:
                column.role = "identity" if column.role else "contact"
            elif not column.role and _holds_names(column, terms):
                column.role = "contact"
        self.sources = self._sources()
        self.private = table.having("identity", "contact") + [
            column
            for column in table.having("chosen patient", "patient", "patient number")
            if role_of(column.heading) in ("identity", "contact")
            or not all(map(_CODE.fullmatch, set(column.values())))
        ]
        written = {normalise(cell) for column in self.private for cell in set(column.values())}
        names = [
            spelling
            for name in written
            if 1 < len(name) < 30 and not name.isdigit() and not any(name in t for t in terms)
            for spelling in {name, name.replace(" ", "")}
        ]
        self._names = AhoCorasick(names, matchkind=MatchKind.LeftmostLongest)

    def masked(self, cell: str, narrative: bool = False) -> str:
        """The cell without this table's patients, or any phone or identity number."""
        plain = normalise(cell)
        spans = [(start, end) for _, start, end in self._names.find_matches_as_indexes(plain)]
        spans += [match.span() for match in PRIVATE_NUMBER.finditer(plain)]
        cell = replace_spans(cell, spans, MASK) if spans else cell
        return anonymise(cell) if narrative or _ABOUT_SOMEONE.search(plain) else cell

    def of_rows(self) -> list[Hashable]:
        """A key per row, shared by one patient's rows. None where the table does not say."""
        keys: list[Hashable] = [None] * len(self._table.rows)
        for rank, column in enumerate(self.sources):
            values = column.values()
            spelt = {value: "".join(normalise(value).lower().split()) for value in set(values)}
            # A row that lacks the better identifier joins the rows that have both.
            linked = {spelt[v]: key for v, key in zip(values, keys, strict=True) if key}
            keys = [
                key or (linked.get(spelt[value], (rank, spelt[value])) if value else None)
                for value, key in zip(values, keys, strict=True)
            ]
        for column in self._table.having("visit") if self.sources else ():
            for row in range(1, len(keys)):
                if not keys[row] and _RETURN_VISIT.fullmatch(normalise(column.cells[row])):
                    keys[row] = keys[row - 1]
        return keys

    def _sources(self) -> list[Column]:
        table = self._table
        if chosen := table.having("chosen patient"):
            return chosen
        for column in table.having("group"):
            # Beside a patient column, a `group` that is not ours is an arm of a trial.
            is_ours = column.share(re.compile(r"P\d+").fullmatch) == 1
            if not is_ours and table.having(*PATIENT_ROLES[1:]):
                column.role = "detail"
        return [column for role in PATIENT_ROLES for column in table.having(role)]


def pseudonyms(keys: Sequence[Hashable]) -> list[str]:
    """P1, P2, ... in order of appearance. Unlike a hash, these cannot be traced back."""
    numbers = {key: f"P{n}" for n, key in enumerate(dict.fromkeys(filter(None, keys)), start=1)}
    return [numbers.get(key, "") for key in keys]


def visit_order(table: Table, places: list[int], keys: Sequence[Hashable]) -> list[int]:
    """Positions in `places`, by date or visit number where every row has one, else as written."""
    for column in table.having("visit") if any(keys) else ():
        times = {cell: _time(cell) for cell in set(column.cells)}
        if all(times[column.cells[place]] for place in places):
            return sorted(range(len(places)), key=lambda n: times[column.cells[places[n]]])
    return list(range(len(places)))


def _time(cell: str) -> list[int]:
    """Only forms that sort safely: the year first, a single number, or 初诊, 二诊, ..."""
    cell = normalise(cell)
    if match := re.fullmatch("([初首一二三四五六七八九十])诊", cell):
        return [max("初首一二三四五六七八九十".index(match[1]) - 1, 1)]
    numbers = re.findall(r"\d{1,9}", cell)
    return list(map(int, numbers)) if len(numbers) == 1 or numbers and len(numbers[0]) == 4 else []


def _holds_names(column: Column, terms: list[Names]) -> bool:
    """Names under a heading that we do not know. Prescribers' names are kept, to group by."""

    def is_name(cell: str) -> bool:
        return bool(_FULL_NAME.fullmatch(normalise(cell))) and not any(t.find(cell) for t in terms)

    is_staff = re.search(
        "[医醫师師]|大夫|作者|专家|doctor|physician|author", column.heading.lower()
    )
    return not is_staff and len(set(column.cells)) > 2 and column.share(is_name) >= 0.9
