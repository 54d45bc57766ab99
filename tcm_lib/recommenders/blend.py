import numpy as np
import pandas as pd
from scipy import linalg, sparse

from tcm_lib.core.model import State
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.base import Recommender
from tcm_lib.recommenders.merging import merge_rows


class Blend(Recommender):
    """Kernel ridge regression on merged symptom sets."""

    def _learn(self, cases: pd.DataFrame) -> State:
        merged = merge_rows(map(frozenset, cases["symptoms"]), self.herbs.matrix(cases["herbs"]))
        centres = unit_rows(self.symptoms.matrix(cases["symptoms"].iloc[merged.rows]))
        gram = _kernel(centres, centres) + np.diag(3 / merged.counts)
        weights = linalg.solve(gram, merged.targets.toarray() - self.base_rates, assume_a="pos")
        return {"centres": centres, "weights": weights}

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        queries = unit_rows(self.symptoms.matrix(cases["symptoms"]))
        return _kernel(queries, self.state["centres"]) @ self.state["weights"] + self.base_rates


def _kernel(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    cosines = (left @ right.T).toarray()
    return cosines * (0.4 + 0.6 * cosines * cosines)
