"""Names and their positions."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import numpy as np
from scipy import sparse

NameLists = Iterable[Sequence[str]]
_CHINESE = re.compile(r"[\u3400-\u9fff]+")


class Vocabulary:
    """An ordered set of names. Encoding skips the names it does not hold."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.positions = {name: position for position, name in enumerate(self.names)}

    @classmethod
    def of(cls, lists: NameLists) -> "Vocabulary":
        return cls(sorted(set(chain.from_iterable(lists))))

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def matrix(self, lists: NameLists) -> sparse.csr_array:
        """A sparse 0/1 matrix with a row per list and a column per name."""
        positions, counts = self._flatten(lists)
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        ones = np.ones(len(positions), np.float32)
        matrix = sparse.csr_array((ones, (rows, positions)), shape=(len(counts), len(self)))
        matrix.data[:] = 1
        return matrix

    def padded(self, lists: NameLists) -> np.ndarray:
        """Positions in written order, counted from 1 and padded on the right with 0."""
        positions, counts = self._flatten(lists)
        padded = np.zeros((len(counts), counts.max(initial=1)), np.int32)
        padded[np.arange(padded.shape[1]) < counts[:, None]] = positions + 1
        return padded

    def _flatten(self, lists: NameLists) -> tuple[np.ndarray, np.ndarray]:
        lists = list(lists)
        found = map(self.positions.get, chain.from_iterable(lists), repeat(-1))
        positions = np.fromiter(found, np.int32)
        rows = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), int))
        known = positions >= 0
        return positions[known], np.bincount(rows[known], minlength=len(lists))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Rows scaled to length 1, so that their products are cosines."""
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-12)).tocsr() @ matrix


def character_ngrams(text: str) -> list[str]:
    """Its characters, and then each pair of neighbours."""
    return [*text, *map(str.__add__, text, text[1:])]


def chinese_ngrams(text: str) -> list[str]:
    """Those of each run of Chinese. Digits and letters never enter a model this way."""
    return list(chain.from_iterable(map(character_ngrams, _CHINESE.findall(text))))
