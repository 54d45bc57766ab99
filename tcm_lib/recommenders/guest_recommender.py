"""Any object with `fit` and `scores` as a recommender, which can rank, explain and be saved."""

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.core.guests import Guest
from tcm_lib.recommenders.recommender import Recommender


class GuestRecommender(Guest, Recommender):
    def _scored(self, cases: pd.DataFrame) -> tuple[list[str], np.ndarray]:
        """It answers every case itself, and may name herbs that training lacks."""
        scores = self.own.scores([list(symptoms) for symptoms in cases["symptoms"]])
        if not isinstance(scores, pd.DataFrame) or len(scores) != len(cases):
            raise InputError(
                f"{self.name}.scores must return a DataFrame with a column per herb and a row "
                "per case."
            )
        if np.isnan(values := scores.to_numpy(np.float64)).any():
            raise InputError(f"The scores of {self.name} hold missing values.")
        return list(map(str, scores.columns)), values
