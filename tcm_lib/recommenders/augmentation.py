"""PRDAGE's augmentation: cases of rare formulas are repeated with their symptoms reordered."""

from collections.abc import Callable
from itertools import chain, islice, permutations
from math import ceil
from typing import Any, Literal

import numpy as np
import pandas as pd

from tcm_lib.core.columns import name_lists
from tcm_lib.core.errors import unknown
from tcm_lib.data.dictionaries import starter_rows
from tcm_lib.evaluation.overlap import nearest

Reading = Literal["prose", "algorithm"]
Rule = Callable[[list[str], int, int, np.random.Generator], list[list[str]]]
NEAR = 0.5  # Jaccard similarity from which a prescription counts as a standard formula
CLUSTER_SIZE, MAX_CLUSTERS = 12, 2000
FEW_SYMPTOMS = 4  # up to this many, orderings are listed instead of drawn


def formula_labels(cases: pd.DataFrame) -> pd.Series:
    """A label per case: its own formula, else the nearest standard one, else its cluster.

    A case with two formulas, written `A+B`, counts under the rarer.
    """
    given = cases["formula"].fillna("").astype(str) if "formula" in cases else [""] * len(cases)
    labels = np.array([label.strip() for label in given], object)
    herbs = cases["herbs"].to_numpy()
    if len(blank := np.flatnonzero(labels == "")):
        standard = starter_rows()
        found, similarity = nearest(herbs[blank], [row["herbs"].split() for row in standard])
        names = np.array([row["name"] for row in standard], object)
        labels[blank] = np.where(similarity >= NEAR, names[found], "")
    if len(blank := np.flatnonzero(labels == "")):
        labels[blank] = [f"cluster {number}" for number in _clusters(herbs[blank])]
    options = [[part.strip() for part in label.split("+")] for label in labels]
    counts = pd.Series(options).explode().value_counts().to_dict()
    return pd.Series([min(parts, key=counts.__getitem__) for parts in options], cases.index)


def _clusters(prescriptions: np.ndarray) -> np.ndarray:
    """Each prescription joins the most similar of a random sample, or stays alone if none is."""
    count = min(ceil(len(prescriptions) / CLUSTER_SIZE), MAX_CLUSTERS)
    centres = np.random.default_rng(0).choice(prescriptions, count, replace=False)
    found, similarity = nearest(prescriptions, centres)
    alone, _ = pd.factorize(np.fromiter(map(frozenset, prescriptions), object))
    return np.where(similarity > 0, found, count + alone)


def augment(
    cases: pd.DataFrame, anchor: int = 30, reading: Reading | Rule = "prose", seed: int = 0
) -> pd.DataFrame:
    """Every case as it was, each followed by its reordered copies under the same index.

    `reading` names one of the paper's two rules, or is a function like `prose_rule`.
    """
    rng = np.random.default_rng(seed)
    labels = formula_labels(cases)
    rules: dict[Any, Rule] = {"prose": prose_rule, "algorithm": algorithm_rule}
    if not callable(rule := rules.get(reading, reading)):
        raise unknown("reading", str(reading), rules)
    copies = [
        rule(list(symptoms), size, anchor, rng)
        for symptoms, size in zip(cases["symptoms"], labels.map(labels.value_counts()), strict=True)
    ]
    rows = np.repeat(np.arange(len(cases)), [len(group) for group in copies])
    return cases.iloc[rows].assign(
        symptoms=name_lists(chain.from_iterable(copies), "symptoms"),
        formula=labels.to_numpy()[rows],
    )


def prose_rule(symptoms: list[str], size: int, anchor: int, rng: np.random.Generator) -> list:
    """floor(anchor / size) orderings, where `size` counts the cases of this case's formula."""
    extra = anchor // size - 1
    if extra > 0 and len(symptoms) <= FEW_SYMPTOMS:
        others = list(islice(permutations(symptoms), 1, None))
        return [symptoms, *(list(others[i]) for i in rng.permutation(len(others))[:extra])]
    return with_shuffles(symptoms, extra, rng)


def algorithm_rule(symptoms: list[str], size: int, anchor: int, rng: np.random.Generator) -> list:
    """ceil(anchor / number of symptoms) orderings, if the formula has at most `anchor` cases."""
    if size > anchor or not symptoms:
        return [symptoms]
    count = ceil(anchor / len(symptoms))
    if count > anchor // 2 and len(symptoms) <= FEW_SYMPTOMS:
        return list(map(list, permutations(symptoms)))
    return with_shuffles(symptoms, count - 1, rng)


def with_shuffles(symptoms: list[str], count: int, rng: np.random.Generator) -> list:
    """The written order, and then `count` random ones."""
    return [
        symptoms,
        *([symptoms[i] for i in rng.permutation(len(symptoms))] for _ in range(count)),
    ]
