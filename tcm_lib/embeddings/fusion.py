"""PRDAGE's embedding module, from training cases to symptom and herb vectors."""

from typing import Literal

import numpy as np
import pandas as pd

from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.embeddings.graphs import build_graphs
from tcm_lib.embeddings.properties import PROPERTIES, public_properties, shipped_properties

PropertySource = Literal["shipped", "public", "none"]


def fused_vectors(
    cases: pd.DataFrame, wording: pd.DataFrame, properties: PropertySource, width: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """TCM-GCN's vectors for the symptoms that index `wording`, and for the cases' herbs."""
    from tcm_lib.embeddings.tcm_gcn import train_tcm_gcn

    symptoms, herbs = Vocabulary(wording.index), Vocabulary.of(cases["herbs"])
    symptom_vectors, herb_vectors = train_tcm_gcn(
        standardised(wording.to_numpy()),
        _property_rows(herbs, properties),
        build_graphs(cases, symptoms, herbs),
        symptoms.matrix(cases["symptoms"]).sum(axis=0),
        (herbs.matrix(cases["herbs"]).sum(axis=0) / len(cases)).astype(np.float32),
        width,
        seed,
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


def _property_rows(herbs: Vocabulary, source: PropertySource) -> np.ndarray:
    if source == "none":
        return np.zeros((len(herbs), len(PROPERTIES)), np.float32)
    table = public_properties() if source == "public" else shipped_properties()
    return table.reindex(herbs.names).fillna(0).to_numpy(np.float32)
