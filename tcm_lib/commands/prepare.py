import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tcm_lib.commands import _options as options


def prepare(
    files: Annotated[list[Path], Argument(help="Tables, books of records (.txt) or scans.")],
    out: Annotated[Path | None, Option("--out", "-o", help="Write to this .csv or .xlsx.")] = None,
    report: Annotated[Path | None, Option(help="Write the full report to this .xlsx.")] = None,
    aliases: options.Aliases = None,
    symptoms: options.Symptoms = None,
    herbs: options.Herbs = None,
    formula: options.Formula = None,
    text: options.Narrative = None,
    patient: options.Patient = None,
    case: options.Case = None,
    sheet: options.Sheet = None,
    yes_codes: options.YesCodes = None,
    keep_columns: options.KeepColumns = None,
) -> None:
    """Clean files of cases or formulas. Prints CSV, and a report on standard error."""
    from tcm_lib.core.errors import InputError
    from tcm_lib.core.ownership import named_output
    from tcm_lib.data.readers import prepare_cases
    from tcm_lib.data.writing import (
        check_destination,
        print_csv,
        utf8_stdout,
        write_table,
        write_workbook,
    )

    for destination in filter(None, (out, report)):
        check_destination(destination, *files, aliases)
    if report and (report.suffix.lower() != ".xlsx" or (out and out.resolve() == report.resolve())):
        raise InputError("The report has several sheets, and needs an .xlsx file of its own.")
    cases, findings = prepare_cases(
        files,
        symptoms=symptoms,
        herbs=herbs,
        formula=formula,
        text=text,
        patient=patient,
        case=case,
        sheet=sheet,
        aliases=aliases,
        yes_codes=yes_codes,
        keep_columns=keep_columns,
    )
    if out:
        with named_output(out) as draft:
            write_table(cases, draft)
    else:
        print_csv(cases, utf8_stdout())
    if report:
        with named_output(report) as draft:
            write_workbook(findings.tables(), draft)
    print(findings, file=sys.stderr)
