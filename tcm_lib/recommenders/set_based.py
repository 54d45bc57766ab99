"""What the networks that read a case's symptoms as a set share, with or without graphs."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from tcm_lib.core.batches import filled, merge_rows
from tcm_lib.core.errors import InputError
from tcm_lib.core.regression import logit
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.embeddings.graphs import Graphs, build_graphs
from tcm_lib.recommenders.neural_recommender import NeuralRecommender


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
        return logit(rates) * self.from_base_rates


if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Network

QUIET_START = 0.05
MAX_NODES = 10_000  # the graphs are multiplied as dense matrices, which is quickest at this size


class GraphRecommender(SetRecommender):
    # Cases that two symptoms, and two herbs, must share. None scales 5 and 40 to the corpus.
    thresholds: tuple[PositiveInt, PositiveInt] | None = None

    def _keep_graphs(self, cases: pd.DataFrame) -> None:
        if (nodes := len(self.symptoms) + len(self.herbs)) > MAX_NODES:
            raise InputError(
                f"The cases name {nodes:,} symptoms and herbs, and {type(self).__name__} takes at "
                f"most {MAX_NODES:,}. Standardise the names, or leave out the rarest."
            )
        self.state.update(build_graphs(cases, self.symptoms, self.herbs, self.thresholds)._asdict())

    def _initialise(self, network: "Network", cases: pd.DataFrame) -> None:
        if self.from_base_rates:  # at full size, the random start would drown the base rates
            for weight in network.parts.syndrome.trainable_weights:
                weight.assign(weight * QUIET_START)

    def _symptom_vectors(self) -> np.ndarray:
        return self._nodes()[0]

    def _herb_vectors(self) -> np.ndarray:
        return self._nodes()[1]

    def _nodes(self) -> list[np.ndarray]:
        """The symptoms and the herbs after the graph convolutions."""
        attributes = [self.state["attributes"]] if "attributes" in self.state else []
        nodes = self._loaded_network().parts.nodes([*attributes, *self._graphs])
        return list(map(np.asarray, nodes))

    @cached_property
    def _graphs(self) -> tuple[np.ndarray, ...]:
        """Binary matrices, in the order of `Graphs`."""
        return tuple((self.state[name] > 0).astype(np.float32).toarray() for name in Graphs._fields)
