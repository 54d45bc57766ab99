"""What SMGCN and KDHR share: the three graphs of the training cases, as network inputs."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from tcm_lib.core.errors import InputError
from tcm_lib.embeddings.graphs import Graphs, build_graphs
from tcm_lib.recommenders.set_based import SetRecommender

if TYPE_CHECKING:
    from tcm_lib.core.training import Network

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
            for weight in network.model.get_layer("syndrome").trainable_weights:
                weight.assign(weight * QUIET_START)

    @cached_property
    def _graphs(self) -> tuple[np.ndarray, ...]:
        """Binary matrices, in the order of `Graphs`."""
        return tuple((self.state[name] > 0).astype(np.float32).toarray() for name in Graphs._fields)
