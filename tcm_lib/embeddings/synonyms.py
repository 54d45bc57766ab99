"""The shipped, model-labelled synonym groups, and retrieval as a test of symptom vectors."""

import zlib
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.tables import read_table

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("test", "test", "validation") + ("train",) * 7


class Group(NamedTuple):
    names: list[str]  # the standard name first
    description: str


def synonym_groups(part: Part | None = None) -> list[Group]:
    """All groups, or one part. A group's part follows from its name, so additions move no other."""
    return [
        Group([row["name"], *row["aliases"].split()], row["description"])
        for row in read_table("symptoms.csv")
        if part in (None, PARTS[zlib.crc32(row["name"].encode()) % len(PARTS)])
    ]


def all_names() -> list[str]:
    return sorted({name for group in synonym_groups() for name in group.names})


def retrieval(vectors: pd.DataFrame, groups: list[Group]) -> pd.DataFrame:
    """For each alias in `groups`, the rank of its standard name among all standard names.

    `vectors` holds a unit row per name. A tie counts against the right answer.
    """
    standards = vectors.loc[[group.names[0] for group in synonym_groups()]]
    pairs = pd.DataFrame(
        [(alias, group.names[0]) for group in groups for alias in group.names[1:]],
        columns=["alias", "standard"],
    )
    cosines = vectors.loc[pairs["alias"]].to_numpy() @ standards.to_numpy().T
    right = cosines[np.arange(len(pairs)), standards.index.get_indexer(pairs["standard"])]
    return pairs.assign(
        rank=(cosines >= right[:, None] - 1e-6).sum(axis=1),
        nearest=standards.index[cosines.argmax(axis=1)],
    )
