"""Pairs of rows that are more alike than the habits of their prescriber explain.

A return visit keeps most of the last visit's symptoms and herbs, whatever they are. Two patients
with one syndrome share only what many others share too. So a shared name counts by how rare it is
among the rows that resemble these two, as in record linkage (Fellegi and Sunter, 1969).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tcm_lib.core.tables import read_table
from tcm_lib.core.vocabulary import Vocabulary

NEIGHBOURS = 24  # the rows that show what is usual for a row like this
KEPT = 0.6  # the chance that a return visit keeps a symptom or herb
LEAST_EVIDENCE = -3.0  # of a pair that is returned
FOLLOWS = 0.6  # of a case's symptoms and herbs, for it to follow a classical formula
CASES_AT_ONCE = 20_000
ORDERS = 32  # in which the rows are sorted, for each to meet those beside it
PAIRS = 100_000  # compared at once. A small table can afford to meet more rows in each order.


class Pairs(NamedTuple):
    """Positions of two rows, and the evidence that they are one patient's."""

    first: np.ndarray
    second: np.ndarray
    evidence: np.ndarray  # a log likelihood ratio: above 0, likelier one patient than two


def lookalikes(*columns: Sequence[Sequence[str]]) -> Pairs:
    """Each row of these list columns with its nearest neighbours, in time linear in the rows."""
    vocabularies = list(map(Vocabulary.of, columns))
    parts = list(map(Vocabulary.matrix, vocabularies, columns))
    rows = sparse.hstack(parts, format="csr")
    formula, taught = _textbook(vocabularies, parts)
    sizes, blocks = np.diff(rows.indptr), []
    for first, second, shared in _neighbours(rows):
        _, kind, holders = np.unique(
            first[shared.row] * rows.shape[1] + shared.col, return_inverse=True, return_counts=True
        )
        # Each name counts as dropped, and a shared one wins that back, with more the rarer it is.
        dropped = np.log(1 - KEPT) * (sizes[first] + sizes[second]) / 2
        gains = np.log1p(KEPT / (1 - KEPT) * NEIGHBOURS / holders[kind])
        # What a textbook gives to both rows says nothing of who the patient is.
        own = formula[first[shared.row]]
        gains[(own == formula[second[shared.row]]) & taught[own, shared.col]] = -np.log(1 - KEPT)
        evidence = dropped + np.bincount(shared.row, gains, len(first))
        notable = evidence > LEAST_EVIDENCE
        blocks.append((first[notable], second[notable], evidence[notable]))
    return Pairs(*map(np.concatenate, zip(*blocks, strict=True)))


def _textbook(
    vocabularies: list[Vocabulary], parts: list[sparse.csr_array]
) -> tuple[np.ndarray, np.ndarray]:
    """The classical formula that each case follows in symptoms and herbs, and each formula's names.

    A case that follows none has the number -1, whose row of names is empty.
    """
    formula = np.full(parts[0].shape[0], -1)
    if len(parts) != 2:
        return formula, np.zeros((1, sum(map(len, vocabularies))), bool)
    indicated, given = (
        names.matrix([*(row[column].split() for row in read_table("formulas.csv")), []])
        for names, column in zip(vocabularies, ("symptoms", "herbs"), strict=True)
    )
    for start in range(0, len(formula), CASES_AT_ONCE):
        symptoms, herbs = (part[start : start + CASES_AT_ONCE] for part in parts)
        shared, shown = (herbs @ given.T).toarray(), (symptoms @ indicated.T).toarray()
        overlap = shared / np.maximum(herbs.sum(axis=1)[:, None] + given.sum(axis=1) - shared, 1)
        overlap *= shown >= np.maximum(FOLLOWS * symptoms.sum(axis=1)[:, None], 1)
        nearest = np.where(overlap.max(axis=1) >= FOLLOWS, overlap.argmax(axis=1), -1)
        formula[start : start + CASES_AT_ONCE] = nearest
    return formula, sparse.hstack([indicated, given]).astype(bool).toarray()


def _neighbours(
    rows: sparse.csr_array,
) -> Iterator[tuple[np.ndarray, np.ndarray, sparse.coo_array]]:
    """Rows, their nearest by a Jaccard similarity that favours rare names, and the names shared."""
    rarity = np.log((rows.shape[0] + NEIGHBOURS) / np.maximum(rows.sum(axis=0), 1))
    weights, candidates = rows @ rarity, _candidates(rows, rarity)
    step = max(1, PAIRS // candidates.shape[1])
    for own in np.split(np.arange(len(candidates)), range(step, len(candidates), step)):
        met = candidates[own]
        place, column = np.nonzero((np.diff(met, prepend=-1) > 0) & (met != own[:, None]))
        first, second = own[place], met[place, column]
        shared = rows[first].multiply(rows[second]).tocsr()
        common = shared @ rarity
        similarity = common / np.maximum(weights[first] + weights[second] - common, 1e-9)
        order = np.lexsort((-similarity, first))
        nearest = order[np.arange(len(order)) - np.searchsorted(first, first) < NEIGHBOURS]
        yield first[nearest], second[nearest], shared[nearest].tocoo()


def _candidates(rows: sparse.csr_array, rarity: np.ndarray) -> np.ndarray:
    """For each row, those beside it when all are sorted by a few of their names (MinHash)."""
    count, rng = rows.shape[0], np.random.default_rng(0)
    reach = min(max(1, PAIRS // (2 * ORDERS * count)), count // 2 + 1)
    offsets, filled = np.r_[-reach:0, 1 : reach + 1], np.flatnonzero(np.diff(rows.indptr))
    met = np.empty((count, ORDERS, 2 * reach), np.int32)
    for turn in range(ORDERS):
        signature = np.zeros((4, count))
        for part in signature:
            draws = rng.exponential(1 / rarity)[rows.indices]
            part[filled] = np.minimum.reduceat(draws, rows.indptr[filled])
        order = np.lexsort(signature)
        met[order, turn] = order[(np.arange(count)[:, None] + offsets) % count]
    return np.sort(met.reshape(count, -1))
