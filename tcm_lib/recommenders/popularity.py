import numpy as np
import pandas as pd

from tcm_lib.core.model import State
from tcm_lib.recommenders.recommender import Recommender


class Popularity(Recommender):
    """The commonest herbs, whatever the symptoms. Every other model has to beat it."""

    def _learn(self, cases: pd.DataFrame) -> State:
        return {}

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        return np.tile(self.base_rates, (len(cases), 1))
