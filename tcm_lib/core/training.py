"""The one training loop, for every Keras model."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from tcm_lib.core.device import NETWORKS, found_device, note_use
from tcm_lib.core.errors import InputError
from tcm_lib.core.framework import keras
from tcm_lib.core.progress import progress
from tcm_lib.core.recipe import Recipe
from tcm_lib.core.steps import Adam, prediction_step, training_step

# Inputs (an array or a tuple of them), targets and a float32 weight per row.
Batch = tuple[Any, np.ndarray, np.ndarray]
Batches = Callable[[np.random.Generator], Iterable[Batch]]
Loss = Callable[[Any, Any], Any]
History = list[dict[str, float]]


class Network:
    """A functional Keras model with its compiled steps.

    Compiling costs more than a small fit, so `shared_network` hands the same one to every seed and
    fold. A fitted model therefore keeps `weights`, and sets them again before it predicts.
    """

    def __init__(self, build: Callable[..., keras.Model], **architecture: Any) -> None:
        found_device()  # the first weight binds Keras to its device
        self._build = lambda: build(**architecture)
        with _seeded(0):
            self.model = self._build()
        self._predict = prediction_step(self.model)
        self._step: Callable[[Batch], Any] | None = None
        self._compiled_for: tuple[Loss, float] | None = None

    @property
    def weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    @weights.setter
    def weights(self, weights: list[np.ndarray]) -> None:
        self.model.set_weights(weights)

    @property
    def parameter_count(self) -> int:
        return sum(int(np.prod(variable.shape)) for variable in self.model.trainable_variables)

    def reset(self, seed: int) -> None:
        """Draw new starting weights, and restart dropout's random numbers."""
        with _seeded(seed):
            fresh = self._build()
        for variable, start in zip(self.model.variables, fresh.variables, strict=True):
            variable.assign(start.value)

    def predict(self, inputs: Any) -> np.ndarray:
        return np.asarray(self._predict(inputs))

    def train(
        self,
        batches: Batches,
        loss: Loss,
        recipe: Recipe,
        seed: int,
        validate: Callable[[], dict[str, float]] | None = None,
    ) -> History:
        """Train from the present weights, and return a record per epoch.

        `batches` gives one epoch. `loss` is a module-level function from targets and outputs to a
        value per row. With `validate`, the epoch whose first score is highest is the one kept.
        """
        note_use({NETWORKS: found_device()})  # the setting may have changed since the build
        self._restart_optimizer(loss, recipe)
        rng = np.random.default_rng(seed)
        history: History = []
        best, best_epoch = -np.inf, 0
        kept = mean = self.weights
        for epoch in progress(range(recipe.epochs), "epochs"):
            rate = recipe.learning_rate * recipe.decay ** (epoch // recipe.decay_every)
            self.model.optimizer.learning_rate = rate
            history.append({"epoch": epoch + 1, "loss": self._run_epoch(batches(rng))})
            if not (validate or recipe.averaging):
                continue
            latest = self.weights
            share = (1 - recipe.averaging) / (1 - recipe.averaging ** (epoch + 1))
            mean = [old + share * (new - old) for old, new in zip(mean, latest, strict=True)]
            if not validate:
                kept = mean
                continue
            self.weights = mean
            scores = validate()
            self.weights = latest
            history[-1] |= scores
            if (score := next(iter(scores.values()))) > best:
                best, best_epoch, kept = score, epoch, mean
            elif 0 < recipe.patience <= epoch - best_epoch:
                break
        if validate or recipe.averaging:
            self.weights = kept
        return history

    def _restart_optimizer(self, loss: Loss, recipe: Recipe) -> None:
        if self._compiled_for != (loss, recipe.beta_2):
            self.model.compile(Adam(beta_2=recipe.beta_2), loss)
            self.model.optimizer.build(self.model.trainable_variables)
            self._compiled_for, self._step = (loss, recipe.beta_2), None
        for variable in self.model.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))

    def _run_epoch(self, batches: Iterable[Batch]) -> float:
        losses = []
        for batch in batches:
            self._step = self._step or training_step(self.model, batch)
            losses.append(self._step(batch))
        if not np.isfinite(loss := np.mean(losses)):
            raise InputError("Training diverged. Lower the recipe's learning_rate.")
        return float(loss)


shared_network = lru_cache(maxsize=8)(Network)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras seeds new layers from Python's generator. Borrow it, and leave it as it was."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
