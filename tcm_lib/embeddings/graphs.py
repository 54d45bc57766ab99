"""The symptom–symptom, herb–herb and symptom–herb graphs of a set of training cases."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tcm_lib.core.vocabulary import Vocabulary

BENCHMARK_CASES, BENCHMARK_THRESHOLDS = 22_917, (5, 40)


class Graphs(NamedTuple):
    """Each edge holds the number of cases that its two ends share. There are no self-loops."""

    symptom_symptom: sparse.csr_array
    herb_herb: sparse.csr_array
    symptom_herb: sparse.csr_array

    def edge_counts(self) -> dict[str, int]:
        return {
            "symptom–symptom": self.symptom_symptom.nnz // 2,
            "herb–herb": self.herb_herb.nnz // 2,
            "symptom–herb": self.symptom_herb.nnz,
        }


def scaled_thresholds(case_count: int) -> tuple[int, int]:
    """SMGCN's 5 and 40 in proportion to the number of cases. One shared case is never enough."""
    symptom, herb = (max(2, round(t * case_count / BENCHMARK_CASES)) for t in BENCHMARK_THRESHOLDS)
    return symptom, herb


def build_graphs(
    cases: pd.DataFrame,
    symptoms: Vocabulary,
    herbs: Vocabulary,
    thresholds: tuple[int, int] | None = None,
) -> Graphs:
    """Link two symptoms, or two herbs, that share at least the threshold's number of cases."""
    symptom_threshold, herb_threshold = thresholds or scaled_thresholds(len(cases))
    shown, prescribed = symptoms.matrix(cases["symptoms"]), herbs.matrix(cases["herbs"])
    return Graphs(
        _pairs(shown, symptom_threshold),
        _pairs(prescribed, herb_threshold),
        (shown.T @ prescribed).tocsr(),
    )


def _pairs(present: sparse.csr_array, threshold: int) -> sparse.csr_array:
    shared = (present.T @ present).tocoo()
    keep = np.flatnonzero((shared.data >= threshold) & (shared.row != shared.col))
    return sparse.csr_array((shared.data[keep], (shared.row[keep], shared.col[keep])), shared.shape)
