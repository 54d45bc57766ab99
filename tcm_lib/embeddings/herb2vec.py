"""CBOW (Mikolov et al., 2013) and FMh2v, which adds a term for each pair of context herbs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from tcm_lib.core.batches import by_length, capped_size, trimmed
from tcm_lib.core.device import NETWORKS
from tcm_lib.core.model import State
from tcm_lib.core.progress import progress
from tcm_lib.core.settings import Function, Recipe
from tcm_lib.embeddings.pretrained import MAX_LENGTH, Pretrained

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batch, Network

NOISE_POWER, NOISE_TABLE = 0.75, 2**17
GUESSED_AT_ONCE = 1024


class CBOW(Pretrained):
    """h = Σ e_i over the context. The loss is −log σ(o_target·h) − Σ log σ(−o_negative·h)."""

    window: PositiveInt | None = None  # herbs on each side; None takes the whole formula
    negatives: PositiveInt = 5
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.3  # of AdaGrad
    # A context in Keras, such as `fmh2v_context`. It is trained by `recipe`, not by the two above.
    network: Function = None
    recipe: Recipe = Recipe(batch_size=256, learning_rate=0.01, epochs=20, decay=0.9)

    @property
    def device_work(self) -> tuple[str, ...]:
        return (NETWORKS,) if self.network else ()

    def _latent_width(self) -> int:
        return 0

    def _noise(self) -> np.ndarray:
        weights = self.state["counts"] ** NOISE_POWER
        return weights / weights.sum()

    def _learn(self, formulas: np.ndarray) -> State:
        from tcm_lib.embeddings.herb2vec_kernels import run_epoch

        if self.network:
            return self._learn_in_keras(formulas)
        rng, count = np.random.default_rng(self.seed), len(self.herbs)
        vectors = rng.uniform(-0.5, 0.5, (count, self.width)).astype(np.float32) / self.width
        latent = rng.normal(0, 0.1, (count, self._latent_width())).astype(np.float32)
        outputs, squares = np.zeros_like(vectors), np.full((3, count), 1e-3, np.float32)
        slots = np.ceil(self._noise() * NOISE_TABLE).astype(int)
        noise = np.repeat(np.arange(count, dtype=np.int32), slots)
        herbs, lengths = formulas - 1, np.count_nonzero(formulas, axis=1)
        reach, history = self._reach(), []
        for epoch in progress(range(self.epochs), "epochs"):
            order = rng.permutation(len(herbs))
            draws = rng.integers(len(noise), size=(lengths.sum(), self.negatives), dtype=np.int32)
            rate = np.float32(self.learning_rate * (1 - epoch / self.epochs))
            tables = (vectors, latent, outputs, squares)
            loss = run_epoch(herbs[order], lengths[order], noise[draws], reach, rate, *tables)
            history.append({"epoch": epoch + 1, "loss": loss})
        return {"vectors": vectors, "latent": latent, "outputs": outputs, "history": history}

    def _learn_in_keras(self, formulas: np.ndarray) -> State:
        from tcm_lib.embeddings.herb2vec_network import negative_sampling_loss

        rows, places = formulas.nonzero()  # an epoch hides each herb of each formula once
        lengths, drawn = np.count_nonzero(formulas, axis=1)[rows], self.negatives * self._noise()
        size = capped_size(self.recipe.batch_size, len(rows))

        def batches(rng: np.random.Generator) -> Iterator["Batch"]:
            for batch in by_length(lengths, size, rng):
                herbs, each = trimmed(formulas[rows[batch]]), np.arange(len(batch))
                targets = np.tile(np.r_[0, -drawn].astype(np.float32), (len(batch), 1))
                targets[each[:, None], herbs] = 0  # a formula's own herbs are never negatives
                targets[each, herbs[each, places[batch]]] = 1
                weights = np.full(len(batch), len(batch) / size, np.float32)
                yield self._visible(herbs, places[batch]), targets[:, 1:], weights

        (network := self._network()).reset(self.seed)
        history = network.train(batches, negative_sampling_loss, self.recipe, self.seed)
        vectors = np.asarray(network.parts.vectors.embeddings)[1:]
        return {"vectors": vectors, "weights": network.weights, "history": history}

    def _visible(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The formulas with 0 for the hidden herb and for those beyond the window."""
        distances = np.abs(np.arange(formulas.shape[1]) - places[:, None])
        return formulas * ((distances > 0) & (distances <= self._reach()))

    def _network(self) -> "Network":
        from tcm_lib.core.training_loop import shared_network
        from tcm_lib.embeddings.herb2vec_network import build

        sizes = {"width": self.width, "latent_width": max(self._latent_width(), 1)}
        return shared_network(build, herbs=len(self.herbs), network=self.network, **sizes)

    def contexts(self, formula: np.ndarray) -> np.ndarray:
        """h for each place of one formula, given as rows of `vectors`."""
        from tcm_lib.embeddings.herb2vec_kernels import contexts

        vectors, latent = self.state["vectors"][formula], self.state["latent"][formula]
        return contexts(vectors, latent, self._reach())

    def _guess(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        # Negative sampling learns the odds against noise, so the noise is multiplied back in.
        return self._odds(formulas, places) + np.log(self._noise())

    def _odds(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        if self.network:
            network, visible = self._network().holding(self.state), self._visible(formulas, places)
            blocks = np.split(visible, range(GUESSED_AT_ONCE, len(visible), GUESSED_AT_ONCE))
            return np.concatenate([network.predict(block.astype(np.int32)) for block in blocks])
        hidden = np.zeros((len(formulas), self.width), np.float32)
        for row, (herbs, place) in enumerate(zip(formulas, places, strict=True)):
            hidden[row] = self.contexts(herbs[herbs > 0] - 1)[place]
        return hidden @ self.state["outputs"].T

    def _reach(self) -> int:
        return self.window or MAX_LENGTH


class FMh2v(CBOW):
    """h = Σ e_i + Σ_{i<j} ⟨v_i, v_j⟩ (e_i ∘ e_j), with a latent v per herb (TCM2Vec, Eq. 3)."""

    latent_width: PositiveInt = 50

    def _latent_width(self) -> int:
        return self.latent_width
