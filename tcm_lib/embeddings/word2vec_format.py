"""Vectors that a user supplies, and word2vec's text format, which gensim and most tools read."""

import logging
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from tcm_lib.core.errors import InputError
from tcm_lib.core.ownership import named_output

SPACE = "\N{NO-BREAK SPACE}"  # stands for a space in a name, since spaces separate the fields


def write_vectors(vectors: pd.DataFrame, path: str | Path) -> None:
    """A line with the table's shape, then a line per herb."""
    lines = [f"{len(vectors)} {vectors.shape[1]}"] + [
        " ".join([SPACE.join(str(herb).split()), *map(str, row)])
        for herb, row in zip(vectors.index, vectors.to_numpy(np.float32), strict=True)
    ]
    with named_output(Path(path)) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def as_vectors(vectors: object) -> pd.DataFrame:
    """A checked table with a row per herb, from such a table or from a file."""
    if isinstance(vectors, str | Path):
        return read_vectors(vectors)
    if isinstance(vectors, pd.DataFrame) and not vectors.empty:
        table = vectors.apply(pd.to_numeric, errors="coerce").astype(np.float32).rename(index=str)
        if table.index.is_unique and np.isfinite(table.to_numpy()).all():
            return table
    raise InputError("Give a word2vec file, or a table of numbers with one row per name.")


# A setting that takes a table or a file. A saved model holds what it made of them instead.
Vectors = Annotated[
    pd.DataFrame | None,
    BeforeValidator(lambda given: None if given is None else as_vectors(given)),
    Field(exclude=True, repr=False),
]


def rows_for(vectors: pd.DataFrame, names: list[str], kind: str) -> pd.DataFrame:
    """A row for each name. One that `vectors` lacks gets their mean, if such names are few."""
    if missing := [name for name in names if name not in vectors.index]:
        lack = f"The vectors lack {len(missing):,} of the {len(names):,} {kind}, such as "
        lack += " ".join(missing[:5])
        if 2 * len(missing) > len(names):
            raise InputError(f"{lack}. Check that both use the same names.")
        logging.getLogger(__name__).warning(f"{lack}. Those get the mean vector.")
    rows = vectors.reindex(names)
    return rows.fillna(rows.mean())


def read_vectors(path: str | Path) -> pd.DataFrame:
    """A row per herb."""
    try:
        shape, *lines = Path(path).read_text(encoding="utf-8-sig").strip().split("\n")
        rows = dict(line.split(" ", 1) for line in lines)
        values = np.array([row.split() for row in rows.values()], np.float32)
        if values.shape != tuple(map(int, shape.split())) or not np.isfinite(values).all():
            raise ValueError
    except ValueError:
        raise InputError(
            f"{path} is not UTF-8 word2vec text: a line with the count and width, then each "
            "name once, followed by its numbers."
        ) from None
    return pd.DataFrame(values, [herb.replace(SPACE, " ") for herb in rows])
