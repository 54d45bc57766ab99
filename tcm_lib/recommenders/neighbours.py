import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from tcm_lib.core.batches import merge_rows
from tcm_lib.core.model import State
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.recommender import Recommender

CELLS = 8_000_000  # similarities held in memory at once


class Neighbours(Recommender):
    """The training prescriptions, each weighted by the cosine of its symptoms to the case's."""

    sharpness: PositiveFloat = 5.0  # the cosine's power: higher listens only to the closest cases
    prior: PositiveFloat = 1.0  # the base rates count as this many identical cases

    def _learn(self, cases: pd.DataFrame) -> State:
        merged = merge_rows(map(frozenset, cases["symptoms"]), self.herbs.matrix(cases["herbs"]))
        return {
            "cases": unit_rows(self.symptoms.matrix(cases["symptoms"].iloc[merged.rows])),
            "prescribed": sparse.diags_array(merged.counts).tocsr() @ merged.targets,
            "counts": merged.counts,
        }

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        queries, known = unit_rows(self.symptoms.matrix(cases["symptoms"])), self.state["cases"]
        step, blocks = max(1, CELLS // known.shape[0]), []
        for start in range(0, len(cases), step):
            weights = (known @ queries[start : start + step].toarray().T) ** self.sharpness
            votes = (self.state["prescribed"].T @ weights).T + self.prior * self.base_rates
            blocks.append(votes / (self.state["counts"] @ weights + self.prior)[:, None])
        return np.concatenate(blocks)
