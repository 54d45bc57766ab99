import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import linalg, sparse

from tcm_lib.core.model import State
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.base import Recommender


class Ridge(Recommender):
    """One linear regression per herb on the symptoms, shrunk towards the herb's base rate."""

    penalty: PositiveFloat = 5.0

    def _learn(self, cases: pd.DataFrame) -> State:
        inputs, targets = self._inputs(cases).astype(float), self.herbs.matrix(cases["herbs"])
        mean = inputs.mean(axis=0)
        # Centring inside the products keeps the cases sparse.
        gram = (inputs.T @ inputs).toarray() - len(cases) * np.outer(mean, mean)
        moments = (inputs.T @ targets).toarray() - len(cases) * np.outer(mean, self.base_rates)
        weights = linalg.solve(gram + self.penalty * np.eye(len(gram)), moments, assume_a="pos")
        return {
            "weights": weights.astype(np.float32),
            "bias": (self.base_rates - mean @ weights).astype(np.float32),
            "parameter_count": weights.size + len(self.herbs),
        }

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        return self._inputs(cases) @ self.state["weights"] + self.state["bias"]

    def _inputs(self, cases: pd.DataFrame) -> sparse.csr_array:
        return unit_rows(self.symptoms.matrix(cases["symptoms"]))
