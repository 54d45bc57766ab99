"""Vectors for the wording of symptoms: from SBert, or from character n-grams."""

import unicodedata
import zlib
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.errors import InputError
from tcm_lib.core.vocabulary import character_ngrams
from tcm_lib.data.encoder import DEFAULT_ENCODER, encoder_folder, encoder_identity

NGRAMS = "ngrams"  # the encoder that needs no download
NGRAM_WIDTH = 384  # that of the default encoder
SAME_COSINE = 1 - 1e-5  # the same tokens give the same vector, apart from rounding
# An encoder that reads the language loses under 1% of the names, and one that does not over 70%.
MOST_LOST = 0.2


def wording_vectors(
    names: list[str], encoder: str = DEFAULT_ENCODER, fine_tuned: bool = True
) -> pd.DataFrame:
    """A unit vector per name. An encoder that cannot tell the names apart is refused."""
    if encoder == NGRAMS:
        return pd.DataFrame(np.stack([_ngram_vector(name) for name in names]), index=names)
    identity = encoder_identity(encoder)
    return pd.DataFrame(cached(_encode, names, encoder, identity, fine_tuned), index=names)


def _encode(names: list[str], encoder: str, identity: Any, fine_tuned: bool) -> np.ndarray:
    """`identity` only keys the cache. A hit spares the loading of PyTorch."""
    encoder_folder(encoder)  # if it is out of reach, say so before the slow import
    from tcm_lib.embeddings.sbert import sbert_vectors

    # Fine-tuning is slow, and cannot part names that the tokenizer reads alike.
    vectors = sbert_vectors(names, encoder, False)
    _check_distinct(names, vectors, encoder)
    return sbert_vectors(names, encoder, True) if fine_tuned else vectors


def _check_distinct(names: list[str], vectors: np.ndarray, encoder: str) -> None:
    """Names that differ only in case, spacing or character width count as one."""
    spellings = ["".join(unicodedata.normalize("NFKC", name).casefold().split()) for name in names]
    rows = np.flatnonzero(~pd.Index(spellings).duplicated())
    vectors = vectors[rows]
    blocks = np.array_split(vectors, 1 + len(rows) // 1000)
    first_alike = np.concatenate([(b @ vectors.T > SAME_COSINE).argmax(axis=1) for b in blocks])
    lost = np.flatnonzero(first_alike < np.arange(len(rows)))
    if len(lost) > max(1, MOST_LOST * len(rows)):
        example = " and ".join(f"'{names[rows[i]]}'" for i in (first_alike[lost[0]], lost[0]))
        raise InputError(
            f"The text encoder '{encoder}' cannot tell the symptoms apart: {len(rows)} names get "
            f"only {len(rows) - len(lost)} different vector(s). For example, {example} get the "
            "same one. Choose an encoder that reads these names, or set encoder='ngrams'."
        )


def _ngram_vector(name: str) -> np.ndarray:
    """The sum of a fixed random direction for each character and each pair of neighbours."""
    ngrams = character_ngrams(name) or [""]
    generators = (np.random.default_rng(zlib.crc32(ngram.encode())) for ngram in ngrams)
    total = np.sum([rng.standard_normal(NGRAM_WIDTH, np.float32) for rng in generators], axis=0)
    return total / np.linalg.norm(total)
