"""A learned tagger: a character CRF proposes spans, and a logistic model judges whole ones.

The CRF finds names that nobody has listed. The judge is better at known words, because it weighs
the whole span and the sentence's topic. All settings were chosen on the `ner` development set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycrfsuite

from tcm_lib.text.entities import KINDS, Span, disjoint
from tcm_lib.text.tagger_features import Example, Memory, character_features, span_features, tags

_FOLDS = 5
_CRF_SETTINGS = {"c1": 0.0, "c2": 1.0, "max_iterations": 80}
_JUDGE_PENALTY = 1.4
_JUDGE_SHARE = 0.75
_THRESHOLD = 0.35  # F1 is highest at about half its own value


@dataclass(frozen=True)
class Tagger:
    crf: bytes
    weights: dict[str, float]
    bias: float
    memory: Memory

    def spans(self, text: str, found: list[Span]) -> list[Span]:
        """The spans of one normalised sentence, given what the dictionaries found in it."""
        remembered = self.memory.find(text)
        chances = self._chances(character_features(text, found, remembered))
        scores = dict(chances)
        for span, features in span_features(text, found, remembered).items():
            logit = self.bias + sum(self.weights.get(name, 0) * x for name, x in features.items())
            judged = 1 / (1 + np.exp(-logit))
            scores[span] = _JUDGE_SHARE * judged + (1 - _JUDGE_SHARE) * chances.get(span, 0)
        likely = [span for span, score in scores.items() if score > _THRESHOLD]
        return disjoint(sorted(likely, key=lambda span: -scores[span]))

    def _chances(self, features: list[list[str]]) -> dict[Span, float]:
        """Each plausible span's probability, taken as that of its least likely character."""
        crf = pycrfsuite.Tagger()
        crf.open_inmemory(self.crf)
        crf.set(features)
        labels, length = set(crf.labels()), len(features)

        def chance(tag: str, at: int) -> float:
            return crf.marginal(tag, at) if tag in labels else 0.0

        chances = {}
        for kind in KINDS:
            for start in range(length):
                chances[Span(start, start + 1, kind)] = chance(f"S-{kind}", start)
                so_far = chance(f"B-{kind}", start)
                for last in range(start + 1, length):
                    if so_far < 0.01:
                        break
                    chances[Span(start, last + 1, kind)] = min(so_far, chance(f"E-{kind}", last))
                    so_far = min(so_far, chance(f"I-{kind}", last))
        return chances


def train_tagger(examples: Sequence[Example]) -> Tagger:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    trainer = pycrfsuite.Trainer(params=_CRF_SETTINGS, verbose=False)
    candidates, right = [], []
    for fold in range(_FOLDS):
        # A sentence must not remember its own answers, or the models would trust memory blindly.
        memory = Memory([each for at, each in enumerate(examples) if at % _FOLDS != fold])
        for text, marked, found in examples[fold::_FOLDS]:
            remembered = memory.find(text)
            ours = [span for span in marked if span.kind in KINDS]
            trainer.append(character_features(text, found, remembered), tags(len(text), ours))
            for span, features in span_features(text, found, remembered).items():
                candidates.append(features)
                right.append(span in ours)
    with TemporaryDirectory() as folder:
        trainer.train(str(path := Path(folder) / "crf"))
        crf = path.read_bytes()
    vectoriser = DictVectorizer()
    judge = LogisticRegression(alpha=_JUDGE_PENALTY, max_iter=300)
    judge.fit(vectoriser.fit_transform(candidates), right)
    weights = dict(zip(vectoriser.feature_names_, judge.coef_[0].tolist(), strict=True))
    return Tagger(crf, weights, float(judge.intercept_[0]), Memory(examples))
