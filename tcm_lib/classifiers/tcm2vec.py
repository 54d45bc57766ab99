"""TCM2Vec's classifiers (Gao et al., 2023): an encoder, a feature extractor and a linear layer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import expit, softmax

from tcm_lib.classifiers.classifier import Classifier
from tcm_lib.core.batches import by_length, capped_size, shortest_first, trimmed
from tcm_lib.core.device import NETWORKS
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import State
from tcm_lib.core.settings import Function, Recipe
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.embeddings.properties import PROPERTIES, property_table
from tcm_lib.embeddings.word2vec_format import Vectors
from tcm_lib.evaluation.classification import score_labels

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Network

ROWS_STEP = 512  # tables grow in steps, so that folds share one compiled network
PREDICTED_AT_ONCE = 256


class NeuralClassifier(Classifier):
    extractor: ClassVar[str]
    device_work: ClassVar = (NETWORKS,)

    encoder: Literal["single", "detached"] = "detached"
    # Pretrained vectors by herb, or a word2vec file. A saved model holds the tuned ones instead.
    vectors: Vectors = None
    width: PositiveInt = 100  # of the relation table; noise fills what `vectors` does not
    properties: Literal["noise", "shipped", "public"] = "noise"  # how the property table starts
    activation: Literal["rrelu", "prelu", "relu", "elu"] = "rrelu"
    spread: PositiveFloat = 0.05  # standard deviation of both tables at the start
    herb_dropout: float = Field(0.15, ge=0, lt=1)  # left out at each step; the paper has none
    units: PositiveInt
    recipe: Recipe
    network: Function = None  # the user's own extractor

    @property
    def history(self) -> pd.DataFrame:
        """The loss by epoch, with the validation score if there were validation rows."""
        return pd.DataFrame(self.state["history"])

    def table(self, name: Literal["relations", "properties"]) -> pd.DataFrame:
        """An encoder's table after training, before any activation, with a row per herb."""
        if name not in ("relations", "properties")[: 1 + (self.encoder == "detached")]:
            raise InputError(f"The {self.encoder} encoder has no table called '{name}'.")
        [weights] = getattr(self._loaded_network().parts, name).get_weights()
        columns = PROPERTIES if name == "properties" else None
        return pd.DataFrame(weights[1 : len(self.herbs) + 1], self.herbs.names, columns)

    def starting_tables(self) -> dict[str, np.ndarray]:
        """The encoder's tables before training, with a row per herb."""
        rng = np.random.default_rng(self.seed)
        relations, properties = (
            rng.normal(0, self.spread, (width, len(self.herbs))).T
            for width in (self.width, len(PROPERTIES))
        )
        if self.vectors is not None:
            centred = self.vectors - self.vectors.mean()
            self._fill(relations, centred * self.spread / (centred.to_numpy().std() or 1))
        if self.encoder == "single":
            return {"relations": relations}
        if self.properties != "noise":
            properties[:] = 0  # for herbs without a record
            real = property_table(self.properties)
            self._fill(properties, real * self.spread / real.to_numpy().std())
        return {"relations": relations, "properties": properties}

    def fit(self, formulas: pd.DataFrame, validation: pd.DataFrame | None = None) -> Self:
        """Train for the recipe's epochs. Given `validation` rows, keep the epoch best on those."""
        return self._fit_with(lambda draft: draft._learn(draft._start(formulas), validation))

    def _learn(self, formulas: pd.DataFrame, validation: pd.DataFrame | None = None) -> State:
        from tcm_lib.core.training_loop import sigmoid_cross_entropy, softmax_cross_entropy

        if self.vectors is not None:
            self._adopt_pretrained_herbs(self.vectors)
        herbs = self.herbs.padded(formulas["herbs"])
        targets = self.labels.matrix(formulas["labels"])
        lengths = np.count_nonzero(herbs, axis=1)
        size = capped_size(self.recipe.batch_size, len(herbs))

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for rows in by_length(lengths, size, rng):
                # The last, short batch counts for less.
                weights = np.full(len(rows), len(rows) / size, np.float32)
                inputs = thinned(trimmed(herbs[rows]), self.herb_dropout, rng)
                yield inputs, targets[rows].toarray(), weights

        def validate() -> dict[str, float]:
            assert validation is not None
            metric = "micro F1" if self.multi_label else "accuracy"
            return {metric: score_labels(self.predict(validation), validation["labels"])[metric]}

        network = self._network()
        network.reset(self.seed)
        for name, start in self.starting_tables().items():
            layer = getattr(network.parts, name)
            layer.set_weights([np.pad(start, [(1, layer.input_dim - len(start) - 1), (0, 0)])])
        loss = sigmoid_cross_entropy if self.multi_label else softmax_cross_entropy
        history = network.train(
            batches, loss, self.recipe, self.seed, None if validation is None else validate
        )
        table_width = self.width + len(PROPERTIES) * (self.encoder == "detached")
        spare = (self._rows() - len(self.herbs)) * table_width
        return {
            "weights": network.weights,
            "history": history,
            "parameter_count": network.parameter_count - spare,
        }

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        network, herbs = self._loaded_network(), self.herbs.padded(formulas)
        logits = np.empty((len(herbs), len(self.labels)), np.float32)
        for rows in shortest_first(herbs, PREDICTED_AT_ONCE):
            logits[rows] = network.predict(trimmed(herbs[rows]))
        return expit(logits) if self.multi_label else softmax(logits, axis=1)

    def _adopt_pretrained_herbs(self, vectors: pd.DataFrame) -> None:
        """A herb that only pretraining saw still has a vector, so the model knows it too."""
        if vectors.shape[1] > self.width:
            raise InputError(f"The vectors need width={vectors.shape[1]}, not {self.width}.")
        if not vectors.index.isin(self.herbs.names).any():
            raise InputError("The vectors cover none of the formulas' herbs. Check the names.")
        herbs = Vocabulary.of([self.herbs.names, vectors.index.tolist()])
        self.restore(self.state | {"herbs": herbs.names})

    def _fill(self, table: np.ndarray, known: pd.DataFrame) -> None:
        rows = known.index.get_indexer(self.herbs.names)
        table[rows >= 0, : known.shape[1]] = known.to_numpy()[rows[rows >= 0]]

    def _rows(self) -> int:
        return (len(self.herbs) // ROWS_STEP + 1) * ROWS_STEP

    def _network(self) -> "Network":
        from tcm_lib.classifiers.tcm2vec_network import EXTRACTORS, build
        from tcm_lib.core.training_loop import shared_network

        return shared_network(
            build,
            network=self.network or EXTRACTORS[self.extractor],
            units=self.units,
            labels=len(self.labels),
            rows=self._rows(),
            width=self.width,
            properties=len(PROPERTIES) * (self.encoder == "detached"),
            rectifier=self.activation,
        )

    def _loaded_network(self) -> "Network":
        return self._network().holding(self.state)

    def _herb_vectors(self) -> np.ndarray:
        if self.encoder == "single":
            return self.table("relations").to_numpy()
        return np.hstack([self.table("relations"), self.table("properties")])


class ConvNet(NeuralClassifier):
    extractor = "convnet"
    units: PositiveInt = 128  # filters of each size
    recipe: Recipe = Recipe(batch_size=64, learning_rate=4e-3, epochs=12, averaging=0.7)


class RecNet(NeuralClassifier):
    extractor = "recnet"
    units: PositiveInt = 32  # in each direction
    recipe: Recipe = Recipe(batch_size=64, learning_rate=1e-2, epochs=10, averaging=0.7)


class RCnnNet(NeuralClassifier):
    extractor = "rcnnnet"
    units: PositiveInt = 32
    recipe: Recipe = Recipe(batch_size=64, learning_rate=1e-2, epochs=12, averaging=0.7)


class WideDeepNet(NeuralClassifier):
    extractor = "widedeepnet"
    units: PositiveInt = 250
    recipe: Recipe = Recipe(batch_size=32, learning_rate=1e-3, epochs=8, averaging=0.6)


def thinned(herbs: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Padded formulas with about a share of their herbs left out. At least one always stays."""
    draws = rng.random(herbs.shape) * (herbs > 0)
    herbs = herbs * (draws >= np.minimum(share, draws.max(axis=1, keepdims=True)))
    return trimmed(np.take_along_axis(herbs, np.argsort(herbs == 0, axis=1, kind="stable"), axis=1))
