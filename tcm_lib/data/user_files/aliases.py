"""The user's own alias table, which wins over the shipped dictionaries."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tcm_lib.core.errors import InputError
from tcm_lib.data.dictionaries import herb_names, symptom_names
from tcm_lib.data.user_files.headings import plain
from tcm_lib.data.user_files.sheets import (
    Sheet,
    check_file,
    delimited_sheet,
    read_text,
    separator_of,
)
from tcm_lib.data.user_files.workbooks import is_workbook, workbook_sheets
from tcm_lib.text.names import Names

Aliases = str | Path | Mapping[str, str] | None
Alias = tuple[str, str, str]  # written, standard, kind
_HEADINGS = (
    ("written", "alias", "from", "原名", "别名", "原名称", "原写法", "写法", "原文"),
    ("standard", "name", "to", "标准名", "标准名称", "规范名", "规范名称", "正名"),
    ("kind", "种类"),
)
_KINDS = {"herb": "herb", "中药": "herb", "symptom": "symptom", "症状": "symptom"}


def dictionaries(aliases: Aliases, kept_symptoms: Iterable[str] = ()) -> dict[str, Names]:
    """The herb and symptom dictionaries. An alias goes to whichever knows one of its names."""
    shipped = {"herb": herb_names(), "symptom": symptom_names()}
    if kept := {name: name for name in kept_symptoms}:
        shipped["symptom"] = shipped["symptom"].with_aliases(kept)
    if not aliases:
        return shipped
    if isinstance(aliases, Mapping):
        rows = [(str(written), str(standard), "") for written, standard in aliases.items()]
    else:
        rows = _read(Path(aliases).expanduser())
    chosen: dict[str, dict[str, str]] = {kind: {} for kind in shipped}
    for written, standard, given in rows:
        known = [kind for kind, names in shipped.items() if written in names or standard in names]
        for kind in [_KINDS[given]] if given in _KINDS else known or shipped:
            if (first := chosen[kind].setdefault(written, standard)) != standard:
                raise InputError(
                    f"The aliases give '{written}' as both '{first}' and '{standard}'."
                )
    return {kind: names.with_aliases(chosen[kind]) for kind, names in shipped.items()}


def _read(path: Path) -> list[Alias]:
    check_file(path)
    if is_workbook(path):
        sheets = workbook_sheets(path, None)
    else:
        text = read_text(path)
        sheets = [delimited_sheet(path.name, text, separator_of(text, _count_headings))]
    for sheet in sheets:
        for index, row in enumerate(sheet.rows[:10]):
            if None not in (places := _places(row))[:2]:
                return _pairs(sheet.rows[index + 1 :], places)
    sheets = [sheet for sheet in sheets if sheet.rows]
    if len(sheets) != 1 or _filled_width(sheets[0]) != 2:
        raise InputError(
            f"The alias table '{path.name}' needs the columns written (原名) and standard (标准名)."
        )
    return _pairs([list(filter(None, row)) for row in sheets[0].rows], [0, 1, None])


def _filled_width(sheet: Sheet) -> int:
    return max(sum(map(bool, row)) for row in sheet.rows)


def _places(row: list[str]) -> list[int | None]:
    headings = [plain(cell) for cell in row]
    return [next((p for p, h in enumerate(headings) if h in names), None) for names in _HEADINGS]


def _count_headings(row: list[str]) -> int:
    return sum(place is not None for place in _places(row))


def _pairs(rows: list[list[str]], places: list[int | None]) -> list[Alias]:
    """Rows whose standard name is still empty are not aliases yet."""
    picked = ([row[p] if p is not None and p < len(row) else "" for p in places] for row in rows)
    return [(written, standard, kind) for written, standard, kind in picked if written and standard]
