"""tcm prepare"""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Columns = list[str] | None


def prepare(
    file: Annotated[Path, Argument(help="A table, a book of records (.txt) or a scan.")],
    out: Annotated[Path | None, Option("--out", "-o", help="Write to this .csv or .xlsx.")] = None,
    report: Annotated[Path | None, Option(help="Write the full report to this .xlsx.")] = None,
    aliases: Annotated[
        Path | None, Option(help="Your table of written and standard names.")
    ] = None,
    symptoms: Annotated[Columns, Option(help="The column of symptoms. May be repeated.")] = None,
    herbs: Annotated[Columns, Option(help="The column of herbs. May be repeated.")] = None,
    formula: Annotated[str | None, Option(help="The column of formula names.")] = None,
    text: Annotated[str | None, Option(help="The column of narratives.")] = None,
    patient: Annotated[str | None, Option(help="The column that tells patients apart.")] = None,
    case: Annotated[str | None, Option(help="The case number, with one herb a row.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Clean a file of cases or formulas. Prints CSV, and a report on standard error."""
    from tcm_lib.core.errors import InputError
    from tcm_lib.data.readers import prepare_cases
    from tcm_lib.data.writing import check_destination, print_csv, write_table, write_workbook

    for destination in filter(None, (out, report)):
        check_destination(destination, file, aliases)
    if report and (report.suffix.lower() != ".xlsx" or (out and out.resolve() == report.resolve())):
        raise InputError("The report has several sheets, and needs an .xlsx file of its own.")
    cases, findings = prepare_cases(
        file,
        symptoms=symptoms,
        herbs=herbs,
        formula=formula,
        text=text,
        patient=patient,
        case=case,
        sheet=sheet,
        aliases=aliases,
    )
    if out:
        write_table(cases, out)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would not be UTF-8
            sys.stdout.reconfigure(encoding="utf-8")
        print_csv(cases, sys.stdout)
    if report:
        write_workbook(findings.tables(), report)
    print(findings, file=sys.stderr)
