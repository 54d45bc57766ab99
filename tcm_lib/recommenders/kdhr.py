from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from tcm_lib.core.settings import Recipe
from tcm_lib.embeddings.properties import Source, herb_attributes
from tcm_lib.recommenders.set_based import GraphRecommender, SetBatches

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Batches, Loss, Network


class KDHR(GraphRecommender):
    """Graph convolutions that fuse their layers and pass herb properties between paired herbs.

    Yang, Rao, Yu and Kang, Neural Networks 146, 2022. docs/baselines.md lists our departures.
    """

    # The paper may stop early on validation loss. Our rule, on NDCG, would stop it at the start.
    PUBLISHED: ClassVar[dict[str, Any]] = {
        "weight_decay": 0.007,
        "from_base_rates": False,
        "recipe": Recipe(batch_size=512, learning_rate=3e-4, epochs=200, decay=0.8, decay_every=7),
    }

    properties: Source = "shipped"
    weight_decay: NonNegativeFloat = 1e-5
    recipe: Recipe = Recipe(
        batch_size=512,
        learning_rate=1e-2,
        beta_2=0.9,
        epochs=200,
        patience=8,
        decay=0.98,
        averaging=0.7,
    )

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        from tcm_lib.core.training_loop import sigmoid_cross_entropy

        self._keep_graphs(cases)
        self.state["attributes"] = herb_attributes(self.herbs.names, self.properties)
        sets = SetBatches(cases, self.herbs, self.recipe.batch_size)
        shown = self.symptoms.matrix(sets.symptom_sets)

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for rows, targets, weights in sets.epoch(rng):
                yield self._inputs(shown[rows].toarray(), weights), targets, weights

        return batches, sigmoid_cross_entropy

    def _network(self) -> "Network":
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.recommenders.kdhr_network import build

        return shared_network(
            build,
            symptom_count=len(self.symptoms),
            herb_count=len(self.herbs),
            attributes=self.state["attributes"].shape[1],
            weight_decay=self.weight_decay,
        )

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        shown = self.symptoms.matrix(cases["symptoms"]).toarray()
        return network.predict(self._inputs(shown, np.ones(len(shown), np.float32)))

    def _inputs(self, shown: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
        return shown, counts[:, None], self._offsets(), self.state["attributes"], *self._graphs
