"""What the networks that read a case's symptoms as a set share."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from tcm_lib.core.batches import filled
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.recommenders.merging import merge_rows
from tcm_lib.recommenders.neural import NeuralRecommender


class SetBatches:
    """Random batches of cases, in which each distinct symptom set is computed once.

    A set's target is its mean over all training cases and its weight is its count in the batch,
    so the expected gradient is that of plain batches.
    """

    def __init__(self, cases: pd.DataFrame, herbs: Vocabulary, size: int) -> None:
        cases = cases[cases["symptoms"].map(bool)]
        merged = merge_rows(map(frozenset, cases["symptoms"]), herbs.matrix(cases["herbs"]))
        self.symptom_sets = cases["symptoms"].iloc[merged.rows]
        self._targets = merged.targets
        self._set_of_case = np.repeat(np.arange(len(merged.rows)), merged.counts.astype(int))
        self._count = ceil(len(cases) / size)

    def epoch(
        self, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Positions in `symptom_sets`, their targets, and weights whose mean is 1."""
        for batch in np.array_split(rng.permutation(self._set_of_case), self._count):
            rows, counts = np.unique(batch, return_counts=True)
            rows, weights = filled(rows, (counts / counts.mean()).astype(np.float32))
            yield rows, self._targets[rows].toarray(), weights


class SetRecommender(NeuralRecommender):
    # Adds each herb's log-odds in training to its logit, so no steps are spent on learning them.
    from_base_rates: bool = True

    def _offsets(self) -> np.ndarray:
        """One row, with what is added to each herb's logit."""
        rates = np.minimum(self.base_rates, 0.99)[None]
        return np.log(rates / (1 - rates)) * self.from_base_rates
