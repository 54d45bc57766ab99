"""Users' own files as clean cases or formulas. docs/input-formats.md lists what is understood."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tcm_lib.core.collector import collector_paused
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.data.user_files.accounts import Account, Report
from tcm_lib.data.user_files.aliases import Aliases, dictionaries
from tcm_lib.data.user_files.choosing import Chooser, Headings, as_list, named_columns
from tcm_lib.data.user_files.formula_rows import add_name_and_labels, as_formulas
from tcm_lib.data.user_files.framing import Part, frame
from tcm_lib.data.user_files.headed_table import Table
from tcm_lib.data.user_files.headings import option
from tcm_lib.data.user_files.loading import load
from tcm_lib.data.user_files.masking import Masker
from tcm_lib.data.user_files.standardising import Standardiser
from tcm_lib.data.user_files.table_cases import TableReader

Paths = str | Path | Iterable[str | Path]
Codes = str | int | Iterable[str | int] | None


def prepare_cases(
    path: Paths,
    *more: str | Path,
    symptoms: Headings = None,
    herbs: Headings = None,
    formula: Headings = None,
    text: Headings = None,
    patient: Headings = None,
    case: Headings = None,
    sheet: str | None = None,
    aliases: Aliases = None,
    yes_codes: Codes = None,
    keep_columns: Headings = None,
    need: Literal["herbs", "symptoms"] = "herbs",
    keep: Iterable[str] = (),
) -> tuple[pd.DataFrame, Report]:
    """The cases in one or more tables, books or scans, and a report of all that cleaning did.

    `symptoms` to `case` name columns whose headings are not recognised. `aliases` is a file or a
    mapping from written to standard names. `yes_codes` are the numbers that mean yes in a coded
    matrix. `keep_columns` are kept even if they may identify people. Rows without what is `need`ed
    are left out. Symptoms in `keep`, such as a model's own, stay as written.
    """
    if need not in ("herbs", "symptoms"):
        raise unknown("need", need, ("herbs", "symptoms"))
    paths = _sources(path, more)
    report = Report(dictionaries(aliases, keep))
    named = named_columns(
        symptoms=symptoms, herbs=herbs, formula=formula, text=text, patient=patient, case=case
    )
    chooser = _chooser(named, need, report, yes_codes, keep_columns)
    chooser.of_several_files = len(paths) > 1
    with collector_paused():
        parts = [_read(load(p, sheet, chooser), name, chooser, report) for name, p in paths.items()]
        if chooser.of_several_files and (missing := chooser.missing_column()):
            raise InputError(f"None of the files has a column {missing}.")
        return frame(parts, report), report


def read_cases(path: Paths, *more: str | Path, **options: Any) -> pd.DataFrame:
    """A row per case: symptoms and herbs (lists), formula, and what else the files give.

    The options are those of `prepare_cases`, which also returns the full report.
    """
    cases, report = prepare_cases(path, *more, **options)
    _warn(report)
    return cases


def read_formulas(
    path: str | Path,
    *,
    name: Headings = None,
    herbs: Headings = None,
    labels: Headings = None,
    sheet: str | None = None,
    aliases: Aliases = None,
    yes_codes: Codes = None,
    keep_columns: Headings = None,
) -> pd.DataFrame:
    """A row per formula: name, herbs (list), labels (list, empty if none), and other columns."""
    path = _as_path(path)
    report = Report(dictionaries(aliases))
    named = named_columns(formula=name, herbs=herbs, labels=labels)
    chooser = _chooser(named, "herbs", report, yes_codes, keep_columns)
    chooser.of_formulas = True
    if isinstance(table := load(path, sheet, chooser), str):
        raise InputError(f"'{path.name}' is a scan. Make a table of it with `tcm prepare` first.")
    add_name_and_labels(table)
    with collector_paused():
        formulas = as_formulas(frame([_read(table, path.name, chooser, report)], report))
    _warn(report)
    return formulas


def _read(content: Table | str, source: str, chooser: Chooser, report: Report) -> Part:
    report.files.append(account := Account(source))
    if isinstance(content, str):
        from tcm_lib.data.user_files.record_cases import from_book  # tables start faster without it

        part = from_book(content, Standardiser(report, Masker([chooser.symptoms, chooser.herbs])))
    else:
        part = TableReader(content, report, chooser.need, chooser.keep_columns).read()
    if not part.cases:
        first = min(account.left_out, default=None)
        why = f"; {'line' if account.is_book else 'row'} {first[0]}: {first[1]}" if first else ""
        raise InputError(f"Found no usable case in '{source}'{why}.")
    account.rows = [case.row for case in part.cases]
    return part


def _chooser(
    named: dict[str, list[str]], need: str, report: Report, yes: Codes, keep_columns: Headings
) -> Chooser:
    written = " ".join(map(str, [yes] if isinstance(yes, str | int) else yes or ()))
    codes = re.findall(r"[^\s,，、]+", written)
    if not all(map(str.isdecimal, codes)):
        raise InputError(f"{option('yes_codes')} takes whole numbers, as in 1 or 2,3,4.")
    herbs, symptoms = report.dictionaries.values()
    codes = [str(int(code)) for code in codes]
    return Chooser(named, need, herbs, symptoms, codes, as_list(keep_columns))


def _sources(first: Paths, more: Iterable[str | Path]) -> dict[str, Path]:
    """Each file by its name, or by its path as given where two have one name."""
    given = first if isinstance(first, list | tuple | Iterator) else [first]
    paths = [_as_path(path) for path in (*given, *more)]
    if not paths:
        raise InputError("Give at least one file.")
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise InputError(f"'{path.name}' is given twice, which would count its cases twice.")
    names = Counter(path.name for path in paths)
    return {path.name if names[path.name] == 1 else str(path): path for path in paths}


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def _warn(report: Report) -> None:
    if report.needs_attention:
        logging.getLogger(__name__).warning("%s `tcm prepare` lists them.", report.summary())
