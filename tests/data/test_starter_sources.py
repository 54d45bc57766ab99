"""How far the model-labelled formulas agree with public sources."""

import json
import re
from collections.abc import Iterable

import pandas as pd
import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import formula_herbs, herb_names, herb_record
from tcm_lib.data.sources import fetch
from tcm_lib.text.composition import parse_composition
from tcm_lib.text.formula_names import formula_names

CLASSICS = {"伤寒论": "457-伤寒论.txt", "金匮要略": "499-金匮要略方论.txt"}


def agreement() -> pd.DataFrame:
    """A row per formula and source that has it: the share of herbs in common (Jaccard, ignoring
    processing), and for the national standard whether its class is one of our labels."""
    names = formula_names(formula_herbs())
    standard = json.loads(fetch("gbt", "formulae.json").read_bytes())
    entries = {names.standard(entry["name"]): entry["attributes"] for entry in reversed(standard)}
    herbiv = pd.read_csv(fetch("herbiv", "HerbiV_formula.csv"))
    herbiv = herbiv[["name", "Source Document", "Prescription Composition"]].dropna()
    versions = [(names.standard(name), *rest) for name, *rest in herbiv.to_numpy() if name in names]
    books = {book: fetch("classics", file).read_text("gb18030") for book, file in CLASSICS.items()}
    rows: list[tuple[str, str, float, bool | None]] = []
    for row in read_table("formulas.csv"):
        name, herbs, labels, book = row["name"], row["herbs"].split(), row["labels"], row["source"]
        if entry := entries.get(name):
            same_class = entry["efficacy_class"][:2] in labels.split() if labels else None
            rows.append((name, "gbt", _overlap(herbs, entry["composition"]), same_class))
        # herbiv holds many namesakes, so only a formula from the same book is compared.
        if texts := [text for other, cited, text in versions if other == name and book in cited]:
            rows.append((name, "herbiv", _overlap(herbs, texts[0]), None))
        heading = rf"[x，宜与]{name}(?:方\\x|(?:主之)?。方\w+。)\s*\n([^\d方]{{4,200}}?)\n上"
        if listed := re.search(heading, books.get(book, "")):
            rows.append((name, book, _overlap(herbs, re.sub(r" ?\n", "", listed[1])), None))
    return pd.DataFrame(rows, columns=["name", "source", "herbs", "class"])


def _overlap(ours: list[str], written: str) -> float:
    mine = _raw(ours)
    theirs = set()
    for herb in parse_composition(written, herb_names()).herbs:
        meanings = _raw(herb_names().candidates(herb))  # 芍药 agrees with 白芍
        theirs |= (meanings & mine) or _raw([herb])
    return len(mine & theirs) / len(mine | theirs)


def _raw(herbs: Iterable[str]) -> set[str]:
    return {(herb_record(herb) or {}).get("base") or herb for herb in herbs}


@pytest.mark.public
def test_formulas_agree_with_the_national_standard_and_the_classics():
    table = agreement()
    sources = table.groupby("source")["herbs"].agg(["size", "mean"])
    assert sources.loc["gbt", "size"] >= 540 and sources["size"].min() >= 10
    assert sources["mean"].min() >= 0.9
    assert table["class"].dropna().mean() >= 0.95
