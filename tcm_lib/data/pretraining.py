"""Unlabelled public formulas that stand in for TCM2Vec's unreleased Fd-1."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.data.benchmarks import ptm
from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.data.labelled_formulas import fd2, fd3, gbt, standardised
from tcm_lib.data.sources import fetch
from tcm_lib.text.composition import parse_composition

FEWEST_USES = 5  # a rarer name that no dictionary knows is mostly a scrap of the directions


def pretraining_corpus() -> pd.DataFrame:
    """`source` and `herbs` of about 29,000 formulas, none of them in Fd-2, Fd-3 or `gbt`.

    It holds the test cases of the `smgcn` benchmark, so nothing scored there may use it.
    """
    return cached(_build)[0]


def pretraining_steps() -> pd.DataFrame:
    """How many formulas of each source are left after each step of cleaning."""
    return cached(_build)[1]


def clean(
    formulas: pd.DataFrame, evaluated: Iterable[Sequence[str]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The corpus and the count after each step. Of two copies, the earlier is kept."""
    uses = formulas["herbs"].explode().value_counts()
    kept = {name for name, count in uses.items() if count >= FEWEST_USES or name in herb_names()}
    herbs = [[name for name in row if name in kept] for row in formulas["herbs"]]
    formulas, excluded = formulas.assign(herbs=herbs), set(map(frozenset, evaluated))
    steps: dict[str, Callable[[pd.Series], pd.Series]] = {
        "collected": lambda rows: rows.notna(),
        "with a readable composition": lambda rows: rows.map(bool),
        "with two or more herbs": lambda rows: rows.map(len) > 1,
        "without duplicates": lambda rows: ~rows.map(frozenset).duplicated(),
        "without evaluated formulas": lambda rows: ~rows.map(frozenset).isin(excluded),
    }
    counts = {}
    for step, passes in steps.items():
        formulas = formulas[passes(formulas["herbs"])]
        counts[step] = formulas["source"].value_counts(sort=False)
    table = pd.DataFrame(counts).T.fillna(0).astype(int).rename_axis(index="step", columns=None)
    return formulas.reset_index(drop=True), table.assign(total=table.sum(axis=1))


def _build() -> tuple[pd.DataFrame, pd.DataFrame]:
    # Sources that keep the written order come first, so that their copy is the one kept.
    sources = {"tcm2vec": _authors_sample(), "herbiv": _herbiv(), "ptm": _ptm()}
    rows = [(source, herbs) for source, formulas in sources.items() for herbs in formulas]
    evaluated = pd.concat([fd2(), fd3(), gbt()])["herbs"]
    return clean(pd.DataFrame(rows, columns=["source", "herbs"]), evaluated)


def _authors_sample() -> list[list[str]]:
    lines = fetch("tcm2vec", "unlabeled_data.txt").read_text(encoding="utf-8-sig").splitlines()
    return [standardised(line.split()) for line in lines]


def _herbiv() -> list[list[str]]:
    texts = pd.read_csv(fetch("herbiv", "HerbiV_formula.csv"))["Prescription Composition"]
    parsed = (parse_composition(text, herb_names(), formula_herbs()) for text in texts.fillna(""))
    return [[] if composition.problem else composition.herbs for composition in parsed]


def _ptm() -> list[list[str]]:
    """Its herbs are sorted by their codes. Shuffled, a place gives nothing away about its herb."""
    rng = np.random.default_rng(0)
    rows = map(without_fragments, pd.concat(ptm())["herbs"])
    return [standardised(rng.permutation(herbs).tolist()) for herbs in rows]


def without_fragments(herbs: list[str]) -> list[str]:
    """`ptm` lists every name found within another: each 白附子 brings 附子, and each 杏仁 杏."""
    written = " ".join(set(herbs))
    return [herb for herb in dict.fromkeys(herbs) if len(herb) > 1 and written.count(herb) == 1]
