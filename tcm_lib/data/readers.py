"""Users' own files as clean cases or formulas. docs/input-formats.md lists what is understood."""

import gc
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.data.reading.aliases import Aliases, dictionaries
from tcm_lib.data.reading.assembling import from_book, from_table
from tcm_lib.data.reading.choosing import Chooser, Headings, named_columns
from tcm_lib.data.reading.formulas import formulas_from_table
from tcm_lib.data.reading.loading import load
from tcm_lib.data.reading.report import Report


def prepare_cases(
    path: str | Path,
    *,
    symptoms: Headings = None,
    herbs: Headings = None,
    formula: Headings = None,
    text: Headings = None,
    patient: Headings = None,
    case: Headings = None,
    sheet: str | None = None,
    aliases: Aliases = None,
    need: Literal["herbs", "symptoms"] = "herbs",
    keep: Iterable[str] = (),
) -> tuple[pd.DataFrame, Report]:
    """The cases in a table, book or scan, and a report of all that cleaning did.

    `symptoms` to `case` name columns whose headings are not recognised. `aliases` is a file or a
    mapping from written to standard names. Rows without what is `need`ed are left out.
    Symptoms in `keep`, such as a model's own, stay as written.
    """
    if need not in ("herbs", "symptoms"):
        raise unknown("need", need, ("herbs", "symptoms"))
    path = _as_path(path)
    report = Report(path.name, dictionaries(aliases, keep))
    named = named_columns(
        symptoms=symptoms, herbs=herbs, formula=formula, text=text, patient=patient, case=case
    )
    herb_names, symptom_names = report.dictionaries.values()
    with _collector_paused():
        content = load(path, sheet, Chooser(named, need, herb_names, symptom_names))
        if isinstance(content, str):
            return from_book(content, report), report
        return from_table(content, report, need), report


def read_cases(path: str | Path, **options: Any) -> pd.DataFrame:
    """A row per case: symptoms and herbs (lists), formula, and what else the file gives.

    The options are those of `prepare_cases`, which also returns the full report.
    """
    cases, report = prepare_cases(path, **options)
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
) -> pd.DataFrame:
    """A row per formula: name, herbs (list), labels (list, empty if none), and other columns."""
    path = _as_path(path)
    report = Report(path.name, dictionaries(aliases))
    named = named_columns(formula=name, herbs=herbs, labels=labels)
    herb_names, symptom_names = report.dictionaries.values()
    table = load(path, sheet, Chooser(named, "herbs", herb_names, symptom_names, of_formulas=True))
    if isinstance(table, str):
        raise InputError(f"'{path.name}' is a scan. Make a table of it with `tcm prepare` first.")
    with _collector_paused():
        formulas = formulas_from_table(table, report)
    _warn(report)
    return formulas


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of small lists and no cycles, so searching them only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _as_path(path: str | Path) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def _warn(report: Report) -> None:
    if report.needs_attention:
        logging.getLogger(__name__).warning("%s `tcm prepare` lists them.", report.summary())
