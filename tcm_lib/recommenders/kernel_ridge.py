"""The baseline that the blend has to beat."""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from tcm_lib.core.batches import merge_rows
from tcm_lib.core.model import State
from tcm_lib.core.regression import kernel_ridge, products
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.recommender import Recommender


class KernelRidge(Recommender):
    """Kernel ridge regression on merged symptom sets, with the kernel 0.4c + 0.6c³ of cosine c."""

    penalty: PositiveFloat = 5.0

    def _learn(self, cases: pd.DataFrame) -> State:
        merged = merge_rows(map(frozenset, cases["symptoms"]), self.herbs.matrix(cases["herbs"]))
        inputs = unit_rows(self.symptoms.matrix(cases["symptoms"].iloc[merged.rows]))
        centres, [weights] = kernel_ridge(
            lambda left, right: _kernel(inputs[left], inputs[right]),
            lambda rows: merged.targets[rows].toarray() - self.base_rates,
            merged.counts,
            [self.penalty],
            np.random.default_rng(self.seed),
        )
        return {"centres": inputs[centres], "weights": weights, "parameter_count": weights.size}

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        queries = unit_rows(self.symptoms.matrix(cases["symptoms"]))
        return _kernel(self.state["centres"], queries).T @ self.state["weights"] + self.base_rates


def _kernel(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    cosines = products(left, right)
    return cosines * (0.4 + 0.6 * cosines * cosines)
