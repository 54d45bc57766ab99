"""The one training loop, for every Keras model. On TensorFlow each step is traced once."""

import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from tcm_lib.core.device import NETWORKS, found_device, note_use
from tcm_lib.core.errors import InputError
from tcm_lib.core.framework import ON_TENSORFLOW, keras, ops
from tcm_lib.core.progress import progress
from tcm_lib.core.settings import Recipe

if ON_TENSORFLOW:
    import tensorflow as tf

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
        self._build = partial(_built, partial(build, **architecture))
        self.model = self._build(0)
        self._predict = prediction_step(self.model)
        self._step: Callable[[Batch], Any] | None = None
        self._compiled_for: tuple[Loss, float] | None = None

    @property
    def weights(self) -> list[np.ndarray]:
        return self.model.get_weights()

    @weights.setter
    def weights(self, weights: list[np.ndarray]) -> None:
        if [w.shape for w in weights] != [tuple(w.shape) for w in self.model.weights]:
            raise InputError("The model's weights are those of another network than this one.")
        self.model.set_weights(weights)

    @property
    def parts(self) -> SimpleNamespace:
        """What the network's `build` gave to `with_parts`."""
        return self.model.parts

    @property
    def parameter_count(self) -> int:
        return sum(int(np.prod(variable.shape)) for variable in self.model.trainable_variables)

    def holding(self, state: dict[str, Any]) -> "Network":
        """With a fitted model's weights. During training, it already holds the present ones."""
        if "weights" in state:
            self.weights = state["weights"]
        return self

    def reset(self, seed: int) -> None:
        """Draw new starting weights, and restart dropout's random numbers."""
        fresh = self._build(seed)
        for variable, start in zip(self.model.variables, fresh.variables, strict=True):
            if variable is start:  # it would carry what it has learned into the next fold
                raise InputError("Create the network's layers inside its function, not outside.")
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


def with_parts(model: keras.Model, **parts: Any) -> keras.Model:
    """The model, with the layers or inner models that its owner needs to reach."""
    model.parts = SimpleNamespace(**parts)  # Keras would count a dict's layers as the model's
    return model


def one_vector_per_row(result: Any) -> Any:
    """Check what a user's network has returned."""
    if not keras.backend.is_keras_tensor(result) or len(result.shape) != 2:
        found = f"the shape {result.shape}" if hasattr(result, "shape") else repr(result)
        raise InputError(
            f"A network must return one vector per row, shaped (rows, features), not {found:.80}."
        )
    return result


def _built(build: Callable[[], keras.Model], seed: int) -> keras.Model:
    """The same model for the same seed, whatever this process has built before.

    Keras seeds new layers from Python's generator. TensorFlow adds gradients in the order of their
    layers' names, where dense_10 sorts before dense_9, and Keras numbers them anew in each thread.
    """
    state = random.getstate()
    random.seed(seed)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(build).result()
    finally:
        random.setstate(state)


class Adam(keras.optimizers.Adam):
    """Keras's Adam. On TensorFlow its dozen passes over each weight become one fused kernel."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if not ON_TENSORFLOW:
            return super().update_step(gradient, variable, learning_rate)
        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.convert_to_tensor(learning_rate),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )
        return None


def training_step(model: keras.Model, batch: Any) -> Callable[[Any], Any]:
    """A function that learns from one batch and returns its loss."""
    if not ON_TENSORFLOW:
        return lambda batch: model.train_on_batch(*batch)

    def step(batch: Any) -> Any:
        inputs, targets, weights = batch
        with tf.GradientTape() as tape:
            loss = model.compute_loss(inputs, targets, model(inputs, training=True), weights)
        variables = model.trainable_variables
        model.optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    _, targets, weights = batch
    return _traced(step, (_input_specs(model), _any_size(targets), _any_size(weights)))


def prediction_step(model: keras.Model) -> Callable[[Any], Any]:
    if not ON_TENSORFLOW:
        return model.predict_on_batch
    return _traced(lambda inputs: model(inputs, training=False), _input_specs(model))


def _traced(function: Callable[[Any], Any], specs: Any) -> Callable[[Any], Any]:
    return tf.function(function, input_signature=[specs], autograph=False)


def _input_specs(model: keras.Model) -> Any:
    specs = tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in model.inputs)
    return specs if len(specs) > 1 else specs[0]


def _any_size(array: Any) -> Any:
    return tf.TensorSpec([None] * array.ndim, array.dtype)


def sigmoid_cross_entropy(targets: Any, logits: Any) -> Any:
    return ops.mean(ops.binary_crossentropy(targets, logits, from_logits=True), axis=-1)


def softmax_cross_entropy(targets: Any, logits: Any) -> Any:
    return -ops.sum(targets * ops.log_softmax(logits), axis=-1)
