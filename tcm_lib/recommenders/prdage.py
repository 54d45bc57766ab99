"""PRDAGE: embeddings, augmentation and an LSTM predictor."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, field_validator, model_validator
from scipy import special

from tcm_lib.core.batches import (
    by_length,
    merge_rows,
    shortest_first,
    shuffled,
    spread_heavy_rows,
    trimmed,
)
from tcm_lib.core.cache import cached
from tcm_lib.core.device import ENCODER, NETWORKS
from tcm_lib.core.settings import Function, Recipe
from tcm_lib.data.encoder import DEFAULT_ENCODER, encoder_identity
from tcm_lib.embeddings.fusion import PropertySource, fused_vectors, projected, standardised
from tcm_lib.embeddings.word2vec_format import Vectors, rows_for
from tcm_lib.embeddings.wording import NGRAMS, wording_vectors
from tcm_lib.recommenders.augmentation import Reading, augment
from tcm_lib.recommenders.neural_recommender import NeuralRecommender

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Batches, Loss, Network

PREDICTION_BATCH = 512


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

    # The user's own parts. docs/prdage.md gives each function's arguments.
    network: Function = None  # in place of the LSTM and the two dense layers
    graph_network: Function = None  # in place of TCM-GCN's convolutions
    augmentation: Function = None  # in place of the `reading`
    vectors: Vectors = None  # of the symptoms, in place of the encoder's
    herb_features: Vectors = None  # in place of the 23 properties

    @field_validator("recipe", mode="before")
    @classmethod
    def _named_recipe(cls, recipe: Any) -> Any:
        if isinstance(recipe, str) and recipe not in RECIPES:
            raise ValueError(f"The named recipes are {' and '.join(RECIPES)}.")
        return RECIPES[recipe] if isinstance(recipe, str) else recipe

    @model_validator(mode="after")
    def _check_that_own_parts_are_used(self) -> Self:
        has_graphs = self.embeddings and self.graphs
        for name, is_used, needs in [
            ("network", self.pooling == "lstm", "pooling at its default"),
            ("graph_network", has_graphs, "embeddings and graphs"),
            ("augmentation", self.anchor, "an anchor above 0"),
            ("vectors", self.embeddings, "embeddings"),
            ("herb_features", has_graphs, "embeddings and graphs"),
        ]:
            if getattr(self, name) is not None and not is_used:
                raise ValueError(f"'{name}' would have no effect. It needs {needs}.")
        return self

    @property
    def device_work(self) -> tuple[str, ...]:
        return (NETWORKS, ENCODER) if self._uses_encoder else (NETWORKS,)

    @property
    def _uses_encoder(self) -> bool:
        return self.embeddings and self.vectors is None and self.encoder != NGRAMS

    def identity(self) -> list:
        return [super().identity(), self._uses_encoder and encoder_identity(self.encoder)]

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        from tcm_lib.core.training_loop import sigmoid_cross_entropy
        from tcm_lib.recommenders.prdage_network import softmax_binary_cross_entropy

        cases = cases[cases["symptoms"].map(bool)]
        if self.anchor:
            cases = augment(cases, self.anchor, self.augmentation or self.reading, self.seed)
        grouped, size = self.recipe.grouped, self.recipe.batch_size
        keys = map(tuple, cases["symptoms"]) if grouped else range(len(cases))
        rows, targets, counts = merge_rows(keys, self.herbs.matrix(cases["herbs"]))
        ids = self.symptoms.padded(cases["symptoms"].iloc[rows])
        spread, weights = spread_heavy_rows(counts)
        ids, targets, weights = ids[spread], targets[spread], weights[spread]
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
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.recommenders.prdage_network import PREDICTORS, build

        return shared_network(
            build,
            symptoms=len(self.symptoms),
            herbs=len(self.herbs),
            width=self.width,
            network=self.network or PREDICTORS[self.pooling],
            frozen=self.embeddings,
        )

    def _initialise(self, network: "Network", cases: pd.DataFrame) -> None:
        # Starting at the base rates saves the epochs otherwise spent learning them.
        bias = special.logit(self.base_rates.clip(1e-4, 1 - 1e-4))
        network.parts.last.bias.assign(bias)
        if self.embeddings:
            vectors = standardised(self._starting_vectors(cases).to_numpy())
            network.parts.table.embeddings.assign(np.pad(vectors, [(1, 0), (0, 0)]))

    def _starting_vectors(self, cases: pd.DataFrame) -> pd.DataFrame:
        if self.vectors is None:
            wording = wording_vectors(self.symptoms.names, self.encoder, self.fine_tuned)
        else:
            wording = rows_for(self.vectors, self.symptoms.names, "symptoms")
        if not self.graphs:
            fits = self.vectors is not None and wording.shape[1] == self.width
            return wording if fits else projected(wording, self.width, self.seed)
        properties = self.properties if self.herb_features is None else self.herb_features
        given = cases[["symptoms", "herbs"]], wording, properties, self.width, self.seed
        return cached(fused_vectors, *given, self.graph_network)[0]

    def _symptom_vectors(self) -> np.ndarray:
        """The table that the predictor reads, less its row for padding."""
        return np.asarray(self._loaded_network().parts.table.embeddings)[1:]

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        ids = self.symptoms.padded(cases["symptoms"])
        logits = np.empty((len(ids), len(self.herbs)), np.float32)
        for batch in shortest_first(ids, PREDICTION_BATCH):
            logits[batch] = network.predict(trimmed(ids[batch]))
        return (
            special.softmax(logits, axis=1) if self.output == "softmax" else special.expit(logits)
        )
