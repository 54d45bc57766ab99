"""Vectors for the wording of symptoms: from SBert, or from character n-grams."""

import zlib
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.data.encoder import DEFAULT_ENCODER, encoder_folder, encoder_identity

NGRAMS = "ngrams"  # the encoder that needs no download
NGRAM_WIDTH = 384  # that of the default encoder


def wording_vectors(
    names: list[str], encoder: str = DEFAULT_ENCODER, fine_tuned: bool = True
) -> pd.DataFrame:
    """A unit vector per name."""
    if encoder == NGRAMS:
        return pd.DataFrame(np.stack([_ngram_vector(name) for name in names]), index=names)
    identity = encoder_identity(encoder)
    return pd.DataFrame(cached(_encode, names, encoder, identity, fine_tuned), index=names)


def _encode(names: list[str], encoder: str, identity: Any, fine_tuned: bool) -> np.ndarray:
    """`identity` only keys the cache. A hit spares the loading of PyTorch."""
    encoder_folder(encoder)  # if it is out of reach, say so before the slow import
    from tcm_lib.embeddings.sbert import sbert_vectors

    return sbert_vectors(names, encoder, fine_tuned)


def _ngram_vector(name: str) -> np.ndarray:
    """The sum of a fixed random direction for each character and each pair of neighbours."""
    ngrams = [*name, *map(str.__add__, name, name[1:])] or [""]
    generators = (np.random.default_rng(zlib.crc32(ngram.encode())) for ngram in ngrams)
    total = np.sum([rng.standard_normal(NGRAM_WIDTH, np.float32) for rng in generators], axis=0)
    return total / np.linalg.norm(total)
