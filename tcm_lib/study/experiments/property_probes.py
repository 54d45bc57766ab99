"""Two questions about a learned table of herb vectors: is it sparse, and does it know the herbs?"""

import numpy as np
import pandas as pd

from tcm_lib.core.regression import ridge

PENALTY = 0.3  # of the probe, per herb, on standardised columns
FOLDS = 5


def sparseness(table: pd.DataFrame | np.ndarray) -> np.ndarray:
    """Hoyer's measure for each row: 0 when all entries are equally large, 1 when one is all."""
    values = np.asarray(table, float)
    root = np.sqrt(values.shape[1])
    spread = np.abs(values).sum(axis=1) / np.linalg.norm(values, axis=1).clip(1e-12)
    return (root - spread.clip(1)) / (root - 1)


def agreement(table: pd.DataFrame, real: pd.DataFrame) -> np.ndarray:
    """For each herb of `real`, the cosine of its properties with a guess from its row of `table`.

    A learned column need not stand for any one property, so the guess is a ridge regression fitted
    to the other herbs. Both sides are taken from the average herb, so knowing nothing scores 0.
    """
    inputs, targets = table.loc[real.index].to_numpy(float), real.to_numpy(float)
    inputs = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0).clip(1e-12)
    cosines = np.empty(len(real))
    for fold in range(FOLDS):
        held = np.arange(len(real)) % FOLDS == fold
        x, y = inputs - inputs[~held].mean(axis=0), targets - targets[~held].mean(axis=0)
        weights = ridge(x[~held].T @ x[~held], x[~held].T @ y[~held], PENALTY * len(x))
        guess, truth = x[held] @ weights, y[held]
        lengths = np.linalg.norm(guess, axis=1) * np.linalg.norm(truth, axis=1)
        cosines[held] = (guess * truth).sum(axis=1) / lengths.clip(1e-12)
    return cosines
