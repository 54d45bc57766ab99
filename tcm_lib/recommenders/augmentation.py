"""PRDAGE's augmentation: cases of rare formulas are repeated with their symptoms reordered."""

from itertools import islice, permutations
from math import ceil
from typing import Literal

import numpy as np
import pandas as pd

from tcm_lib.data.dictionaries import starter_rows
from tcm_lib.evaluation.overlap import nearest

Reading = Literal["prose", "algorithm"]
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
    cases: pd.DataFrame, anchor: int = 30, reading: Reading = "prose", seed: int = 0
) -> pd.DataFrame:
    """Every case as it was, each followed by its reordered copies under the same index.

    The paper's prose gives a case floor(anchor / cases of its formula) orderings. Its Algorithm 1
    gives ceil(anchor / number of symptoms) to each case of a formula with at most `anchor` cases.
    """
    rng = np.random.default_rng(seed)
    labels = formula_labels(cases)
    orderings = _by_prose if reading == "prose" else _by_algorithm
    copies = [
        orderings(list(symptoms), size, anchor, rng)
        for symptoms, size in zip(cases["symptoms"], labels.map(labels.value_counts()), strict=True)
    ]
    rows = np.repeat(np.arange(len(cases)), [len(group) for group in copies])
    return cases.iloc[rows].assign(
        symptoms=[order for group in copies for order in group], formula=labels.to_numpy()[rows]
    )


def _by_prose(symptoms: list[str], size: int, anchor: int, rng: np.random.Generator) -> list:
    extra = anchor // size - 1
    if extra > 0 and len(symptoms) <= FEW_SYMPTOMS:
        others = list(islice(permutations(symptoms), 1, None))
        return [symptoms, *(list(others[i]) for i in rng.permutation(len(others))[:extra])]
    return _with_shuffles(symptoms, extra, rng)


def _by_algorithm(symptoms: list[str], size: int, anchor: int, rng: np.random.Generator) -> list:
    if size > anchor or not symptoms:
        return [symptoms]
    count = ceil(anchor / len(symptoms))
    if count > anchor // 2 and len(symptoms) <= FEW_SYMPTOMS:
        return list(map(list, permutations(symptoms)))
    return _with_shuffles(symptoms, count - 1, rng)


def _with_shuffles(symptoms: list[str], count: int, rng: np.random.Generator) -> list:
    return [
        symptoms,
        *([symptoms[i] for i in rng.permutation(len(symptoms))] for _ in range(count)),
    ]
