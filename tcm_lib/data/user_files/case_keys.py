"""Which rows of a long table, with one herb or one symptom a row, make up one case."""

import re
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from operator import add

from tcm_lib.core.errors import InputError
from tcm_lib.data.user_files.chronology import Chronology
from tcm_lib.data.user_files.headed_table import Column, Table, carried_down
from tcm_lib.data.user_files.headings import HERB_ROLES, PATIENT_ROLES, SYMPTOM_ROLES, option

_LIST = re.compile("[、,，;；]")


def case_keys(table: Table, chronology: Chronology, single_herbs: float) -> Sequence[Hashable]:
    """A key a row, or none if each row is a case. `single_herbs` is the share with one herb."""
    chosen = table.having("chosen case")
    if chosen and not any(column.rounded() for column in chosen):
        return carried_down([column.values() for column in chosen])
    herbs, symptoms = table.having(*HERB_ROLES), table.having(*SYMPTOM_ROLES)
    has_single_symptoms = len(symptoms) == 1 and symptoms[0].share(_is_one_name) >= 0.95
    if not (chosen or single_herbs > 0.5 or has_single_symptoms):
        return []
    people = table.having(*PATIENT_ROLES)
    traits = [column.values() for column in people + table.having("sex", "age")]
    context = traits + chronology.days()
    numbers = [c for c in chosen or table.having("case") if _repeats(c.values())]
    numbers += [c for c in table.having("serial") if _runs_on(c.values()) > 0.3]
    counters = [c for c in numbers if single_herbs > 0.8 and _counts_rows(c, context, symptoms)]
    exact = [c for c in numbers if not c.rounded() and not any(c is other for other in counters)]
    written = [column.values() for column in numbers if not any(column is c for c in counters)]
    if single_herbs <= 0.5 and not chosen:
        lists = [column.values() for column in herbs]
        return carried_down(written + context + lists) if exact else []
    if exact:
        return carried_down(written + context)
    if single_herbs <= 0.8 and not numbers:
        return []
    if not any(not column.rounded() for column in people):
        _refuse_rounded(numbers + people)
    if counters:
        return list(accumulate(cell == "1" for cell in counters[0].cells))
    formulas = [column.values() for column in table.having("formula")]
    if people or table.having("visit") or formulas:
        keys = carried_down(written + context + formulas)
        if not (table.having("visit") and people):
            return _runs(keys, symptoms)
        if symptoms and symptoms[0].share(_LIST.search) > 0.5:  # two visits in one day
            keys = list(map(add, keys, carried_down([symptoms[0].values()])))
        return list(zip(keys, chronology.sittings(keys), strict=True))
    is_continued = _runs_on(symptoms[0].values()) > 0.4 if symptoms else not table.having("case")
    if is_continued and table.having("case", "serial") and symptoms and not table.having(""):
        table.remarks.append("no number marks a case, so a case ends where the symptoms change")
        return _runs(carried_down([column.values() for column in symptoms]), [])
    if len(table.rows) >= (4 if symptoms else 6) and is_continued:
        raise InputError(
            "The table seems to have one herb a row, but no case number. Its columns: "
            f"{table.listing()}. Name the one that marks a case with {option('case')}."
        )
    return []


def _refuse_rounded(columns: list[Column]) -> None:
    for column in columns:
        if column.rounded():
            raise InputError(
                f"Excel has rounded the numbers under '{column.heading}', so they no longer tell "
                "the cases apart. Export them again as text, or name another column that marks a "
                f"case with {option('case')}."
            )


def _counts_rows(column: Column, context: list[list[str]], symptoms: list[Column]) -> bool:
    """Whether a number only counts the herbs of each prescription: 1, 2, 3, 1, 2."""
    values = column.values()
    steps = pairwise(values)
    if not all(b == "1" or (a.isdecimal() and b == str(int(a[:9]) + 1)) for a, b in steps):
        return False
    others = context + [other.values() for other in symptoms]
    if not others or _runs_on(values) > 0.3:
        return False
    keys = carried_down(others)
    within = [keys[row] == keys[row - 1] for row in range(1, len(keys)) if values[row] != "1"]
    return sum(within) > 0.8 * len(within)


def _is_one_name(cell: str) -> bool:
    return len(cell) < 7 and cell.isalnum()


def _repeats(values: list[str]) -> bool:
    return any(values) and len(set(values) - {""}) < len(values)


def _runs_on(values: list[str]) -> float:
    """The share of cells that repeat the one above, or are left empty under it."""
    return any(values) * sum(cell in (above, "") for above, cell in pairwise(values)) / len(values)


def _runs(keys: list[tuple[str, ...]], symptoms: list[Column]) -> list[int]:
    """With no number, a case ends where its patient, date, formula or symptom list changes."""
    if symptoms and symptoms[0].share(_is_one_name) < 0.95:
        lists = carried_down([symptoms[0].values()])
        keys = list(map(add, keys, lists))
    return list(accumulate((key != above for above, key in pairwise(keys)), initial=0))
