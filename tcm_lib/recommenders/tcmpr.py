from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from tcm_lib.core.settings import Recipe
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.recommenders.set_based import SetBatches, SetRecommender
from tcm_lib.recommenders.term_network import TermNetwork

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Batches, Loss, Network

TERMS, WIDTH = 10, 200


class TCMPR(SetRecommender):
    """A small convolutional network on DeepWalk vectors of symptoms and their characters.

    Dong et al., IEEE BIBM 2021. docs/baselines.md lists our departures.
    """

    PUBLISHED: ClassVar[dict[str, Any]] = {
        "from_base_rates": False,
        "recipe": Recipe(batch_size=2, learning_rate=1e-3, epochs=50),
    }

    recipe: Recipe = Recipe(
        batch_size=256, learning_rate=5e-3, beta_2=0.99, epochs=200, patience=5, averaging=0.7
    )

    @cached_property
    def terms(self) -> TermNetwork:
        return TermNetwork(Vocabulary(self.state["terms"]), self.state["term_links"])

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        from tcm_lib.core.training_loop import sigmoid_cross_entropy
        from tcm_lib.embeddings.deepwalk import deepwalk

        terms = TermNetwork.of(cases["symptoms"])
        vectors = deepwalk(terms.links, WIDTH, self.seed)
        self.state.update(
            terms=terms.nodes.names,
            term_links=terms.links,
            vectors=np.pad(vectors, ((1, 0), (0, 0))),  # row 0 is for padding
        )
        sets = SetBatches(cases, self.herbs, self.recipe.batch_size)
        positions, offsets = self._positions(sets.symptom_sets), self._offsets()

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for rows, targets, weights in sets.epoch(rng):
                yield (self.state["vectors"][positions[rows]], offsets), targets, weights

        return batches, sigmoid_cross_entropy

    def _network(self) -> "Network":
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.recommenders.tcmpr_network import build

        return shared_network(build, terms=TERMS, width=WIDTH, herb_count=len(self.herbs))

    def _understands(self, cases: pd.DataFrame) -> np.ndarray:
        return self._positions(cases["symptoms"]).any(axis=1)

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        vectors = self.state["vectors"][self._positions(cases["symptoms"])]
        return network.predict((vectors, self._offsets()))

    def _symptom_vectors(self) -> np.ndarray:
        return self.state["vectors"][self.terms.nodes.padded([self.symptoms.names])[0]]

    def _positions(self, symptom_lists: Iterable[Sequence[str]]) -> np.ndarray:
        padded = self.terms.nodes.padded(self.terms.map(names)[:TERMS] for names in symptom_lists)
        return np.pad(padded, ((0, 0), (0, TERMS - padded.shape[1])))
