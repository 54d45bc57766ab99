from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from tcm_lib.core.settings import Recipe
from tcm_lib.recommenders.set_based import GraphRecommender, SetBatches

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Batches, Loss, Network


class SMGCN(GraphRecommender):
    """Graph convolutions over symptoms and herbs, with a case's symptoms pooled to a syndrome.

    Jin, Zhang, He, Wang and Wang, ICDE 2020. docs/baselines.md lists our departures.
    """

    PUBLISHED: ClassVar[dict[str, Any]] = {
        "penalty": 0.007,
        "from_base_rates": False,
        "recipe": Recipe(batch_size=1024, learning_rate=2e-4, epochs=2000),
    }

    penalty: NonNegativeFloat = 0.07  # on the squared norms of the final vectors
    recipe: Recipe = Recipe(
        batch_size=512, learning_rate=1e-3, beta_2=0.99, epochs=300, patience=8, averaging=0.8
    )

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        from tcm_lib.recommenders.smgcn_network import squared_error

        self._keep_graphs(cases)
        sets = SetBatches(cases, self.herbs, self.recipe.batch_size)
        shown = self.symptoms.matrix(sets.symptom_sets)
        # Scaling both sides by the root of a herb's weight weights its squared error.
        scales = np.sqrt(self.base_rates.max() / self.base_rates)[None]
        offsets = self._offsets()

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for rows, targets, weights in sets.epoch(rng):
                inputs = shown[rows].toarray(), offsets, scales, *self._graphs
                yield inputs, targets * scales, weights

        return batches, squared_error

    def _network(self) -> "Network":
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.recommenders.smgcn_network import build

        return shared_network(
            build,
            symptom_count=len(self.symptoms),
            herb_count=len(self.herbs),
            penalty=self.penalty,
        )

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        shown = self.symptoms.matrix(cases["symptoms"]).toarray()
        offsets = self._offsets()
        return network.predict((shown, offsets, np.ones_like(offsets), *self._graphs))
