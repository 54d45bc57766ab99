import gc
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tcm_lib.commands import _options as options


def recommend(
    words: Annotated[
        options.Texts, Argument(metavar="SYMPTOMS", help="A list or a sentence: 发热 恶寒 无汗.")
    ] = None,
    model: Annotated[
        Path | None, Option("--model", "-m", help="A saved model. Without one, the starter corpus.")
    ] = None,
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
    from tcm_lib.study.console.recommending import answer

    gc.set_threshold(1_000_000)  # a large file makes millions of small lists, and no cycles
    columns = {"symptoms": symptoms, "text": text, "sheet": sheet, "aliases": aliases}
    columns |= {"yes_codes": yes_codes, "keep_columns": keep_columns}
    answer(words or [], file, model, k, form, out, **columns)
