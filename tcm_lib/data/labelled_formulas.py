"""Public formulas labelled with their efficacy."""

import json
import re
from collections.abc import Iterable
from functools import cache

import pandas as pd
from python_calamine import CalamineWorkbook

from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.sources import fetch
from tcm_lib.text.composition import parse_composition

_CHINESE = re.compile(r"[\u3400-\u9fff]+")


def fd2(as_written: bool = False) -> pd.DataFrame:
    """TCM2Vec's 1,035 formulas in 11 classes (Gao et al., 2023), in the authors' order.

    Herb names are standardised with the shipped dictionary unless `as_written`.
    """
    return _authors_set("multi_classes.xlsx", as_written)


def fd3(as_written: bool = False) -> pd.DataFrame:
    """TCM2Vec's 1,723 formulas, each with one or more of 23 labels."""
    return _authors_set("multi_labels.xlsx", as_written)


def gbt() -> pd.DataFrame:
    """1,089 formulas of China's national standard, in 20 classes."""
    rows = [row["attributes"] for row in json.loads(fetch("gbt", "formulae.json").read_bytes())]
    return pd.DataFrame(
        {
            "name": [row["name_cn"] for row in rows],
            "herbs": [standardised(row["composition"].split(";")) for row in rows],
            "labels": [row["efficacy_class"].split("-")[:1] for row in rows],
        }
    )


def standardised(written: Iterable[str]) -> list[str]:
    """Distinct standard names in written order. An unknown or ambiguous name stays as written."""
    return list(dict.fromkeys(herb for name in written if name for herb in _standard(name)))


@cache
def _standard(written: str) -> list[str]:
    """The parser sees through processing (制香附) and names run together (青陈皮)."""
    parsed = parse_composition(written, herb_names())
    understood = parsed.ingredients and all(one.known for one in parsed.ingredients)
    return parsed.herbs if understood and not parsed.problem else [written]


def _authors_set(file: str, as_written: bool) -> pd.DataFrame:
    workbook = CalamineWorkbook.from_path(fetch("tcm2vec", file))
    _, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    herbs, labels = (
        [list(dict.fromkeys(_CHINESE.findall(str(cell)))) for cell in column]
        for column in zip(*rows, strict=True)
    )
    herbs = herbs if as_written else list(map(standardised, herbs))
    return pd.DataFrame({"name": "", "herbs": herbs, "labels": labels})
