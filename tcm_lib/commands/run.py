from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def run(
    params: Annotated[str, Argument(help="quick, study, or a params file.")] = "quick",
    only: Annotated[
        list[str] | None, Option(help="Notebooks to run, as in 02,04; or sweep.")
    ] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one value.")
    ] = None,
    publish: Annotated[Path | None, Option(help="Copy the figures and report here too.")] = None,
) -> None:
    """Execute the notebooks, and write figures, tables and a report to runs/<name>."""
    from tcm_lib.study.params import parse_changes
    from tcm_lib.study.runner import run_study

    folder = run_study(params, parse_changes(changes or []), only or [], publish)
    print(f"Report: {folder / 'report.html'}")
