"""Kernel ridge regression and small networks, stacked and calibrated. See docs/blend.md."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, NonNegativeInt, model_validator
from scipy import sparse

from tcm_lib.core.batches import merge_rows
from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import with_patients
from tcm_lib.core.model import State
from tcm_lib.core.rare_names import MIN_PATIENTS
from tcm_lib.core.regression import logistic_weights, logit, shares, sigmoid
from tcm_lib.core.vocabulary import Vocabulary, chinese_ngrams, unit_rows
from tcm_lib.evaluation.splits import inner_folds
from tcm_lib.recommenders.blend import kernel_member, network_member
from tcm_lib.recommenders.blend.member_inputs import (
    Examples,
    Inputs,
    common_grams,
    spellings,
)
from tcm_lib.recommenders.recommender import CHUNK, Recommender

HELD_OUT = (300, 1200)  # half the cases are held out in turn to weigh the members, within these
CELLS = 3_000_000  # held-out predictions kept per member
UNCHANGED = np.array([1, 0], np.float32)  # the slope and offset that leave logits as they are
FLATTEST = 0.1
FLOOR, CEILING = 0.2, 0.995  # of a score; the floor is a share of the herb's rate


class Trial(NamedTuple):
    """A fold's held-out cases."""

    added: np.ndarray  # to the rates, by case, herb and member
    rates: np.ndarray
    truth: np.ndarray


class Blend(Recommender):
    """The default recommender. Its scores are probabilities."""

    kernel: bool = True
    networks: NonNegativeInt = 3
    characters: NonNegativeFloat = 0.7  # the weight of a symptom's characters beside its name
    narrative: bool = False  # also read the `text` column, less herbs, formulas and treatments

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if not (self.kernel or self.networks):
            raise ValueError("it needs the kernel or at least one network.")
        return self

    def _learn(self, cases: pd.DataFrame) -> State:
        cases = with_patients(cases)
        rng, texts = np.random.default_rng(self.seed), self._texts(cases)
        self.state["grams"] = _narrative_grams(cases, texts) if self.narrative else {}
        inputs, targets = self._inputs(cases, texts), self.herbs.matrix(cases["herbs"])
        keys = np.fromiter(zip(map(frozenset, cases["symptoms"]), texts, strict=True), object)

        def fit_members(rows: np.ndarray, trial: bool) -> State:
            merged = merge_rows(keys[rows], targets[rows])
            examples = Examples(inputs.rows(rows[merged.rows]), merged.targets, merged.counts)
            return self._fit_members(examples, trial, rng)

        trials, folds = [], inner_folds(cases, np.clip(len(cases) // 2, *HELD_OUT), rng)
        for held in folds:
            members = fit_members(np.flatnonzero(~held), trial=True)
            rows = rng.permutation(np.flatnonzero(held))[: CELLS // len(self.herbs) // len(folds)]
            seen = targets[~held].sum(axis=0) > 0  # a fitted model scores no other herb
            trials.append(self._trial(members, inputs.rows(rows), targets[rows].toarray(), seen))
        weights, logits = _stack(trials, self._prior) if trials else (self._prior, UNCHANGED)

        members = fit_members(np.arange(len(cases)), trial=False)
        if self.kernel:
            members["kernel"] = kernel_member.mix(
                members["kernel"], weights[: len(kernel_member.MEMBERS)]
            )
        learned = [value for name in ("kernel", "network") for value in members[name].values()]
        if trials:  # its scores need no further calibration
            members["calibration"] = [[0, 1], [0, 1]]
        return members | {
            "shares": weights.astype(np.float32),
            "logits": logits,
            "parameter_count": sum(v.size for v in learned if isinstance(v, np.ndarray)),
        }

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        inputs, state = self._inputs(cases, self._texts(cases)), self.state
        scores = np.tile(state["rates"], (len(cases), 1))
        if self.networks:
            scores += state["shares"][-1] * (
                network_member.predict(state["network"], inputs) - scores
            )
        if self.kernel:
            scores += kernel_member.predict(state["kernel"], inputs, self._spellings)
        slope, offset = state["logits"]
        return sigmoid(slope * _logits(scores, state["rates"]) + offset)

    def _understands(self, cases: pd.DataFrame) -> np.ndarray:
        understood = super()._understands(cases)
        if self.narrative and not understood.all():
            rest = cases[~understood]
            understood[~understood] = self._inputs(rest, self._texts(rest)).grams.sum(axis=1) > 0
        return understood

    def _symptom_vectors(self) -> np.ndarray:
        return self.state["network"]["weights"] if self.networks else super()._symptom_vectors()

    def _herb_vectors(self) -> np.ndarray:
        return self.state["network"]["output"].T if self.networks else super()._herb_vectors()

    def _fit_members(self, examples: Examples, trial: bool, rng: np.random.Generator) -> State:
        # A fit takes its own rows' rates, which know nothing of the rows held out from it.
        counts = examples.counts
        rates = ((counts @ examples.targets + 0.5) / (counts.sum() + 1)).astype(np.float32)
        given = examples, self._spellings, rates
        networks = min(self.networks, 1) if trial else self.networks
        return {
            "rates": rates,
            "kernel": kernel_member.fit(*given, rng, trial) if self.kernel else {},
            "network": network_member.fit(*given, networks, rng) if networks else {},
        }

    def _trial(self, members: State, inputs: Inputs, truth: np.ndarray, seen: np.ndarray) -> Trial:
        added = (
            kernel_member.members(members["kernel"], inputs, self._spellings) if self.kernel else []
        )
        if self.networks:
            added.append(network_member.predict(members["network"], inputs) - members["rates"])
        return Trial(np.stack(added, axis=-1)[:, seen], members["rates"][seen], truth[:, seen])

    @property
    def _prior(self) -> np.ndarray:
        """The members' shares before any case is held out: kernel and networks count alike."""
        parts = [kernel_member.PRIOR] * self.kernel + [np.ones(1)] * bool(self.networks)
        return np.concatenate(parts) / len(parts)

    @cached_property
    def _spellings(self) -> sparse.csr_array:
        return spellings(self.symptoms.names, self.characters)

    def _inputs(self, cases: pd.DataFrame, texts: list[str]) -> Inputs:
        symptoms, weights = self.symptoms.matrix(cases["symptoms"]), self.state["grams"]
        if not weights:
            return Inputs(symptoms, symptoms[:, :0])
        known = Vocabulary(weights)
        blocks = range(0, len(texts), CHUNK)  # a text's n-grams take far more room than the text
        found = sparse.vstack(
            [known.matrix(map(chinese_ngrams, texts[i : i + CHUNK])) for i in blocks]
        )
        found.data *= np.fromiter(weights.values(), np.float32)[found.indices]
        return Inputs(symptoms, unit_rows(found))

    def _texts(self, cases: pd.DataFrame) -> list[str]:
        """Masked narratives. A case without one is told by its symptoms."""
        if not self.narrative:
            return [""] * len(cases)
        given = cases["text"] if "text" in cases else [""] * len(cases)
        return [
            self._mask(text if isinstance(text, str) and text.strip() else " ".join(symptoms))
            for text, symptoms in zip(given, cases["symptoms"], strict=True)
        ]

    @cached_property
    def _mask(self) -> Callable[[str], str]:
        from tcm_lib.data.dictionaries import formula_herbs, herb_names
        from tcm_lib.text.names import Names
        from tcm_lib.text.narratives import mask_answers

        herbs = herb_names().extended(Names(dict.fromkeys(self.herbs.names, ())))
        return partial(mask_answers, herbs=herbs, formulas=formula_herbs())


def _narrative_grams(cases: pd.DataFrame, texts: list[str]) -> dict[str, float]:
    if "text" not in cases or not any(
        isinstance(t, str) and chinese_ngrams(t) for t in cases["text"]
    ):
        raise InputError("A narrative model needs a 'text' column of Chinese case records.")
    if not (found := common_grams(texts, cases["group"])):
        raise InputError(f"A narrative model needs words that {MIN_PATIENTS} patients share.")
    return found


def _stack(trials: list[Trial], prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members' shares, and the slope and offset that calibrate the logit of their sum."""
    weights = shares([(t.added, t.truth - t.rates) for t in trials], prior).astype(np.float32)
    logits = np.hstack([_logits(t.rates + t.added @ weights, t.rates).ravel() for t in trials])
    features = np.stack([logits, np.ones_like(logits)], axis=-1)
    fitted = logistic_weights(features, np.hstack([t.truth.ravel() for t in trials]), UNCHANGED)
    # Where nothing can be learned, the slope is noise, and it must never turn the ranking over.
    return weights, fitted if fitted[0] > FLATTEST else UNCHANGED


def _logits(scores: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """A sum of regressions can stray past 0 and 1."""
    return logit(np.minimum(np.maximum(scores, FLOOR * rates), CEILING))
