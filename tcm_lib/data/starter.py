"""The starter corpus: classical formulas (model-labelled) and practice cases drawn from them.

Practice cases are synthetic. A score on them shows that the code runs, not that a model works.
"""

import numpy as np
import pandas as pd

from tcm_lib.core.columns import independent
from tcm_lib.data.dictionaries import starter_rows

SYMPTOM_KEPT = 0.65  # chance that a case shows each of its formula's symptoms
FEWEST_SYMPTOMS = 2
STRAY_SYMPTOM = 0.2
HERB_ADDED = 0.25
HERB_DROPPED = 0.15  # never the first herb, and only from formulas of five or more


def formulas() -> pd.DataFrame:
    """Name, pinyin, English, source, and lists of herbs, symptoms and labels (main class first)."""
    table = pd.DataFrame(starter_rows()).drop(columns="aliases")
    for column in ("herbs", "symptoms", "labels"):
        table[column] = [cell.split() for cell in table[column]]
    return independent(table)


def practice_cases(n: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Noisy cases with a long tail of formulas. The same formulas are common under every seed."""
    table = formulas()
    rng = np.random.default_rng(seed)
    weights = 1 / (np.random.default_rng(0).permutation(len(table)) + 5.0)
    counts = rng.multinomial(n, weights / weights.sum())
    all_symptoms, all_herbs = table.symptoms.explode().tolist(), table.herbs.explode().tolist()
    symptoms: list[list[str]] = []
    herbs: list[list[str]] = []
    for indicated, composition, count in zip(table.symptoms, table.herbs, counts, strict=True):
        shown = _some_shuffled(indicated, count, rng)
        symptoms += _with_strays(shown, all_symptoms, STRAY_SYMPTOM, rng)
        herbs += _with_strays(_nearly_all(composition, count, rng), all_herbs, HERB_ADDED, rng)
    cases = pd.DataFrame(
        {"symptoms": symptoms, "herbs": herbs, "formula": table.name.repeat(counts).to_numpy()}
    )
    return independent(cases.iloc[rng.permutation(n)].reset_index(drop=True))


def _some_shuffled(names: list[str], count: int, rng: np.random.Generator) -> list[list[str]]:
    shuffled = np.array(names, dtype=object)[rng.random((count, len(names))).argsort(axis=1)]
    sizes = rng.binomial(len(names), SYMPTOM_KEPT, count).clip(FEWEST_SYMPTOMS)
    return [row[:size] for row, size in zip(shuffled.tolist(), sizes.tolist(), strict=True)]


def _nearly_all(names: list[str], count: int, rng: np.random.Generator) -> list[list[str]]:
    rows = [names.copy() for _ in range(count)]
    if len(names) >= 5:
        chosen = np.flatnonzero(rng.random(count) < HERB_DROPPED)
        for row, place in zip(chosen, rng.integers(1, len(names), len(chosen)), strict=True):
            del rows[row][place]
    return rows


def _with_strays(
    rows: list[list[str]], pool: list[str], chance: float, rng: np.random.Generator
) -> list[list[str]]:
    chosen = np.flatnonzero(rng.random(len(rows)) < chance)
    for row, stray in zip(chosen, rng.integers(len(pool), size=len(chosen)), strict=True):
        if pool[stray] not in rows[row]:
            rows[row].append(pool[stray])
    return rows
