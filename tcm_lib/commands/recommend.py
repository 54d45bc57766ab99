import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from tcm_lib.commands import _options as options
from tcm_lib.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PRACTICE_CASES = 3000
STARTER = (
    "No --model was given, so this is a demonstration: the model learned from the starter corpus, "
    "synthetic cases drawn from classical formulas. `tcm train` fits one to your own cases."
)
FORMATS = {".csv": "csv", ".xlsx": "csv", ".json": "json"}
FILES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".jsonl")


def recommend(
    words: Annotated[
        options.Texts, Argument(metavar="SYMPTOMS", help="A list or a sentence: 发热 恶寒 无汗.")
    ] = None,
    folder: Annotated[
        Path | None, Option("--model", "-m", help="A saved model. Without one, the starter corpus.")
    ] = None,
    model_class: options.OwnClass = None,
    network: options.OwnNetwork = None,
    k: Annotated[int, Option("--top", "-k", help="How many herbs.")] = 10,
    file: Annotated[Path | None, Option(help="Answer every case in this table.")] = None,
    form: Annotated[
        Literal["csv", "json"] | None, Option("--format", help="Print this, not text for people.")
    ] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="A .csv, .xlsx or .json file.")] = None,
    symptoms: options.Symptoms = None,
    text: options.Narrative = None,
    sheet: options.Sheet = None,
    aliases: options.Aliases = None,
    yes_codes: options.YesCodes = None,
    keep_columns: options.KeepColumns = None,
) -> None:
    """Rank herbs for symptoms, with reasons and safety flags. Research output, without doses."""
    from tcm_lib.core.ownership import named_output
    from tcm_lib.data.writing import print_csv, utf8_stdout, write_table
    from tcm_lib.recommenders.advice.display import NOTICE

    gc.set_threshold(1_000_000)  # a large file makes millions of small lists, and no cycles
    columns: dict[str, Any] = {
        "symptoms": symptoms,
        "text": text,
        "sheet": sheet,
        "aliases": aliases,
    }
    columns |= {"yes_codes": yes_codes, "keep_columns": keep_columns}
    words = words or []
    if len(words) == 1 and not file and Path(words[0]).suffix.lower() in FILES:
        words, file = [], Path(words[0])
    if bool(words) == bool(file):
        raise InputError("Give either symptoms, as in `tcm recommend 发热 恶寒 无汗`, or --file.")
    if words and any(columns.values()):
        raise InputError("--aliases, --sheet and the options that name columns go with --file.")
    if out:
        form = _checked_format(out, form, file, columns["aliases"])
    model, notes = _model(folder, model_class, network), [] if folder else [STARTER]
    if file:
        table, notes = _answer_file(model, file, k, columns), [*notes, NOTICE]
    else:
        # The shell splits "high fever" like 发热 恶寒, unless the user has quoted the phrases.
        table = model.recommend(words if any(" " in w for w in words) else " ".join(words), k)
        table.attrs["notes"] = notes + table.attrs["notes"]
        if form is None:
            print(table)
            return
        notes = [*table.reading(), *table.attrs["notes"]]
        table[["score", "probability"]] = table[["score", "probability"]].round(4)
    if form == "json":
        _emit(_json_rows(table, notes) if file else table.as_json(), out)
    elif out:
        with named_output(out) as draft:
            write_table(table, draft)
    else:
        print_csv(table, utf8_stdout())
    print(*notes, sep="\n", file=sys.stderr)


def _model(folder: Path | None, model_class: str | None, network: str | None) -> Any:
    from tcm_lib.study.models import RECOMMENDER, load, recommender

    if folder is None:
        from tcm_lib.core.cache import cached
        from tcm_lib.data.starter import practice_cases
        from tcm_lib.study.fits import fit

        if model_class or network:
            raise InputError("--class and --network go with --model.")
        return cached(fit, recommender(), practice_cases(PRACTICE_CASES)).model
    if not RECOMMENDER.has(model := load(folder, model_class, network=network)):
        raise InputError(f"The model in {folder} predicts efficacy. Use it with `tcm efficacy`.")
    return model


def _answer_file(model: Any, file: Path, k: int, columns: dict[str, Any]) -> "pd.DataFrame":
    """Every row of the file has a row in the answer, even one that could not be read."""
    import pandas as pd

    from tcm_lib.data.readers import prepare_cases
    from tcm_lib.data.user_files.headings import is_called
    from tcm_lib.recommenders.batch import recommend_many

    cases, report = prepare_cases(file, need="symptoms", keep=model.symptoms.names, **columns)
    answers = recommend_many(model, cases, k)
    answers.insert(0, "row", report.rows)
    empty: dict[str, Any] = dict.fromkeys(answers.columns[1:-2], ()) | {"safety": ""}
    for heading in cases.columns.difference(answers.columns, sort=False):
        if any(is_called(heading, name) for name in columns.get("keep_columns") or ()):
            answers[heading], empty[heading] = cases[heading], ""
    if report.left_out:
        unread = pd.DataFrame({"row": n, **empty, "problem": why} for n, why in report.left_out)
        answers = pd.concat([answers, unread]).sort_values("row", kind="stable")
    answered = (answers["problem"] == "").sum()
    print(f"{report.summary()} Answered {answered:,} of {len(answers):,}.", file=sys.stderr)
    return answers


def _checked_format(out: Path, form: str | None, *inputs: Path | None) -> Any:
    from tcm_lib.data.writing import check_output

    implied = FORMATS.get(out.suffix.lower())
    if not implied or out.is_dir() or form not in (None, implied):
        raise InputError("--out takes a .csv, .xlsx or .json file, and its ending sets the format.")
    check_output(out, *inputs)
    return implied


def _json_rows(table: "pd.DataFrame", notes: list[str]) -> str:
    rows = table.to_json(orient="records", force_ascii=False)
    return f'{{"notes": {json.dumps(notes, ensure_ascii=False)}, "cases": {rows}}}'


def _emit(text: str, out: Path | None) -> None:
    from tcm_lib.core.ownership import named_output
    from tcm_lib.data.writing import utf8_stdout

    if out:
        with named_output(out) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        print(text, file=utf8_stdout())
