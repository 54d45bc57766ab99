"""CBOW (Mikolov et al., 2013) and FMh2v, which adds a term for each pair of context herbs."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from tcm_lib.core.model import State
from tcm_lib.core.progress import progress
from tcm_lib.embeddings.pretrained import MAX_LENGTH, Pretrained

NOISE_POWER, NOISE_TABLE = 0.75, 2**17


class CBOW(Pretrained):
    """h = Σ e_i over the context. The loss is −log σ(o_target·h) − Σ log σ(−o_negative·h)."""

    window: PositiveInt | None = None  # herbs on each side; None takes the whole formula
    negatives: PositiveInt = 5
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.3  # of AdaGrad

    def _latent_width(self) -> int:
        return 0

    def _noise(self) -> np.ndarray:
        weights = self.state["counts"] ** NOISE_POWER
        return weights / weights.sum()

    def _learn(self, formulas: np.ndarray) -> State:
        from tcm_lib.embeddings.herb2vec_kernels import run_epoch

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

    def contexts(self, formula: np.ndarray) -> np.ndarray:
        """h for each place of one formula, given as rows of `vectors`."""
        from tcm_lib.embeddings.herb2vec_kernels import contexts

        vectors, latent = self.state["vectors"][formula], self.state["latent"][formula]
        return contexts(vectors, latent, self._reach())

    def _guess(self, formulas: np.ndarray, places: np.ndarray) -> np.ndarray:
        hidden = np.zeros((len(formulas), self.width), np.float32)
        for row, (herbs, place) in enumerate(zip(formulas, places, strict=True)):
            hidden[row] = self.contexts(herbs[herbs > 0] - 1)[place]
        # Negative sampling learns the odds against noise, so the noise is multiplied back in.
        return hidden @ self.state["outputs"].T + np.log(self._noise())

    def _reach(self) -> int:
        return self.window or MAX_LENGTH


class FMh2v(CBOW):
    """h = Σ e_i + Σ_{i<j} ⟨v_i, v_j⟩ (e_i ∘ e_j), with a latent v per herb (TCM2Vec, Eq. 3)."""

    latent_width: PositiveInt = 50

    def _latent_width(self) -> int:
        return self.latent_width
