"""Compiled training and prediction steps. On TensorFlow each is traced once, for every shape."""

from collections.abc import Callable
from typing import Any

from tcm_lib.core.framework import ON_TENSORFLOW, keras

if ON_TENSORFLOW:
    import tensorflow as tf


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
