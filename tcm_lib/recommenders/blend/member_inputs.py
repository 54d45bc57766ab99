"""What the blend's members read: symptoms with their characters, and a narrative's n-grams."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tcm_lib.core.rare_names import MIN_PATIENTS
from tcm_lib.core.vocabulary import Vocabulary, chinese_ngrams, unit_rows

MAX_GRAMS = 8000


class Inputs(NamedTuple):
    symptoms: sparse.csr_array  # 0/1
    grams: sparse.csr_array  # unit rows, with no columns unless the model reads narratives

    def rows(self, chosen: np.ndarray) -> "Inputs":
        return Inputs(self.symptoms[chosen], self.grams[chosen])


class Examples(NamedTuple):
    """Distinct inputs, with the mean prescription and the number of cases of each."""

    inputs: Inputs
    targets: sparse.csr_array
    counts: np.ndarray


def spellings(symptoms: list[str], weight: float) -> sparse.csr_array:
    """A row per symptom: itself, and with this weight the n-grams that it shares with others."""
    lists = list(map(chinese_ngrams, symptoms))
    counts = Counter(chain.from_iterable(map(set, lists)))
    shared = Vocabulary(sorted(gram for gram, count in counts.items() if count > 1 and weight))
    itself = sparse.eye_array(len(symptoms), dtype=np.float32)
    return sparse.hstack([itself, weight * unit_rows(shared.matrix(lists))], format="csr")


def common_grams(texts: Iterable[str], patients: Iterable[Hashable]) -> dict[str, float]:
    """The commonest n-grams of at least five patients, with their inverse document frequencies."""
    told = defaultdict(list)
    for patient, text in zip(patients, texts, strict=True):
        told[patient].append(text)
    counts = Counter(
        chain.from_iterable(set(chinese_ngrams(" ".join(own))) for own in told.values())
    )
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:MAX_GRAMS]
    return {g: round(1 + np.log(len(told) / n), 3) for g, n in ranked if n >= MIN_PATIENTS}
