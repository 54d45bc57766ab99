"""The missing-herb test: hide one herb of each held-out formula, and see where it is ranked."""

import numpy as np
import pandas as pd

from tcm_lib.core.model import State
from tcm_lib.embeddings.pretrained import GAP, Pretrained


class Frequency(Pretrained):
    """The baseline: the commonest herbs that the formula does not yet hold."""

    def _learn(self, formulas: np.ndarray) -> State:
        return {}

    def _guess(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        return np.tile(self.state["counts"].astype(float), (len(formulas), 1))


def hide(formulas: pd.DataFrame) -> tuple[list[list[str]], list[str]]:
    """Each formula with a gap at a random place, the same for every model, and what was there."""
    rows = formulas["herbs"].tolist()
    places = np.random.default_rng(0).integers(list(map(len, rows)))
    hidden = [herbs[place] for herbs, place in zip(rows, places, strict=True)]
    pairs = zip(rows, hidden, strict=True)
    return [[GAP if herb == gone else herb for herb in herbs] for herbs, gone in pairs], hidden


def hidden_ranks(model: Pretrained, test: pd.DataFrame) -> np.ndarray:
    """The rank of each hidden herb, from 1. A herb that training lacks ranks infinitely low."""
    gapped, hidden = hide(test)
    scores = model.guess(gapped)
    order = np.argsort(-scores.to_numpy(), axis=1, kind="stable")
    found = order == scores.columns.get_indexer(hidden)[:, None]
    return np.where(found.any(axis=1), found.argmax(axis=1) + 1, np.inf)
