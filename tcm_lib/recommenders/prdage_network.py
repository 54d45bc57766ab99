"""PRDAGE's predictor: symptom vectors, an LSTM and three dense layers.

A network takes `vectors` (cases, symptoms, width), which are zero at padding, and a 0/1 `mask`
(cases, symptoms, 1). It gives one vector per case, from which a last dense layer scores the herbs.
"""

from collections.abc import Callable
from typing import Any

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import one_vector_per_row, with_parts


def lstm_predictor(vectors: Any, mask: Any) -> Any:
    """The paper's: read the symptoms in order, and pass the last state through two layers."""
    width = vectors.shape[-1]
    states = keras.layers.LSTM(width, return_sequences=True)(vectors)
    case = LastStep()(states, mask)
    case = keras.layers.Dense(width, "relu")(case)
    return keras.layers.Dense(2 * width, "relu")(case)


def mean_predictor(vectors: Any, mask: Any) -> Any:
    """The order-free alternative to the LSTM."""
    width = vectors.shape[-1]
    case = ops.sum(vectors, axis=1) / ops.maximum(ops.sum(mask, axis=1), 1)
    case = keras.layers.Dense(width, "relu")(case)
    return keras.layers.Dense(2 * width, "relu")(case)


class LastStep(keras.layers.Layer):
    """Each row's state after its last symptom. Padding comes later, so the LSTM needs no mask."""

    def call(self, states: Any, present: Any) -> Any:
        last = ops.cast(ops.maximum(ops.sum(present, axis=(1, 2)) - 1, 0), "int32")
        return ops.sum(states * ops.one_hot(last, ops.shape(states)[1])[:, :, None], axis=1)


PREDICTORS = {"lstm": lstm_predictor, "mean": mean_predictor}


def build(
    symptoms: int,
    herbs: int,
    width: int = 256,
    network: Callable[..., Any] = lstm_predictor,
    frozen: bool = True,
) -> keras.Model:
    """From right-padded symptom numbers (cases × length) to herb logits (cases × herbs)."""
    ids = keras.Input((None,), dtype="int32")
    mask = ops.cast(ops.expand_dims(ids, -1) > 0, "float32")
    start = keras.initializers.RandomNormal(stddev=1)  # the scale of the vectors it stands in for
    table = keras.layers.Embedding(symptoms + 1, width, start, trainable=not frozen)
    case = one_vector_per_row(network(table(ids) * mask, mask))
    last = keras.layers.Dense(herbs)
    return with_parts(keras.Model(ids, last(case)), table=table, last=last)


def softmax_binary_cross_entropy(targets: Any, logits: Any) -> Any:
    """The paper's pairing. Keras would quietly use a sigmoid if given a softmax layer's output."""
    log_shares = ops.log_softmax(logits)
    log_rest = ops.log1p(-ops.minimum(ops.exp(log_shares), 1 - 1e-6))
    return -ops.mean(targets * log_shares + (1 - targets) * log_rest, axis=-1)
