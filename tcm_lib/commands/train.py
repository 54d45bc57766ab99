from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tcm_lib.commands import _options as options


def train(
    file: Annotated[Path, Argument(help="Cases with symptoms, or formulas with labels.")],
    out: Annotated[Path, Option("--out", "-o", help="The model's folder.")] = Path("model"),
    model: Annotated[str, Option("--model", "-m", help="A recommender or classifier.")] = "blend",
    task: Annotated[
        Literal["herbs", "efficacy"] | None,
        Option(help="What to predict. By default herbs, if the file has symptoms."),
    ] = None,
    settings: Annotated[
        options.Texts, Option("--set", help="A setting, as in narrative=true.")
    ] = None,
    aliases: options.Aliases = None,
    symptoms: options.Symptoms = None,
    herbs: options.Herbs = None,
    labels: Annotated[options.Texts, Option(help="The column of efficacy labels.")] = None,
    formula: options.Formula = None,
    text: options.Narrative = None,
    patient: options.Patient = None,
    case: options.Case = None,
    sheet: options.Sheet = None,
    yes_codes: options.YesCodes = None,
    keep_columns: options.KeepColumns = None,
) -> None:
    """Fit a model to your file, score it on held-out rows beside popularity, and save it."""
    from tcm_lib.study.console.training import train_file
    from tcm_lib.study.params import parse_changes

    columns = {"symptoms": symptoms, "herbs": herbs, "labels": labels, "formula": formula}
    columns |= {"text": text, "patient": patient, "case": case, "sheet": sheet}
    columns |= {"yes_codes": yes_codes, "keep_columns": keep_columns}
    changes = parse_changes(settings or [])
    for line in train_file(file, out, model, task, changes, aliases=aliases, **columns):
        print(line, flush=True)
