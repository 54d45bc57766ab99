"""TCMPR's network of symptoms and their characters, and its mapping of unseen symptoms."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from tcm_lib.core.vocabulary import Vocabulary

# Digits and letters carry no meaning alone: symptom 31 is nothing like symptom 13.
CHARACTER = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
MIN_DEGREE = 3


class TermNetwork:
    """Nodes are the symptoms, commonest first, and then their Chinese characters."""

    def __init__(self, nodes: Vocabulary, links: sparse.csr_array) -> None:
        self.nodes, self.links = nodes, links

    @classmethod
    def of(cls, symptom_lists: Iterable[Sequence[str]]) -> "TermNetwork":
        """Link each symptom to its characters, and to the symptoms it shares a case with."""
        symptom_lists = list(symptom_lists)
        counts = Counter(chain.from_iterable(symptom_lists))
        symptoms = sorted(counts, key=lambda name: (-counts[name], name))
        characters = sorted(set(CHARACTER.findall("".join(symptoms))) - counts.keys())
        nodes = Vocabulary([*symptoms, *characters])
        shown, spelt = (
            nodes.matrix(symptom_lists),
            nodes.matrix(map(CHARACTER.findall, nodes.names)),
        )
        pairs = shown.T @ shown + spelt + spelt.T
        upper = sparse.triu(pairs, k=1, format="csr") > 0
        return cls(nodes, sparse.csr_array(upper + upper.T, dtype=np.float32))

    def map(self, symptoms: Iterable[str]) -> list[str]:
        """A case's distinct terms, in the order of the nodes."""
        terms = chain.from_iterable(
            [name] if name in self.nodes else self._substitutes(name) for name in symptoms
        )
        return sorted(set(terms), key=self.nodes.positions.__getitem__)

    def _substitutes(self, name: str) -> list[str]:
        """The well-connected nodes among the edges that touch the name's characters."""
        characters = self.nodes.matrix([CHARACTER.findall(name)]).indices
        touching = self.links[characters]
        degrees = touching.sum(axis=0)
        degrees[characters] = touching.sum(axis=1)
        return [self.nodes.names[node] for node in np.flatnonzero(degrees >= MIN_DEGREE)]
