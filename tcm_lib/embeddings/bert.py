"""The small BERT that TCM2Vec compares with: a transformer that fills in masked herbs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from tcm_lib.core.batches import by_length, capped_size, filled, shortest_first, trimmed
from tcm_lib.core.device import NETWORKS
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import State
from tcm_lib.core.settings import Recipe
from tcm_lib.embeddings.pretrained import Pretrained

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Network

MOST_MASKED = 3
GUESSED_AT_ONCE = 256


class BERT(Pretrained):
    """Devlin et al. (2019), on one formula at a time. The exported vectors are its token table."""

    device_work: ClassVar = (NETWORKS,)

    layers: PositiveInt = 3
    heads: PositiveInt = 5
    masked_share: float = Field(0.3, gt=0, lt=1)
    recipe: Recipe = Recipe(batch_size=128, learning_rate=1.5e-3, epochs=12, decay=0.85)

    def _learn(self, formulas: np.ndarray) -> State:
        from tcm_lib.embeddings.bert_network import masked_loss

        if self.width % self.heads:
            raise InputError(f"The width, {self.width}, must be a multiple of {self.heads} heads.")
        lengths = np.count_nonzero(formulas, axis=1)
        size = capped_size(self.recipe.batch_size, len(formulas))

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for rows in by_length(lengths, size, rng):
                yield mask(trimmed(formulas[rows]), len(self.herbs), self.masked_share, rng)

        network = self._network()
        network.reset(self.seed)
        tokens = network.parts.tokens
        tokens.bias.assign(np.log(self.state["counts"] / self.state["counts"].sum()))
        history = network.train(batches, masked_loss, self.recipe, self.seed)
        vectors = np.asarray(tokens.table)[1:-1]
        return {"vectors": vectors, "weights": network.weights, "history": history}

    def _guess(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        network = self._network().holding(self.state)
        formulas[np.arange(len(places)), places] = len(self.herbs) + 1
        scores = np.empty((len(places), len(self.herbs)), np.float32)
        for rows in shortest_first(formulas, GUESSED_AT_ONCE):
            herbs = trimmed(formulas[rows])
            chosen = np.arange(len(rows)) * herbs.shape[1] + places[rows]
            scores[rows] = network.predict((herbs, chosen.astype(np.int32)))
        return scores

    def _network(self) -> "Network":
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.embeddings.bert_network import build

        sizes = {"width": self.width, "layers": self.layers, "heads": self.heads}
        return shared_network(build, herbs=len(self.herbs), **sizes)


def mask(formulas: np.ndarray, herbs: int, share: float, rng: np.random.Generator) -> "Batch":
    """Choose one to three herbs a formula. Of those, 80% are masked, 10% swapped and 10% kept.

    The inputs are the altered formulas and the chosen places in them, counted across rows.
    """
    counts = np.rint(share * np.count_nonzero(formulas, axis=1)).clip(1, MOST_MASKED)
    ranks = (rng.random(formulas.shape) + (formulas == 0)).argsort(axis=1).argsort(axis=1)
    chosen = np.flatnonzero(ranks < counts[:, None]).astype(np.int32)
    altered, targets = formulas.copy(), formulas.ravel()[chosen]
    fate, others = rng.random(len(chosen)), rng.integers(1, herbs + 1, len(chosen))
    altered.flat[chosen] = np.select([fate < 0.8, fate < 0.9], [herbs + 1, others], targets)
    rows, weights = filled(np.arange(len(chosen)), np.ones(len(chosen), np.float32))
    return (altered, chosen[rows]), targets[rows] - 1, weights
