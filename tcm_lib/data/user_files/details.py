"""A table's other columns: those that the allow-list keeps, and the standard ones beside them."""

from tcm_lib.data.user_files.allow_list import AllowList
from tcm_lib.data.user_files.framing import Case, field_columns, free_heading
from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.data.user_files.headings import OURS
from tcm_lib.data.user_files.masking import Masker
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.anonymising import MASK
from tcm_lib.text.syndromes import find_syndromes, find_treatments, read_syndromes, read_treatments

_READERS = {
    "syndrome": (read_syndromes, find_syndromes),
    "treatment": (read_treatments, find_treatments),
}
_LONGEST_LIST = 60  # characters; a longer cell argues, and only the names that it holds count


def detail_columns(
    table: Table, allowed: AllowList, kept: list[Column], cases: list[Case], given: dict[int, int]
) -> dict[str, list[str]]:
    """`given` leads from a long case's first row, which may be cancelled, to its first good one."""
    details: dict[str, list[str]] = {}
    firsts = [case.place for case in cases]
    for column in kept:
        places = [given[p] if column.cells[given[p]] else p for p in firsts] if given else firsts
        details[free_heading(allowed.heading(column), details, *OURS, "expanded")] = allowed.cells(
            column, places
        )
    for name, cells in field_columns(cases).items():
        if name not in details and (name == "visit" or not table.having(name)):
            details[name] = cells
    for name in _READERS:
        if table.having(name) and not (table.is_prepared and name in details):
            written = table.joined(name, "；")
            cells = _standard([written[place] for place in firsts], name, allowed.masker)
            if details.get(name, cells) != cells:  # the user's own heading is ours
                details[free_heading(name, details)] = details[name]
            if any(cells) or name in details:
                details[name] = cells
    return details


def _standard(cells: list[str], kind: str, masker: Masker) -> list[str]:
    read, find = _READERS[kind]

    def is_term(name: str) -> bool:
        return MASK not in name and bool(find(name) or masker.item(name) == name)

    def names(cell: str) -> list[str]:
        if len(cell) > _LONGEST_LIST:
            return list(dict.fromkeys(found.name for found in find(cell)))
        return [name for name in read(masker.term(cell)) if is_term(name)]

    standard = {cell: LIST_SEPARATOR.join(names(cell)) for cell in set(cells)}
    return [standard[cell] for cell in cells]
