"""What the pretraining models share: they learn herb vectors by guessing a hidden herb."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from tcm_lib.core.columns import name_lists, with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import Model, State
from tcm_lib.core.rare_names import without_private_names
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.embeddings.word2vec_format import write_vectors

MAX_HERBS, MAX_LENGTH = 20_000, 500
GAP = "?"  # marks the place of the herb to guess


class Pretrained(Model):
    """A model supplies `_learn`, whose state holds `vectors`, and `_guess`."""

    width: PositiveInt = 100

    def _learn(self, formulas: np.ndarray) -> State:
        """Learn from right-padded herb positions, counted from 1, of two or more herbs a row."""
        raise NotImplementedError

    def _guess(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        """A score per row and herb. Each row's entry at its place is to be ignored."""
        raise NotImplementedError

    @property
    def vectors(self) -> pd.DataFrame:
        """A row per herb, commonest first."""
        return pd.DataFrame(self.state["vectors"], self.herbs.names)

    def _herb_vectors(self) -> np.ndarray:
        return self.vectors.to_numpy()

    @property
    def history(self) -> pd.DataFrame:
        return pd.DataFrame(self.state["history"])

    def fit(self, formulas: pd.DataFrame) -> Self:
        """Learn from a table whose `herbs` column holds lists of names."""
        rows = with_lists(without_private_names(formulas), "herbs")["herbs"]
        rows = rows[rows.map(len) > 1]
        if rows.empty:
            raise InputError("Pretraining needs formulas of two or more herbs.")
        counts = rows.explode().value_counts()
        if len(counts) > MAX_HERBS or rows.map(len).max() > MAX_LENGTH:
            raise InputError(
                f"Pretraining takes {MAX_HERBS:,} herbs at most, and {MAX_LENGTH} a formula."
            )
        known = {"herbs": counts.index.tolist(), "counts": counts.to_numpy()}
        return self._fit_with(lambda draft: draft._learn(draft.restore(known).herbs.padded(rows)))

    def guess(self, formulas: Iterable[Sequence[str]]) -> pd.DataFrame:
        """A score for each herb as the filling of each formula's "?". Unknown herbs are skipped."""
        formulas = name_lists(formulas, "herbs")
        if not all(GAP in herbs and len(herbs) <= MAX_LENGTH for herbs in formulas):
            raise InputError(f"Give up to {MAX_LENGTH} herbs, and '{GAP}' for the missing one.")
        padded = Vocabulary([*self.herbs.names, GAP]).padded(formulas)
        gaps = padded > len(self.herbs)
        scores = self._guess(np.where(gaps, 1, padded), gaps.argmax(axis=1))
        scores[self.herbs.matrix(formulas).nonzero()] = -np.inf  # no herb occurs twice
        return pd.DataFrame(scores, columns=self.herbs.names)

    def nearest(self, herb: str, count: int = 5, at_least: int = 1) -> pd.Series:
        """The most alike herbs by cosine, among those seen in `at_least` formulas."""
        if herb not in self.herbs:
            raise InputError(f"The herb '{herb}' was not in the pretraining formulas.")
        directions = self.directions()
        cosines = (directions @ directions.loc[herb])[self.state["counts"] >= at_least]
        return cosines.drop(herb, errors="ignore").nlargest(count)

    def directions(self) -> pd.DataFrame:
        """The vectors less their mean, at length 1, so that their products are cosines."""
        centred = self.vectors - self.vectors.mean()
        return centred.div(np.linalg.norm(centred, axis=1).clip(1e-12), axis=0)

    def save(self, path: str | Path) -> None:
        """Write the vectors as word2vec text, which a classifier takes as `vectors`."""
        write_vectors(self.vectors, path)
