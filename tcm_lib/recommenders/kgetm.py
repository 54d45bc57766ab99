from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from tcm_lib.core.model import State
from tcm_lib.core.progress import progress
from tcm_lib.embeddings.properties import GROUPS, Source, herb_attributes
from tcm_lib.recommenders.recommender import Recommender

# A relation per group of properties (toxicity, nature, flavours, meridians), and one more.
PROPERTY_RELATIONS = np.repeat(np.arange(len(GROUPS)), [len(names) for names in GROUPS.values()])
TREATS = len(GROUPS)


class KGETM(Recommender):
    """Topics shared by a case's symptoms and herbs, smoothed by knowledge graph embeddings.

    A reconstruction of Wang, Zhang, Wang and Chen, DASFAA 2019: see docs/baselines.md.
    """

    # The paper's own numbers were not available, so these are the reconstruction's in full.
    PUBLISHED: ClassVar[dict[str, Any]] = {"graph_epochs": 200, "burn_in": 500, "sweeps": 200}

    properties: Source = "shipped"
    topics: int = Field(50, ge=1, le=1000)
    mixture: float = Field(0.5, ge=0, lt=1)  # λ: the chance that a token comes from the embeddings
    alpha: PositiveFloat = 0.01
    beta: PositiveFloat = 0.01
    graph_epochs: PositiveInt = 200
    burn_in: NonNegativeInt = 200  # sweeps with λ = 0
    sweeps: PositiveInt = 100  # the scores are the mean over the second half of these

    def _learn(self, cases: pd.DataFrame) -> State:
        from tcm_lib.embeddings.transe import transe
        from tcm_lib.recommenders.topic_sampler import TopicSampler

        shown = self.symptoms.matrix(cases["symptoms"])
        prescribed = self.herbs.matrix(cases["herbs"])
        attributes = herb_attributes(self.herbs.names, self.properties)
        words = len(self.symptoms) + len(self.herbs)
        triples = knowledge_graph(shown, prescribed, attributes)
        vectors = transe(triples, words + attributes.shape[1], self.graph_epochs, self.seed)
        present = sparse.hstack([shown, prescribed], format="csr")
        priors = self.alpha, self.beta
        sampler = TopicSampler(
            present, len(self.symptoms), vectors[:words], self.topics, priors, self.seed
        )
        for _ in progress(range(self.burn_in), "burn-in"):
            sampler.sweep(0)
        table = np.zeros((len(self.symptoms), len(self.herbs)), np.float32)
        kept = range(self.sweeps // 2, self.sweeps)
        for sweep in progress(range(self.sweeps), "sweeps"):
            sampler.refit(sampler.counts(switch=sweep > 0))  # at first no token has switched
            sampler.sweep(self.mixture)
            if sweep in kept:
                table += sampler.herbs_given_symptom(self.mixture) / len(kept)
        learned = vectors.size + sampler.vectors.size + sampler.features.size
        return {"herbs_given_symptom": table, "parameter_count": learned}

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        shown = self.symptoms.matrix(cases["symptoms"])
        return shown @ self.state["herbs_given_symptom"] / shown.sum(axis=1)[:, None]

    def _symptom_vectors(self) -> np.ndarray:
        return self.state["herbs_given_symptom"]

    def _herb_vectors(self) -> np.ndarray:
        return self.state["herbs_given_symptom"].T


def knowledge_graph(
    shown: sparse.csr_array, prescribed: sparse.csr_array, attributes: np.ndarray
) -> np.ndarray:
    """Rows of head, relation and tail, numbering symptoms, herbs, properties and then relations.

    A herb treats a symptom when they share at least two cases, and more than chance would give.
    """
    first_herb, first_property = shown.shape[1], shown.shape[1] + prescribed.shape[1]
    first_relation = first_property + attributes.shape[1]
    shared = (prescribed.T @ shown).tocoo()
    chance = prescribed.sum(axis=0)[shared.row] * shown.sum(axis=0)[shared.col] / shown.shape[0]
    treats = (shared.data >= 2) & (shared.data > chance)
    herbs, properties = attributes.nonzero()
    heads = first_herb + np.concatenate([herbs, shared.row[treats]])
    relations = np.concatenate([PROPERTY_RELATIONS[properties], np.full(treats.sum(), TREATS)])
    tails = np.concatenate([first_property + properties, shared.col[treats]])
    return np.stack([heads, first_relation + relations, tails], axis=1)
