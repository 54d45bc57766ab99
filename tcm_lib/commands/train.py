"""tcm train"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Texts = list[str] | None


def train(
    file: Annotated[Path, Argument(help="Cases with symptoms, or formulas with labels.")],
    out: Annotated[Path, Option("--out", "-o", help="The model's folder.")] = Path("model"),
    model: Annotated[str, Option("--model", "-m", help="A recommender or classifier.")] = "blend",
    task: Annotated[
        Literal["herbs", "efficacy"] | None,
        Option(help="What to predict. By default herbs, if the file has symptoms."),
    ] = None,
    settings: Annotated[Texts, Option("--set", help="A setting, as in narrative=true.")] = None,
    aliases: Annotated[Path | None, Option(help="Your written and standard names.")] = None,
    symptoms: Annotated[Texts, Option(help="The column of symptoms. May be repeated.")] = None,
    herbs: Annotated[Texts, Option(help="The column of herbs. May be repeated.")] = None,
    labels: Annotated[Texts, Option(help="The column of efficacy labels.")] = None,
    formula: Annotated[str | None, Option(help="The column of formula names.")] = None,
    text: Annotated[str | None, Option(help="The column of narratives.")] = None,
    patient: Annotated[str | None, Option(help="The column that tells patients apart.")] = None,
    case: Annotated[str | None, Option(help="The case number, with one herb a row.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
) -> None:
    """Fit a model to your file, score it on held-out rows beside popularity, and save it."""
    from tcm_lib.study.params import parse_changes
    from tcm_lib.study.training_file import train_file

    columns = {"symptoms": symptoms, "herbs": herbs, "labels": labels, "formula": formula}
    columns |= {"text": text, "patient": patient, "case": case, "sheet": sheet}
    changes = parse_changes(settings or [])
    for line in train_file(file, out, model, task, changes, aliases=aliases, **columns):
        print(line, flush=True)
