"""Which herbs go together: association rules, clusters and the co-occurrence network."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from tcm_lib.core.errors import InputError
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.mining.counts import frequencies

MOST_SETS = 200_000
Items = tuple[str, ...]
_RULE_COLUMNS = ["if", "then", "count", "support", "confidence", "lift"]


def frequent_sets(lists: list[list[str]], support: float, longest: int) -> dict[Items, int]:
    """Sorted sets of names that at least `support` of the lists hold, with their counts (Eclat)."""
    _check_share("support", support)
    least = max(ceil(support * len(lists) - 1e-9), 2)  # one case is not a pattern
    names = Vocabulary.of(lists)
    matrix = names.matrix(lists).tocsc()
    singles = []
    for place in np.flatnonzero(np.diff(matrix.indptr) >= least):
        holds = np.zeros(len(lists), bool)
        holds[matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]]] = True
        singles.append((names.names[place], int.from_bytes(np.packbits(holds).tobytes())))

    def grow(start: Items, candidates: list[tuple[str, int]]) -> Iterator[tuple[Items, int]]:
        """Each candidate's integer has a bit for every list that holds `start` and that name."""
        for place, (name, bits) in enumerate(candidates):
            yield (items := (*start, name)), bits.bit_count()
            if len(items) < longest:
                joined = ((other, bits & theirs) for other, theirs in candidates[place + 1 :])
                yield from grow(items, [pair for pair in joined if pair[1].bit_count() >= least])

    found = {}
    for items, count in grow((), singles):
        found[items] = count
        if len(found) > MOST_SETS:
            raise InputError(
                f"A support of {support} gives over {MOST_SETS:,} herb sets. "
                "Raise it, or ask for shorter rules."
            )
    return found


def herb_rules(
    cases: pd.DataFrame, support: float = 0.1, confidence: float = 0.6, longest: int = 3
) -> pd.DataFrame:
    """Rules "these herbs → that herb" of at most `longest` herbs, best supported first."""
    _check_share("confidence", confidence)
    counts = frequent_sets(list(cases["herbs"]), support, longest)
    rules = [
        (list(given), then, count, counts[given], counts[then,])
        for items, count in counts.items()
        for then in items
        if (given := tuple(name for name in items if name != then))
    ]
    return _rule_table(rules, len(cases), confidence)


def symptom_rules(
    cases: pd.DataFrame, support: float = 0.1, confidence: float = 0.6
) -> pd.DataFrame:
    """Rules "this symptom → that herb", among the cases that have symptoms."""
    _check_share("confidence", confidence)
    cases = cases[cases["symptoms"].map(len) > 0]
    tagged = [
        [f"+{symptom}" for symptom in symptoms] + [f"-{herb}" for herb in herbs]
        for symptoms, herbs in zip(cases["symptoms"], cases["herbs"], strict=True)
    ]
    counts = frequent_sets(tagged, support, 2)
    rules = [
        ([items[0][1:]], items[1][1:], count, counts[items[:1]], counts[items[1:]])
        for items, count in counts.items()
        if [name[0] for name in items] == ["+", "-"]
    ]
    return _rule_table(rules, len(cases), confidence)


def edges(cases: pd.DataFrame, support: float = 0.1) -> pd.DataFrame:
    """Pairs prescribed together, as an edge list that Cytoscape and Gephi import."""
    counts = frequent_sets(list(cases["herbs"]), support, 2)
    rows = []
    for pair, both in counts.items():
        if len(pair) == 2:
            first, second = counts[pair[:1]], counts[pair[1:]]
            lift = both * len(cases) / (first * second)
            rows.append((*pair, both, both / (first + second - both), lift))
    rows.sort(key=lambda row: -row[2])
    return pd.DataFrame(rows, columns=["source", "target", "weight", "jaccard", "lift"])


def herb_tree(cases: pd.DataFrame, top: int = 30) -> tuple[list[str], np.ndarray]:
    """The commonest herbs, and their tree by average linkage on Jaccard distance."""
    herbs = frequencies(cases)["herb"].head(top).tolist()
    if len(herbs) < 2:
        return herbs, np.empty((0, 4))
    matrix = Vocabulary(herbs).matrix(cases["herbs"]).astype(float)
    both = (matrix.T @ matrix).toarray()
    either = both.diagonal()[:, None] + both.diagonal() - both
    return herbs, linkage(squareform(1 - both / either), "average")


def clusters(cases: pd.DataFrame, top: int = 30, count: int = 5) -> pd.DataFrame:
    """The tree cut into at most `count` clusters, with each one's herbs commonest first."""
    herbs, tree = herb_tree(cases, top)
    labels = fcluster(tree, count, "maxclust") if len(tree) else [1] * len(herbs)
    members: dict[int, list[str]] = {}
    for herb, label in zip(herbs, labels, strict=True):
        members.setdefault(label, []).append(herb)
    return pd.DataFrame(enumerate(members.values(), start=1), columns=["cluster", "herbs"])


def _rule_table(rules: list[tuple], cases: int, confidence: float) -> pd.DataFrame:
    rows = [
        (given, then, both, both / cases, both / with_given, both * cases / with_given / with_then)
        for given, then, both, with_given, with_then in rules
        if both / with_given >= confidence
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: (-row[2], -row[4])), columns=_RULE_COLUMNS)


def _check_share(name: str, value: float) -> None:
    if not isinstance(value, int | float) or not 0 < value <= 1:
        raise InputError(f"The {name} is a share above 0 and up to 1, such as 0.1, not {value!r}.")
