"""Ways of describing a herb. Each view is a sparse matrix with a row per herb."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from tcm_lib.core.vocabulary import Vocabulary, unit_rows
from tcm_lib.data.dictionaries import herb_names, herb_record

WIDTH = 64
COMMONEST = 1000  # herbs whose company is counted


def _records(herb: str) -> list[dict[str, str]]:
    return list(filter(None, map(herb_record, herb_names().candidates(herb))))


def _properties(herb: str) -> list[str]:
    """Nature, flavours and meridians, without the grades 微 and 大."""
    return [
        tag
        for record in _records(herb)
        for tag in (
            *record["nature"][-1:],
            *(flavour[-1] for flavour in record["flavours"].split()),
            *record["meridians"].split(),
        )
    ]


TAGS: dict[str, Callable[[str], Sequence[str]]] = {
    "herbs": lambda herb: [herb],
    "characters": lambda herb: [character for character in herb if not character.isascii()],
    "properties": _properties,
    "categories": lambda herb: [record["category"] for record in _records(herb)],
}
CENTRED = ("properties", "categories")  # most herbs share their commonest tags


def named_view(
    view: str, herbs: list[str], uses: np.ndarray, formulas: list[list[str]]
) -> sparse.csr_array:
    if view == "company":
        return vector_views(company(formulas), herbs, uses)[0]
    tags = list(map(TAGS[view], herbs))
    matrix = Vocabulary.of(tags).matrix(tags)
    return _centred(matrix.toarray(), uses) if view in CENTRED else unit_rows(matrix)


def vector_views(vectors: pd.DataFrame, herbs: list[str], uses: np.ndarray) -> list:
    """A view per top-level column, or one for the whole table."""
    vectors = vectors.reindex(herbs).fillna(0)
    if vectors.columns.nlevels == 1:
        return [_centred(vectors.to_numpy(np.float32), uses)]
    return [_centred(vectors[v].to_numpy(np.float32), uses) for v in vectors.columns.unique(0)]


def company(formulas: list[list[str]]) -> pd.DataFrame:
    """Vectors that are alike for herbs found with the same others: smoothed mutual information."""
    herbs = Vocabulary(herb for herb, _ in Counter(chain(*formulas)).most_common(COMMONEST))
    matrix = herbs.matrix(formulas)
    together, uses = (matrix.T @ matrix).toarray(), matrix.sum(axis=0)
    np.fill_diagonal(together, 0)
    information = np.log((together + 1) / (np.outer(uses, uses) / len(formulas) + 1)).clip(0)
    return narrowed(pd.DataFrame(information, herbs.names), power=0.5)


def narrowed(table: pd.DataFrame, power: float = 1.0) -> pd.DataFrame:
    """The rows along their strongest directions, each scaled by its strength to this power."""
    values = table.to_numpy(np.float32)
    squares, directions = np.linalg.eigh(values @ values.T)
    scaled = directions[:, -WIDTH:] * squares[-WIDTH:].clip(0) ** (power / 2)
    return pd.DataFrame(scaled * values.any(axis=1, keepdims=True), table.index)


def _centred(rows: np.ndarray, uses: np.ndarray) -> sparse.csr_array:
    """Unit rows about the mean herb of the training formulas. A herb with no entry stays zero."""
    described = rows.any(axis=1)
    weights = uses * described
    centred = (rows - weights @ rows / max(weights.sum(), 1)) * described[:, None]
    return unit_rows(sparse.csr_array(centred.astype(np.float32)))
