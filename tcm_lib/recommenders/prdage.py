"""PRDAGE: embeddings, augmentation and an LSTM predictor."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, field_validator
from scipy import special

from tcm_lib.core.batches import by_length, shortest_first, shuffled, trimmed
from tcm_lib.core.cache import cached
from tcm_lib.core.device import ENCODER, NETWORKS
from tcm_lib.core.recipe import Recipe
from tcm_lib.data.encoder import DEFAULT_ENCODER, encoder_identity
from tcm_lib.embeddings.fusion import PropertySource, fused_vectors, projected, standardised
from tcm_lib.embeddings.wording import NGRAMS, wording_vectors
from tcm_lib.recommenders.augmentation import Reading, augment
from tcm_lib.recommenders.merging import merge_rows
from tcm_lib.recommenders.neural import NeuralRecommender

if TYPE_CHECKING:
    from tcm_lib.core.training import Batch, Batches, Loss, Network

PREDICTION_BATCH = 512
MAX_WEIGHT = 16


class SequenceRecipe(Recipe):
    grouped: bool = False  # merge identical inputs, and batch cases of like length together


RECIPES = {
    "paper": SequenceRecipe(batch_size=8, learning_rate=1e-4, beta_2=0.99, patience=10),
    "fast": SequenceRecipe(
        batch_size=64, learning_rate=1e-3, beta_2=0.99, patience=2, averaging=0.5, grouped=True
    ),
}


class PRDAGE(NeuralRecommender):
    """The defaults are the whole method on the fast recipe. The other values are its ablations."""

    encoder: str = DEFAULT_ENCODER  # a hub name, a folder, or "ngrams"
    fine_tuned: bool = True
    properties: PropertySource = "shipped"
    graphs: bool = True  # without them there is no TCM-GCN
    embeddings: bool = True  # without them the predictor learns a table from a random start
    anchor: NonNegativeInt = 30  # 0 turns augmentation off
    reading: Reading = "prose"
    pooling: Literal["lstm", "mean"] = "lstm"
    output: Literal["sigmoid", "softmax"] = "sigmoid"
    width: PositiveInt = 256
    recipe: SequenceRecipe = RECIPES["fast"]

    @field_validator("recipe", mode="before")
    @classmethod
    def _named_recipe(cls, recipe: Any) -> Any:
        if isinstance(recipe, str) and recipe not in RECIPES:
            raise ValueError(f"The named recipes are {' and '.join(RECIPES)}.")
        return RECIPES[recipe] if isinstance(recipe, str) else recipe

    @property
    def device_work(self) -> tuple[str, ...]:
        return (NETWORKS, ENCODER) if self.embeddings and self.encoder != NGRAMS else (NETWORKS,)

    def identity(self) -> Any:
        return [super().identity(), self.encoder == NGRAMS or encoder_identity(self.encoder)]

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        from tcm_lib.core.losses import sigmoid_cross_entropy
        from tcm_lib.recommenders.prdage_network import softmax_binary_cross_entropy

        cases = cases[cases["symptoms"].map(bool)]
        if self.anchor:
            cases = augment(cases, self.anchor, self.reading, self.seed)
        grouped, size = self.recipe.grouped, self.recipe.batch_size
        keys = map(tuple, cases["symptoms"]) if grouped else range(len(cases))
        rows, targets, counts = merge_rows(keys, self.herbs.matrix(cases["herbs"]))
        ids = self.symptoms.padded(cases["symptoms"].iloc[rows])
        # One very heavy row would swamp its batch, so it is shared among several.
        shares = np.ceil(counts / MAX_WEIGHT).astype(int)
        spread = np.repeat(np.arange(len(ids)), shares)
        ids, targets, weights = ids[spread], targets[spread], (counts / shares)[spread]
        weights = (weights / weights.mean()).astype(np.float32)
        lengths = np.count_nonzero(ids, axis=1)

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for batch in (
                by_length(lengths, size, rng) if grouped else shuffled(len(ids), size, rng)
            ):
                yield trimmed(ids[batch]), targets[batch].toarray(), weights[batch]

        softmax = self.output == "softmax"
        return batches, softmax_binary_cross_entropy if softmax else sigmoid_cross_entropy

    def _network(self) -> "Network":
        from tcm_lib.core.training import shared_network
        from tcm_lib.recommenders.prdage_network import build

        return shared_network(
            build,
            symptoms=len(self.symptoms),
            herbs=len(self.herbs),
            width=self.width,
            pooling=self.pooling,
            frozen=self.embeddings,
        )

    def _initialise(self, network: "Network", cases: pd.DataFrame) -> None:
        # Starting at the base rates saves the epochs otherwise spent learning them.
        bias = special.logit(self.base_rates.clip(1e-4, 1 - 1e-4))
        network.model.get_layer("herbs").bias.assign(bias)
        if self.embeddings:
            vectors = standardised(self._symptom_vectors(cases).to_numpy())
            network.model.get_layer("table").embeddings.assign(np.pad(vectors, [(1, 0), (0, 0)]))

    def _symptom_vectors(self, cases: pd.DataFrame) -> pd.DataFrame:
        wording = wording_vectors(self.symptoms.names, self.encoder, self.fine_tuned)
        if not self.graphs:
            return projected(wording, self.width, self.seed)
        pairs = cases[["symptoms", "herbs"]]
        return cached(fused_vectors, pairs, wording, self.properties, self.width, self.seed)[0]

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        ids = self.symptoms.padded(cases["symptoms"])
        logits = np.empty((len(ids), len(self.herbs)), np.float32)
        for batch in shortest_first(ids, PREDICTION_BATCH):
            logits[batch] = network.predict(trimmed(ids[batch]))
        return (
            special.softmax(logits, axis=1) if self.output == "softmax" else special.expit(logits)
        )
