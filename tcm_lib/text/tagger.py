"""A learned tagger in three steps.

A character CRF proposes spans, among them names that nobody has listed. A logistic judge weighs
each candidate's wording. A small network then ranks it, from both opinions, its rivals and the
way its word was marked in similar sentences. Settings were chosen by cross-validation on the
`ner` training and development sets.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tcm_lib.text.entities import Span, disjoint
from tcm_lib.text.tagger_crf import character_features, span_chances, train_crf
from tcm_lib.text.tagger_features import Candidates, candidates, first_opinion, ranker_features
from tcm_lib.text.tagger_memory import Example, Memory

Item = TypeVar("Item")

# Each step learns from opinions formed without the sentence's own answers, or it would trust
# them blindly. A memory is cheap to rebuild, so it leaves out less than a model does.
_MEMORY_FOLDS, _MODEL_FOLDS = 9, 3
_THRESHOLD = 0.33  # F1 is highest at about half its own value
# Every training sentence names something, so the ranker favours a lone candidate, however poor.
_LEAST_FIRST_OPINION = 0.1
_BATCH = 200  # sentences: each call to a model has its overhead, but a whole book would be large


@dataclass(frozen=True)
class Tagger:
    memory: Memory
    crf: bytes
    vectoriser: DictVectorizer
    judge: LogisticRegression
    ranker: Pipeline

    def spans(self, sentences: Sequence[tuple[str, list[Span]]]) -> Iterator[list[Span]]:
        """The spans of each normalised sentence, given what the dictionaries found in it."""
        for first in range(0, len(sentences), _BATCH):
            batch = [self._candidates(*sentence) for sentence in sentences[first : first + _BATCH]]
            for sentence, scores in zip(
                batch, _by_sentence(batch, self._scores(batch)), strict=True
            ):
                best_first = np.argsort(-scores, kind="stable")
                yield disjoint(sentence.spans[at] for at in best_first if scores[at] > _THRESHOLD)

    def _candidates(self, text: str, found: list[Span]) -> Candidates:
        characters = character_features(text, found, self.memory.find(text))
        return candidates(text, found, self.memory, span_chances(self.crf, characters))

    def _scores(self, batch: Sequence[Candidates]) -> np.ndarray:
        if not (wording := [each for sentence in batch for each in sentence.wording]):
            return np.empty(0)
        judged = self.judge.predict_proba(self.vectoriser.transform(wording))[:, 1]
        chances = np.concatenate([sentence.chances for sentence in batch])
        credible = first_opinion(chances, judged) > _LEAST_FIRST_OPINION
        return credible * self.ranker.predict_proba(_ranker_table(batch, judged))[:, 1]


def train_tagger(examples: Sequence[Example]) -> Tagger:
    crf, sentences = _crf_and_unseen_candidates(examples)
    right = [
        span in example.marked
        for example, sentence in zip(examples, sentences, strict=True)
        for span in sentence.spans
    ]
    folds = [at % _MODEL_FOLDS for at, sentence in enumerate(sentences) for _ in sentence.spans]
    vectoriser = DictVectorizer()
    wording = vectoriser.fit_transform(each for sentence in sentences for each in sentence.wording)
    judge = LogisticRegression(max_iter=300)
    judged = cross_val_predict(
        judge, wording, right, cv=PredefinedSplit(folds), method="predict_proba"
    )
    ranker = _train_ranker(_ranker_table(sentences, judged[:, 1]), right)
    return Tagger(Memory(examples), crf, vectoriser, judge.fit(wording, right), ranker)


def _crf_and_unseen_candidates(examples: Sequence[Example]) -> tuple[bytes, list[Candidates]]:
    """The CRF of all examples, and each one's candidates from a CRF and a memory without it."""
    memories = [Memory(_without(examples, fold, _MEMORY_FOLDS)) for fold in range(_MEMORY_FOLDS)]
    lessons = [
        (character_features(text, found, memory.find(text)), marked)
        for (text, marked, found), memory in zip(examples, cycle(memories))
    ]
    crfs = [train_crf(_without(lessons, fold, _MODEL_FOLDS)) for fold in range(_MODEL_FOLDS)]
    return train_crf(lessons), [
        candidates(text, found, memory, span_chances(crf, characters))
        for (text, _, found), (characters, _), memory, crf in zip(
            examples, lessons, cycle(memories), cycle(crfs)
        )
    ]


def _train_ranker(table: np.ndarray, right: Sequence[bool]) -> Pipeline:
    network = MLPClassifier(hidden_layer_sizes=(128,), alpha=0.05, max_iter=15, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopped early
        return make_pipeline(StandardScaler(), network).fit(table, right)


def _without(items: Sequence[Item], fold: int, folds: int) -> list[Item]:
    return [item for at, item in enumerate(items) if at % folds != fold]


def _by_sentence(sentences: Sequence[Candidates], values: np.ndarray) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(sentence.spans) for sentence in sentences])[:-1])


def _ranker_table(sentences: Sequence[Candidates], judged: np.ndarray) -> np.ndarray:
    pairs = zip(sentences, _by_sentence(sentences, judged), strict=True)
    rows = [ranker_features(sentence, own) for sentence, own in pairs if sentence.spans]
    return np.arcsinh(10 * np.vstack(rows))  # like a logarithm, for counts and chances alike
