"""The contract of every recommender. A model supplies `_learn` and `_score`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd

from tcm_lib.core.columns import name_lists, with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import Model, State
from tcm_lib.core.rare_names import without_private_names
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.evaluation.ranking import top_columns

Queries: TypeAlias = Iterable[Sequence[str]] | pd.DataFrame
CHUNK = 4096  # cases scored at once
MAX_NAMES = 20_000  # of symptoms, and of herbs
MAX_EXAMPLES = 50_000  # training cases kept, for `recommend` to show the most similar


class Recommender(Model):
    family: ClassVar = "recommenders"

    def _learn(self, cases: pd.DataFrame) -> State:
        """Learn from checked cases. `symptoms`, `herbs` and `base_rates` are ready."""
        raise NotImplementedError

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        """A score per case and herb, for cases that pass `_understands`."""
        raise NotImplementedError

    def _understands(self, cases: pd.DataFrame) -> np.ndarray:
        known = self.symptoms.positions.keys()
        return np.array([not known.isdisjoint(names) for names in cases["symptoms"]], bool)

    @cached_property
    def symptoms(self) -> Vocabulary:
        return Vocabulary(self.state["symptoms"])

    @property
    def symptom_vectors(self) -> pd.DataFrame:
        """What the model has learned of each symptom, as a row of numbers."""
        return pd.DataFrame(self._symptom_vectors(), self.symptoms.names, copy=True)

    def _symptom_vectors(self) -> np.ndarray:
        raise InputError(f"This {self.name} model learns no vectors.")

    def fit(self, cases: pd.DataFrame) -> Self:
        """Learn from a table whose `symptoms` and `herbs` columns hold lists of names."""
        return self._fit_with(lambda draft: draft._learn(draft._start(cases)))

    def _start(self, cases: pd.DataFrame) -> pd.DataFrame:
        cases = with_lists(without_private_names(cases), "symptoms", "herbs")
        symptoms, herbs = Vocabulary.of(cases["symptoms"]), Vocabulary.of(cases["herbs"])
        for kind, vocabulary in {"symptoms": symptoms, "herbs": herbs}.items():
            if not 0 < len(vocabulary) <= MAX_NAMES:
                raise InputError(
                    f"The cases name {len(vocabulary):,} different {kind}, and a model takes 1 to "
                    f"{MAX_NAMES:,}."
                )
        base_rates = (herbs.matrix(cases["herbs"]).sum(axis=0) / len(cases)).astype(np.float32)
        kept = cases.sample(min(len(cases), MAX_EXAMPLES), random_state=0)
        self.restore(
            {
                "symptoms": symptoms.names,
                "herbs": herbs.names,
                "base_rates": base_rates,
                "examples": [symptoms.matrix(kept["symptoms"]), herbs.matrix(kept["herbs"])],
            }
        )
        return cases

    def scores(self, symptoms: Queries) -> pd.DataFrame:
        """A row per case and a column per herb. A case with no known symptom gets base rates."""
        blocks = list(self.score_blocks(symptoms))
        tables = [pd.DataFrame(scores, columns=herbs, copy=False) for herbs, scores in blocks]
        tables = tables or [pd.DataFrame(columns=self.herbs.names, dtype=np.float32)]
        return pd.concat(tables, ignore_index=True)

    def rank(self, symptoms: Queries, k: int = 20) -> list[list[str]]:
        """The k best herbs for each case, best first."""
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}.")
        return [
            row
            for herbs, scores in self.score_blocks(symptoms)
            for row in np.array(herbs, object)[top_columns(scores, k)].tolist()
        ]

    def recommend(self, symptoms: str | Sequence[str], k: int = 10) -> pd.DataFrame:
        """The k best herbs for one case, with reasons and safety flags. For research only."""
        from tcm_lib.recommenders.advice.answers import recommend

        return recommend(self, symptoms, k)

    def sample_answers(self) -> np.ndarray:
        first = self.symptoms.names[:4]
        return self.scores([first[:1], first[1:], first[::-1]]).to_numpy()

    def score_blocks(self, queries: Queries) -> Iterator[tuple[list[str], np.ndarray]]:
        """The herbs and their scores, for as many cases at a time as take little memory."""
        if isinstance(queries, pd.DataFrame):
            # Whatever tells the answer is withheld, so that no model can read it by accident.
            cases = with_lists(queries, "symptoms").filter(["symptoms", "text"])
        else:
            cases = pd.DataFrame({"symptoms": name_lists(queries, "symptoms")})
        for start in range(0, len(cases), CHUNK):
            yield self._scored(cases[start : start + CHUNK])

    def _scored(self, cases: pd.DataFrame) -> tuple[list[str], np.ndarray]:
        scores = np.tile(self.base_rates, (len(cases), 1))
        if (understood := self._understands(cases)).any():
            scores[understood] = self._score(cases[understood])
        return self.herbs.names, scores
