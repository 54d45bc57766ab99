"""Herb properties as the binary attributes that KDHR and KGETM take."""

from typing import Literal

import numpy as np

from tcm_lib.embeddings.properties import public_properties, shipped_properties

Source = Literal["shipped", "public"]


def herb_attributes(herbs: list[str], source: Source) -> np.ndarray:
    """A 0/1 row per herb, in the order of `PROPERTIES`. A herb with no record is all zero."""
    table = public_properties() if source == "public" else shipped_properties()
    return (table.reindex(herbs) > 0).to_numpy(np.float32)
