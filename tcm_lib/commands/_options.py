"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Texts = list[str] | None

Aliases = Annotated[Path | None, Option(help="Your table of written and standard names.")]
Symptoms = Annotated[Texts, Option(help="The column of symptoms. May be repeated.")]
Herbs = Annotated[Texts, Option(help="The column of herbs. May be repeated.")]
Formula = Annotated[str | None, Option(help="The column of formula names.")]
Narrative = Annotated[str | None, Option(help="The column of narratives.")]
Patient = Annotated[str | None, Option(help="The column that tells patients apart.")]
Case = Annotated[str | None, Option(help="The case number, with one herb a row.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]
YesCodes = Annotated[Texts, Option(help="The codes that mean yes in a matrix, as in 1 or 2,3,4.")]
KeepColumns = Annotated[Texts, Option(help="A column to keep in the output. May be repeated.")]

OwnClass = Annotated[str | None, Option("--class", help="Your model's class, as module:Class.")]
OwnNetwork = Annotated[str | None, Option(help="Your model's network, as module:function.")]
