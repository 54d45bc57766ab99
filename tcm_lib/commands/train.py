from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from tcm_lib.commands import _options as options
from tcm_lib.core.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd


def train(
    file: Annotated[Path, Argument(help="Cases with symptoms, or formulas with labels.")],
    out: Annotated[Path, Option("--out", "-o", help="The model's folder.")] = Path("model"),
    model: Annotated[str, Option("--model", "-m", help="A name, or your module:Class.")] = "blend",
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
    from tcm_lib.core.files import cache_folder, check_folder
    from tcm_lib.core.model_folders import check_target, write_model
    from tcm_lib.study import training
    from tcm_lib.study.models import CLASSIFIER, RECOMMENDER
    from tcm_lib.study.params import parse_changes

    columns = {"symptoms": symptoms, "herbs": herbs, "labels": labels, "formula": formula}
    columns |= {"text": text, "patient": patient, "case": case, "sheet": sheet}
    columns |= {"yes_codes": yes_codes, "keep_columns": keep_columns}
    changes = parse_changes(settings or [])
    recommends, classifies = RECOMMENDER.has(model), CLASSIFIER.has(model)
    if not (recommends or classifies):
        if ":" in model:
            RECOMMENDER.create(model)  # which says what the class lacks
        raise unknown("model", model, [*RECOMMENDER.table, *CLASSIFIER.table])
    check_target(out)
    check_folder(cache_folder() / "results")
    if task is None and (not classifies or labels or not recommends):
        task = "efficacy" if classifies else "herbs"
    table, task = _read(file, task, columns | {"aliases": aliases})
    unfitted = (RECOMMENDER if task == "herbs" else CLASSIFIER).create(model, **changes)
    kind = "cases, from symptoms to herbs" if task == "herbs" else "formulas, from herbs to labels"
    print(f"Training {model} on {len(table):,} {kind}.", flush=True)
    trained = training.train(table, unfitted)
    try:
        write_model(saved := trained.model.saved_form(), out, checked=True)
    finally:
        print(trained)  # the scores are worth having even if a user's class cannot be saved
    code = f" --class {model}" * ("class" in saved.needs)
    code += f" --network {changes.get('network')}" * ("network" in saved.needs)
    command = "recommend" if task == "herbs" else "efficacy"
    print(f'Saved. Use it with: tcm {command} --model "{out}"{code} ...')
    print(training.CASE_LEVEL + training.OWN_CLASS * ("class" in saved.needs))


def _read(path: Path, task: str | None, columns: dict[str, Any]) -> tuple["pd.DataFrame", Any]:
    """Without a task, a file with symptoms trains a recommender."""
    from tcm_lib.data.readers import read_cases, read_formulas

    if task != "efficacy":
        cases = read_cases(path, **{key: columns[key] for key in columns.keys() - {"labels"}})
        if "symptoms" in cases:
            return cases, "herbs"
        if task:
            raise InputError(f"'{path.name}' has no symptoms. Name their column with --symptoms.")
    of_cases = {"symptoms", "formula", "text", "patient", "case"}
    options = {key: columns[key] for key in columns.keys() - of_cases}
    formulas = read_formulas(path, name=columns["formula"], **options)
    if not any(formulas["labels"]):
        wanted = "labels (--labels)" if task else "symptoms (--symptoms) or labels (--labels)"
        raise InputError(f"'{path.name}' has only herbs. Name its column of {wanted}.")
    return formulas, "efficacy"
