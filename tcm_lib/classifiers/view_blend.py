"""Kernel ridge regression over several views of a formula's herbs. docs/blend.md has the method."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat
from scipy import sparse

from tcm_lib.classifiers.classifier import Classifier
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import State
from tcm_lib.core.regression import (
    Kernel,
    kernel_ridge,
    link,
    logistic_weights,
    logit,
    products,
    remembered,
)
from tcm_lib.core.vocabulary import Vocabulary, unit_rows
from tcm_lib.embeddings.word2vec_format import Vectors
from tcm_lib.evaluation.splits import inner_folds

View = Literal["herbs", "characters", "properties", "categories", "company"]
Features = list[sparse.csr_array]  # a matrix per view, with a unit row per formula
PENALTIES = (0.5, 0.2, 1.3)  # the first serves where there are too few formulas to choose
SHARPNESS = 2.0
TEACHER_WEIGHT = 2  # in views
HELD_OUT = 2000
CALIBRATION = np.array([3, 0.5, 0, 0, -1.5], np.float32)  # before any held-out formula is seen


class Blend(Classifier):
    views: tuple[View, ...] = Field(default=get_args(View), min_length=1)
    # The nth herb weighs n to the minus one of these, chosen within training. 0 ignores the order.
    decays: tuple[NonNegativeFloat, ...] = Field(default=(0.25, 0.0, 0.6), min_length=1)
    # Further views, of which a saved model holds its own copy: vectors by herb (or a word2vec
    # file), and the answers of blends that were fitted to other labelled formulas.
    vectors: Vectors = None
    teachers: tuple["Blend", ...] = Field(default=(), exclude=True, repr=False)

    def _learn(self, formulas: pd.DataFrame) -> State:
        herbs, targets = formulas["herbs"].tolist(), self.labels.matrix(formulas["labels"])
        self.state.update(self._describe_herbs(herbs), teachers=[t.state for t in self.teachers])
        rng, taught = np.random.default_rng(self.seed), self._taught(herbs)
        kernels = {d: self._kernel_among(herbs, taught, d) for d in self.decays}
        decay, penalty, calibration = self.decays[0], PENALTIES[0], CALIBRATION
        if folds := inner_folds(formulas, HELD_OUT, rng):
            truth = np.concatenate([targets[held].toarray() for held in folds])
            trials = {d: self._held_out(kernels[d], targets, folds, rng) for d in self.decays}
            decay, number = min(
                product(self.decays, range(len(PENALTIES))),
                key=lambda choice: ((trials[choice[0]][choice[1]] - truth) ** 2).sum(),
            )
            penalty, evidence = PENALTIES[number], self._evidence(trials[decay][number])
            calibration = logistic_weights(evidence, truth, CALIBRATION, not self.multi_label)
            self.state["threshold"] = _best_threshold(link(evidence @ calibration, False), truth)
        rows = np.arange(len(herbs))
        centres, [weights] = self._solve(kernels[decay], targets, rows, [penalty], rng)
        return {
            "decay": decay,
            "penalty": penalty,
            "centres": [herbs[row] for row in centres],
            "weights": weights,
            "calibration": calibration,
            "parameter_count": weights.size + len(calibration),
        }

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        features = self._features(formulas, self.state["decay"]) + self._taught(formulas)
        scores = _kernel(self._centres, features).T @ self.state["weights"] + self.base_rates
        return link(self._evidence(scores) @ self.state["calibration"], not self.multi_label)

    def _understands(self, herbs: list[str]) -> bool:
        return any(herb in self._described for herb in herbs)

    def _describe_herbs(self, formulas: list[list[str]]) -> State:
        """The views cover the dictionary too, so a herb that training lacks still counts."""
        from tcm_lib.classifiers.herb_views import named_view, vector_views
        from tcm_lib.data.dictionaries import herb_names

        herbs = Vocabulary.of([self.herbs.names, list(herb_names())])
        uses = herbs.matrix(formulas).sum(axis=0)
        views = [named_view(view, herbs.names, uses, formulas) for view in self.views]
        if self.vectors is not None:
            if not self.vectors.index.isin(self.herbs.names).any():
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
    def _centres(self) -> Features:
        centres = self.state["centres"]
        return self._features(centres, self.state["decay"]) + self._taught(centres)

    @cached_property
    def _teachers(self) -> list["Blend"]:
        return [Blend().restore(state) for state in self.state["teachers"]]

    def _features(self, formulas: list[list[str]], decay: float) -> Features:
        padded = self._described.padded(formulas)
        rows, places = padded.nonzero()
        herbs = padded[rows, places] - 1
        weights = (places + 1).astype(np.float32) ** -decay * self.state["idf"][herbs]
        matrix = sparse.csr_array((weights, (rows, herbs)), (len(formulas), len(self._described)))
        return [unit_rows(matrix @ view) for view in self.state["views"]]

    def _taught(self, formulas: list[list[str]]) -> Features:
        if not self._teachers:
            return []
        answers = [t.predict_proba(formulas) ** 0.5 - t.base_rates**0.5 for t in self._teachers]
        return [unit_rows(sparse.csr_array(np.hstack(answers)))] * TEACHER_WEIGHT

    def _kernel_among(self, formulas: list[list[str]], taught: Features, decay: float) -> Kernel:
        def features(rows: np.ndarray) -> Features:
            own = self._features([formulas[row] for row in rows], decay)
            return own + [view[rows] for view in taught]

        return remembered(lambda left, right: _kernel(*map(features, (left, right))), len(formulas))

    def _solve(
        self,
        kernel: Kernel,
        targets: sparse.csr_array,
        rows: np.ndarray,
        penalties: Sequence[float],
        rng: np.random.Generator,
        trial: bool = False,
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        centres, weights = kernel_ridge(
            lambda left, right: kernel(rows[left], rows[right]),
            lambda chosen: targets[rows[chosen]].toarray() - self.base_rates,
            np.ones(len(rows), np.float32),
            penalties,
            rng,
            trial,
        )
        return rows[centres], weights

    def _held_out(
        self,
        kernel: Kernel,
        targets: sparse.csr_array,
        folds: list[np.ndarray],
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Scores shaped (penalties, held-out formulas, labels)."""
        scores = []
        for held in folds:
            rest = np.flatnonzero(~held)
            centres, weights = self._solve(kernel, targets, rest, PENALTIES, rng, trial=True)
            scores.append(kernel(centres, np.flatnonzero(held)).T @ np.stack(weights))
        return np.concatenate(scores, axis=1) + self.base_rates

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        """What calibration weighs: the score, its logit and gap to the best, the rate, and 1."""
        odds, rates = logit(scores.clip(0.02, 0.98)), logit(self.base_rates.clip(1e-4, 1 - 1e-4))
        gaps = (scores - scores.max(axis=1, keepdims=True)) * self.multi_label
        return np.stack(np.broadcast_arrays(scores, odds, gaps, rates, 1), axis=-1)


def _best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Half the best micro F1, which is where a cut on calibrated probabilities reaches it."""
    hits = truth.ravel()[np.argsort(-probabilities.ravel())].cumsum()
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max())


def _kernel(left: Features, right: Features) -> np.ndarray:
    """The mean of a Gaussian kernel per view."""
    blocks = (np.exp(SHARPNESS * (products(*pair) - 1)) for pair in zip(left, right, strict=True))
    return np.asarray(sum(blocks)) / len(left)
