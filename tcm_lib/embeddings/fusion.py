"""PRDAGE's embedding module, from training cases to symptom and herb vectors."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd

from tcm_lib.core.settings import as_function
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.embeddings.graphs import build_graphs
from tcm_lib.embeddings.properties import (
    property_table,
)
from tcm_lib.embeddings.word2vec_format import rows_for

PropertySource = Literal["shipped", "public", "none"]


def fused_vectors(
    cases: pd.DataFrame,
    wording: pd.DataFrame,
    properties: PropertySource | pd.DataFrame = "shipped",
    width: int = 256,
    seed: int = 0,
    network: Callable[..., Any] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """TCM-GCN's vectors for the symptoms that index `wording`, and for the cases' herbs."""
    from tcm_lib.embeddings.tcm_gcn import tcm_gcn, train_tcm_gcn

    symptoms, herbs = Vocabulary(wording.index), Vocabulary.of(cases["herbs"])
    symptom_vectors, herb_vectors = train_tcm_gcn(
        standardised(wording.to_numpy()),
        _property_rows(herbs, properties),
        build_graphs(cases, symptoms, herbs),
        symptoms.matrix(cases["symptoms"]).sum(axis=0),
        (herbs.matrix(cases["herbs"]).sum(axis=0) / len(cases)).astype(np.float32),
        width,
        seed,
        tcm_gcn if network is None else as_function(network),
    )
    return pd.DataFrame(symptom_vectors, symptoms.names), pd.DataFrame(herb_vectors, herbs.names)


def projected(wording: pd.DataFrame, width: int, seed: int) -> pd.DataFrame:
    """Wording alone at the predictor's width, by a random projection."""
    shape = (wording.shape[1], width)
    return wording @ np.random.default_rng(seed).standard_normal(shape, np.float32)


def standardised(vectors: np.ndarray) -> np.ndarray:
    """Centred, with unit variance overall. Distances keep their proportions."""
    centred = vectors - vectors.mean(axis=0)
    return centred / max(centred.std(), 1e-6)


def _property_rows(herbs: Vocabulary, source: PropertySource | pd.DataFrame) -> np.ndarray:
    if isinstance(source, pd.DataFrame):
        return standardised(rows_for(source, herbs.names, "herbs").to_numpy(np.float32))
    return property_table(source).astype(float).reindex(herbs.names).fillna(0).to_numpy(np.float32)
