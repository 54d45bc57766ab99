"""PRDAGE's predictor: symptom vectors, an LSTM and three dense layers."""

from typing import Any

from tcm_lib.core.framework import keras, ops


class LastStep(keras.layers.Layer):
    """Each row's state after its last symptom. Padding comes later, so the LSTM needs no mask."""

    def call(self, states: Any, ids: Any) -> Any:
        last = ops.maximum(ops.sum(ops.sign(ids), axis=1) - 1, 0)
        return ops.sum(states * ops.one_hot(last, ops.shape(ids)[1])[:, :, None], axis=1)


class MeanOfSymptoms(keras.layers.Layer):
    """The order-free alternative to the LSTM."""

    def call(self, vectors: Any, ids: Any) -> Any:
        present = ops.cast(ids > 0, "float32")[:, :, None]
        return ops.sum(vectors * present, axis=1) / ops.maximum(ops.sum(present, axis=1), 1)


def build(
    symptoms: int, herbs: int, width: int = 256, pooling: str = "lstm", frozen: bool = True
) -> keras.Model:
    """From right-padded symptom numbers (cases × length) to herb logits (cases × herbs)."""
    ids = keras.Input((None,), dtype="int32")
    start = keras.initializers.RandomNormal(stddev=1)  # the scale of the vectors it stands in for
    table = keras.layers.Embedding(symptoms + 1, width, start, trainable=not frozen, name="table")
    vectors = table(ids)
    if pooling == "lstm":
        case = LastStep()(keras.layers.LSTM(width, return_sequences=True)(vectors), ids)
    else:
        case = MeanOfSymptoms()(vectors, ids)
    case = keras.layers.Dense(width, "relu")(case)
    case = keras.layers.Dense(2 * width, "relu")(case)
    return keras.Model(ids, keras.layers.Dense(herbs, name="herbs")(case))


def softmax_binary_cross_entropy(targets: Any, logits: Any) -> Any:
    """The paper's pairing. Keras would quietly use a sigmoid if given a softmax layer's output."""
    log_shares = ops.log_softmax(logits)
    log_rest = ops.log1p(-ops.minimum(ops.exp(log_shares), 1 - 1e-6))
    return -ops.mean(targets * log_shares + (1 - targets) * log_rest, axis=-1)
