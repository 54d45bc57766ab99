"""What the training sentences say about a word: how it was marked, and in what company."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from tcm_lib.text.entities import KINDS, Span
from tcm_lib.text.names import Names

_LONGEST_WORD = 12
_USUAL_RATE = 0.3  # assumed for a word without precedents
_CHANCE_SIMILARITY = 0.15  # a precedent this similar counts as much as that assumption


class Example(NamedTuple):
    """A normalised sentence, its marked spans, and what the dictionaries find in it."""

    text: str
    marked: list[Span]
    found: list[Span]


class _Precedents(NamedTuple):
    """One entry for each place where a word stands in the training sentences."""

    sentence: np.ndarray
    marked: np.ndarray
    free: np.ndarray  # it starts outside every marked span
    before: np.ndarray
    after: np.ndarray


class Memory:
    """The marked sentences. Those of one abstract are alike, and tend to be marked alike."""

    def __init__(self, examples: Sequence[Example]) -> None:
        texts = [example.text for example in examples]
        self._pairs = TfidfVectorizer(analyzer="char", ngram_range=(2, 2), sublinear_tf=True)
        self._sentences = self._pairs.fit_transform(texts).T.tocsr()
        self._text = "\n".join(["", *texts, ""])
        self._characters = np.array(list(self._text))
        self._starts = np.cumsum([1, *(len(text) + 1 for text in texts)])
        self._free = np.ones(len(self._text), bool)
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for offset, (text, marked, _) in zip(self._starts, examples, strict=False):
            for start, end, kind in marked:
                self._free[offset + start : offset + end] = False
                self._places[text[start:end], kind].append(offset + start)

        kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, kind), places in self._places.items():
            if len(word) > 1:
                kinds[word][kind] = len(places)
        self._words = Names(dict.fromkeys(kinds, ()))
        met = Counter(match.name for match in self._words.find(self._text))
        self._habits = {}
        for word, counts in kinds.items():
            ((kind, count),) = counts.most_common(1)
            self._habits[word] = f"{kind} {min(2, 3 * count // max(met[word], 1))}"

    def find(self, text: str) -> list[Span]:
        """The longest marked words, each with its usual kind and how regularly it is marked."""
        found = self._words.find(text)
        return [Span(start, end, self._habits.get(name, "")) for start, end, name in found]

    def ever_marked(self, text: str) -> list[Span]:
        """Every word that was marked as one of our kinds, even within a longer one."""
        return [
            Span(start, end, kind)
            for start in range(len(text))
            for end in range(start + 2, min(len(text), start + _LONGEST_WORD) + 1)
            for kind in KINDS
            if (text[start:end], kind) in self._places
        ]

    def evidence(self, text: str, spans: Iterable[Span]) -> list[list[float]]:
        """How each span's word was marked: anywhere, among like neighbours, in like sentences."""
        similarities = (self._pairs.transform([text]) @ self._sentences).toarray()[0]
        padded, rows = f"\n{text}\n", []
        for start, end, kind in spans:
            sentence, marked, free, before, after = self._precedents(text[start:end], kind)
            left, right = padded[start], padded[end + 1]
            same_edges = np.char.isalpha(before) == left.isalpha()
            same_edges &= np.char.isalpha(after) == right.isalpha()
            row = [len(marked), marked.sum(), _rate(marked), _rate(free), _rate(~marked & ~free)]
            for alike in (before == left, after == right, same_edges):
                row += [alike.sum(), _rate(marked[alike])]
            similarity = similarities[sentence]
            for sharpness in (2, 5):
                weights = (similarity / _CHANCE_SIMILARITY) ** sharpness
                row += [_rate(marked, weights), _rate(free, weights)]
            best_for, best_against = (similarity[each].max(initial=0) for each in (marked, ~marked))
            rows.append([*row, best_for, best_against, best_for - best_against])
        return rows

    def _precedents(self, word: str, kind: str) -> _Precedents:
        places = np.array([each.start() for each in re.finditer(re.escape(word), self._text)], int)
        marked = set(self._places.get((word, kind), ()))
        return _Precedents(
            np.searchsorted(self._starts, places, "right") - 1,
            np.array([place in marked for place in places.tolist()], bool),
            self._free[places],
            self._characters[places - 1],
            self._characters[places + len(word)],
        )


def _rate(outcomes: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The share of true outcomes, drawn towards the usual rate by one imagined precedent."""
    weights = np.ones(len(outcomes)) if weights is None else weights
    return float((weights @ outcomes + _USUAL_RATE) / (weights.sum() + 1))
