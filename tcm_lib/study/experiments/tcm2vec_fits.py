"""The cached jobs of TCM2Vec's experiments, other than cross-validation."""

import numpy as np
import pandas as pd

from tcm_lib.classifiers.neural import NeuralClassifier
from tcm_lib.study.fitting.fits import fit


def authors_split(formulas: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The released code's split: one shuffle, the first 90% for training, and copies ignored."""
    shuffled = formulas.iloc[np.random.RandomState(100).permutation(len(formulas))]
    cut = int(0.9 * len(formulas))
    return shuffled[:cut], shuffled[cut:]


def scores_by_epoch(model: NeuralClassifier, formulas: pd.DataFrame) -> np.ndarray:
    """The score on the authors' test rows after each epoch. Their rule reports the highest."""
    train, test = authors_split(formulas)
    fitted = fit(model, train[train["labels"].map(bool)], validation=test).model
    return fitted.history.iloc[:, -1].to_numpy()


def encoder_tables(model: NeuralClassifier, formulas: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A detached encoder's two tables, before and after training."""
    fitted = fit(model, formulas).model
    tables = {}
    for name, start in fitted.starting_tables().items():
        tables[f"{name} before"] = pd.DataFrame(start, fitted.herbs.names)
        tables[f"{name} after"] = fitted.table(name)
    return tables
