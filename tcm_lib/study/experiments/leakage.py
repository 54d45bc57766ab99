"""The PRDAGE paper's own protocol, kept only to show what it inflates."""

import numpy as np
import pandas as pd

from tcm_lib.recommenders.augmentation import augment
from tcm_lib.study.corpora import TEST_SHARE


def augment_then_split(cases: pd.DataFrame, anchor: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A random 70/30 split of the augmented rows.

    The test rows' `copy` column marks those whose case is also in training, in some order.
    """
    rows = augment(cases.reset_index(drop=True), anchor).reset_index(drop=True)
    held = np.random.default_rng(0).permutation(len(rows)) < TEST_SHARE * len(rows)
    contents = pd.Series(
        zip(*(map(frozenset, rows[c]) for c in ("symptoms", "herbs")), strict=True)
    )
    return rows[~held], rows[held].assign(copy=contents[held].isin(set(contents[~held])))
