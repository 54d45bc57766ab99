"""Kernel ridge regression over several views of a formula's herbs. docs/blend.md has the method."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, field_validator
from scipy import sparse

from tcm_lib.classifiers.base import Classifier
from tcm_lib.core.errors import InputError
from tcm_lib.core.kernels import kernel_ridge, products
from tcm_lib.core.model import State
from tcm_lib.core.vocabulary import Vocabulary, unit_rows
from tcm_lib.embeddings.word2vec_format import read_vectors
from tcm_lib.evaluation.stacking import inner_folds, link, logistic_weights, logit

View = Literal["herbs", "characters", "properties", "categories"]
PENALTIES = (0.5, 0.15, 1.5)  # the first serves where there are too few formulas to choose
SHARPNESS = 2.0
HELD_OUT = 2000
CALIBRATION = np.array([6, 0, 0, -3], np.float32)  # before any held-out formula is seen


class Blend(Classifier):
    views: tuple[View, ...] = Field(
        ("herbs", "characters", "properties", "categories"), min_length=1
    )
    # The nth herb weighs n to the minus one of these, chosen within training. 0 ignores the order.
    decays: tuple[NonNegativeFloat, ...] = Field((0.5, 0.0, 1.0), min_length=1)
    # Further views: vectors by herb, or a word2vec file. A saved model holds its own copy.
    vectors: pd.DataFrame | None = Field(None, exclude=True, repr=False)

    @field_validator("vectors", mode="before")
    @classmethod
    def _read_file(cls, vectors: Any) -> Any:
        return read_vectors(vectors) if isinstance(vectors, str | Path) else vectors

    def _learn(self, formulas: pd.DataFrame) -> State:
        self.state.update(self._describe_herbs(formulas))
        rng, targets = np.random.default_rng(self.seed), self.labels.matrix(formulas["labels"])
        places = self._places(formulas["herbs"].tolist())
        decay, penalty, calibration = self.decays[0], PENALTIES[0], CALIBRATION
        if folds := inner_folds(formulas, HELD_OUT, rng):
            truth = np.concatenate([targets[held].toarray() for held in folds])
            trials = {d: self._held_out(places, targets, d, folds, rng) for d in self.decays}
            decay, number = min(
                product(self.decays, range(len(PENALTIES))),
                key=lambda choice: ((trials[choice[0]][choice[1]] - truth) ** 2).sum(),
            )
            penalty, evidence = PENALTIES[number], self._evidence(trials[decay][number])
            calibration = logistic_weights(evidence, truth, CALIBRATION, not self.multi_label)
        centres, [weights] = self._solve(self._features(places, decay), targets, [penalty], rng)
        return {
            "decay": decay,
            "penalty": penalty,
            "centres": places[centres],
            "weights": weights,
            "calibration": calibration,
            "parameter_count": weights.size + len(calibration),
        }

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        features = self._features(self._places(formulas), self.state["decay"])
        scores = _kernel(self._centres, features).T @ self.state["weights"] + self.base_rates
        return link(self._evidence(scores) @ self.state["calibration"], not self.multi_label)

    def _understands(self, herbs: list[str]) -> bool:
        return any(herb in self._described for herb in herbs)

    def _describe_herbs(self, formulas: pd.DataFrame) -> State:
        """The views cover the dictionary too, so a herb that training lacks still says something."""
        from tcm_lib.classifiers.views import tag_view, vector_views
        from tcm_lib.data.dictionaries import herb_names

        herbs = Vocabulary.of([self.herbs.names, list(herb_names())])
        uses = herbs.matrix(formulas["herbs"]).sum(axis=0)
        views = [tag_view(view, herbs.names, uses) for view in self.views]
        if self.vectors is not None:
            if not self.vectors.index.astype(str).isin(self.herbs.names).any():
                raise InputError("The vectors cover none of the formulas' herbs. Check the names.")
            views += vector_views(self.vectors, herbs.names, uses)
        # Codes have no properties, and then those views tell no two formulas apart.
        views = [view for view in views if view[uses > 0].nnz] or views
        idf = 1 + np.log((1 + len(formulas)) / (1 + uses))
        return {"described": herbs.names, "idf": idf.astype(np.float32), "views": views}

    @cached_property
    def _described(self) -> Vocabulary:
        return Vocabulary(self.state["described"])

    @cached_property
    def _centres(self) -> list[sparse.csr_array]:
        return self._features(self.state["centres"], self.state["decay"])

    def _places(self, formulas: list[list[str]]) -> sparse.csr_array:
        """Each herb's place in each formula, counted from 1."""
        padded = self._described.padded(formulas)
        rows, places = padded.nonzero()
        entries = (places + 1).astype(np.float32), (rows, padded[rows, places] - 1)
        return sparse.csr_array(entries, shape=(len(formulas), len(self._described)))

    def _features(self, places: sparse.csr_array, decay: float) -> list[sparse.csr_array]:
        weights = places.copy()
        weights.data = places.data**-decay * self.state["idf"][places.indices]
        return [unit_rows(weights @ view) for view in self.state["views"]]

    def _solve(
        self,
        features: list[sparse.csr_array],
        targets: sparse.csr_array,
        penalties: Sequence[float],
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        return kernel_ridge(
            lambda left, right: _kernel(_rows(features, left), _rows(features, right)),
            lambda rows: targets[rows].toarray() - self.base_rates,
            np.ones(targets.shape[0], np.float32),
            penalties,
            rng,
        )

    def _held_out(
        self,
        places: sparse.csr_array,
        targets: sparse.csr_array,
        decay: float,
        folds: list[np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Scores shaped (penalties, held-out formulas, labels)."""
        features, scores = self._features(places, decay), []
        for held in folds:
            kept = _rows(features, ~held)
            centres, weights = self._solve(kept, targets[~held], PENALTIES, rng)
            scores.append(
                _kernel(_rows(kept, centres), _rows(features, held)).T @ np.stack(weights)
            )
        return np.concatenate(scores, axis=1) + self.base_rates

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        """What calibration weighs: the score, its gap to the best, the label's rate and 1."""
        rates = logit(self.base_rates.clip(1e-4, 1 - 1e-4))
        gaps = scores - scores.max(axis=1, keepdims=True)
        return np.stack(np.broadcast_arrays(scores, gaps * self.multi_label, rates, 1), axis=-1)


def _rows(features: list[sparse.csr_array], rows: np.ndarray) -> list[sparse.csr_array]:
    return [view[rows] for view in features]


def _kernel(left: list[sparse.csr_array], right: list[sparse.csr_array]) -> np.ndarray:
    """The mean of a Gaussian kernel per view."""
    blocks = (np.exp(SHARPNESS * (products(*pair) - 1)) for pair in zip(left, right, strict=True))
    return np.asarray(sum(blocks)) / len(left)
