"""Which rows of a pharmacy's export were really given, and how much of each."""

import re
from collections import defaultdict
from functools import lru_cache

from tcm_lib.core.tables import read_table
from tcm_lib.data.user_files.headed_table import Column, Table, carried_down, plain_number
from tcm_lib.data.user_files.headings import HERB_ROLES, PATIENT_ROLES, SYMPTOM_ROLES
from tcm_lib.text.names import normalise

CANCELLED, REFUNDED = "cancelled", "refunded"
_YES = re.compile(r"1|t|true|y|yes|[是√✓✔]|已.*")
_NO = re.compile(r"0|f|false|n|no|否|无效")
_AMOUNT = re.compile(r"([-−]?) ?(\d{1,9}(?:\.\d+)?) ?([a-zA-Z\u4e00-\u9fff]{0,2})")
_MOST_GRAMS = 30  # the median herb of one day's decoction weighs less


def not_given(table: Table, is_long: bool) -> dict[int, str]:
    """Why a row, by its place, was not given. A partial refund is taken off its row's dose."""
    reasons = {} if table.is_prepared else _stated(table, is_long)
    counted = ("doses", "quantity", "courses") if is_long else ("quantity", "courses")
    amounts = [column for role in counted for column in table.having(role)]
    refunds = {
        place: column
        for column in reversed(amounts)
        if (negative := {cell for cell in set(column.cells) if (_amount(cell) or 0) < 0})
        for place, cell in enumerate(column.cells)
        if cell in negative
    }
    if refunds or REFUNDED in reasons.values():
        _net(table, reasons, refunds, amounts)
    if not table.having("doses", "marked doses"):
        _quantity_as_dose(table, is_long)
    return reasons


def meaning_of(cell: str, role: str) -> str:
    """What a cell in a column of this role says of its row. Empty if the row was given."""
    cell = normalise(cell).lower()
    if role in ("cancelled", "valid"):
        is_void = _NO.fullmatch(cell) if role == "valid" else _YES.fullmatch(cell)
        return CANCELLED if is_void or meaning_of(cell, "status") else ""
    for row in read_table("order_words.csv"):
        words = row["words"].split() if row["column"] == role else []
        # Under a heading that says nothing, such as 备注, the word must be the whole cell.
        if cell in words or (role != "any" and any(word in cell for word in words)):
            return "" if row["meaning"] == "given" else row["meaning"]
    return ""


def _stated(table: Table, is_long: bool) -> dict[int, str]:
    roles = {role: role for role in ("status", "cancelled", "valid", "route")}
    roles[""] = "any"
    if is_long:
        roles |= {"drug class": "drug class", "labels": "drug class"}
    reasons: dict[int, str] = {}
    for column in table.having(*roles):
        distinct = {cell for cell in set(column.cells) if column.role or len(cell) < 4}
        meanings = {cell: meaning_of(cell, roles[column.role]) for cell in distinct}
        if any(meanings.values()):
            cells = _with_continuations(table, column) if is_long else column.cells
            reasons = {
                p: why for p, cell in enumerate(cells) if (why := meanings.get(cell))
            } | reasons
        if column.role == "status" and len(meanings) > 1 and column.share(str.isdigit) == 1:
            table.remarks.append(
                f"the column '{column.heading}' holds codes, so no row was taken as cancelled; "
                "write 作废 in place of a code that means so"
            )
    return reasons


def _with_continuations(table: Table, column: Column) -> list[str]:
    """A cell that is filled only in the first row of each prescription speaks for all its rows."""
    cells = list(column.cells)
    marks = table.having("chosen case", "case", *PATIENT_ROLES, *SYMPTOM_ROLES)
    rows = zip(*(other.cells for other in marks), strict=True)
    continuing = [place for place, row in enumerate(rows) if place and not any(row)]
    if not any(cells[place] for place in continuing):
        for place in continuing:
            cells[place] = cells[place - 1]
    return cells


def _net(
    table: Table, reasons: dict[int, str], refunds: dict[int, Column], amounts: list[Column]
) -> None:
    """Take each refund off the row that it undoes: its prescription's, or else its patient's."""
    herbs = list(zip(*(column.cells for column in table.having(*HERB_ROLES)), strict=True))
    columns = (table.having("chosen case") or table.having("case"), table.having(*PATIENT_ROLES))
    owners = [carried_down([c.values() for c in own]) for own in columns if own]
    owners = owners or [[()] * len(table.rows)]
    undoing = sorted({*refunds, *(place for place in reasons if reasons[place] == REFUNDED)})
    wanted = {herbs[place] for place in undoing} if herbs else set()
    orders = defaultdict(list)
    for place, herb in enumerate(herbs):
        if herb in wanted and place not in refunds:
            for rank, owner in enumerate(owners):
                orders[rank, owner[place], herb].append(place)
    for column in amounts:
        column.cells = list(column.cells)
    for place in undoing:
        is_negative, was_void = place in refunds, reasons.get(place) == CANCELLED
        reasons[place] = REFUNDED
        # A row that is only marked as refunded may be an order itself, with nothing to undo.
        for rank, owner in enumerate(owners if is_negative else owners[:1]) if herbs else ():
            rows = [row for row in orders[rank, owner[place], herbs[place]] if row != place]
            earlier = [row for row in rows if row < place]
            if rows := earlier[-1:] or (rows[:1] if is_negative and not rank else []):
                measure = refunds.get(place) or next(iter(amounts), None)
                if rows[0] not in reasons and not was_void and _used_up(measure, rows[0], place):
                    reasons[rows[0]] = REFUNDED
                break


def _used_up(column: Column | None, order: int, refund: int) -> bool:
    if column is None:
        return True
    assert isinstance(column.cells, list)
    written = _AMOUNT.fullmatch(plain_number(column.cells[order]))
    left = (_amount(column.cells[order]) or 0) - abs(_amount(column.cells[refund]) or 0)
    if written and left > 0:
        column.cells[order] = f"{left:g}{written[3]}"
    return left <= 0


def _quantity_as_dose(table: Table, is_long: bool) -> None:
    """数量 is one day's dose, or else the total of all the days, which is too large for one."""
    quantities, courses = table.having("quantity"), table.having("courses")
    if len(quantities) != len(table.having(*HERB_ROLES)) or not (is_long or len(quantities) > 1):
        return
    for column in quantities:
        column.role = "doses"
        pairs = zip(column.cells, courses[0].cells, strict=True) if courses else ()
        known = sorted((a, n) for c, d in pairs if (a := _amount(c)) and (n := _amount(d) or 0) > 1)
        is_large = known and known[len(known) // 2][0] > _MOST_GRAMS
        if is_large and sum(10 * total % days == 0 for total, days in known) >= 0.9 * len(known):
            counts = (cell for (cell,) in carried_down([courses[0].values()]))
            column.cells = [_divided(*pair) for pair in zip(column.cells, counts, strict=True)]
            table.remarks.append(
                f"'{column.heading}' was read as a total, and divided by '{courses[0].heading}'"
            )


def _divided(total: str, courses: str) -> str:
    if not (written := _AMOUNT.fullmatch(plain_number(total))):
        return total
    return f"{(_amount(total) or 0) / abs(_amount(courses) or 1):g}{written[3]}"


@lru_cache(maxsize=4096)
def _amount(cell: str) -> float | None:
    if not (written := _AMOUNT.fullmatch(plain_number(cell))):
        return None
    return float(written[2]) * (-1 if written[1] else 1)
