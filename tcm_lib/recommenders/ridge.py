import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from tcm_lib.core.model import State
from tcm_lib.core.regression import ridge
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.recommender import Recommender


class Ridge(Recommender):
    """One linear regression per herb on the symptoms, shrunk towards the herb's base rate."""

    penalty: PositiveFloat = 5.0

    def _learn(self, cases: pd.DataFrame) -> State:
        inputs, targets = self._inputs(cases).astype(float), self.herbs.matrix(cases["herbs"])
        mean = inputs.mean(axis=0)
        # Centring inside the products keeps the cases sparse.
        gram = (inputs.T @ inputs).toarray() - len(cases) * np.outer(mean, mean)
        moments = (inputs.T @ targets).toarray() - len(cases) * np.outer(mean, self.base_rates)
        weights = ridge(gram, moments, self.penalty)
        return {
            "weights": weights.astype(np.float32),
            "bias": (self.base_rates - mean @ weights).astype(np.float32),
            "parameter_count": weights.size + len(self.herbs),
        }

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        return self._inputs(cases) @ self.state["weights"] + self.state["bias"]

    def _symptom_vectors(self) -> np.ndarray:
        return self.state["weights"]

    def _herb_vectors(self) -> np.ndarray:
        return self.state["weights"].T

    def _inputs(self, cases: pd.DataFrame) -> sparse.csr_array:
        return unit_rows(self.symptoms.matrix(cases["symptoms"]))
