"""TCM2Vec's four feature extractors (Section 3.3.2), and the network that each one completes.

Each takes vectors (formulas, herbs, width) that are zero at padding, with a 0/1 mask (formulas,
herbs, 1), and gives (formulas, features). Padding never changes the result.
"""

from typing import Any

from tcm_lib.classifiers.encoders import encode
from tcm_lib.core.framework import keras, ops
from tcm_lib.core.naming import numbered_afresh

KERNELS = (2, 3, 4)
PYRAMID = 3  # halvings: what the authors' loop comes to on Fd-2
GAIN = 16  # lets the tables move quickly at the low learning rate that a deep stack needs


def convnet(x: Any, mask: Any, units: int) -> Any:
    """Kim (2014): the strongest response of each filter over runs of 2, 3 and 4 herbs."""
    responses = [_centred(x, units, size) * mask for size in KERNELS]
    return keras.layers.Dropout(0.5)(ops.concatenate([ops.max(r, axis=1) for r in responses], -1))


def recnet(x: Any, mask: Any, units: int) -> Any:
    """The final state of an LSTM in each direction."""
    forward, backward = _both_directions(x, mask, units)
    return ops.concatenate([Reverse()(forward, mask)[:, 0], backward[:, 0]], axis=-1)


def rcnnnet(x: Any, mask: Any, units: int) -> Any:
    """RCNN: each herb beside both LSTM states, then the maximum over herbs."""
    states = ops.concatenate([x, *_both_directions(x, mask, units)], axis=-1)
    return ops.max(ops.relu(states) * mask, axis=1)


def widedeepnet(x: Any, mask: Any, units: int) -> Any:
    """DPCNN (Johnson and Zhang, 2017). As the authors have it, all blocks share one convolution."""
    shared = keras.layers.Conv1D(units, 3, padding="same")

    def twice(x: Any, mask: Any) -> Any:
        return shared(ops.relu(shared(ops.relu(x) * mask)) * mask) * mask

    x = twice(keras.layers.Conv1D(units, 3, padding="same")(x * GAIN), mask)
    for _ in range(PYRAMID):
        mask = mask[:, ::2]
        pooled = ops.max_pool(keras.layers.ZeroPadding1D((0, 2))(x), 3, strides=2) * mask
        x = pooled + twice(pooled, mask)
    return ops.max(x - 1e9 * (1 - mask), axis=1)


EXTRACTORS = {f.__name__: f for f in (convnet, recnet, rcnnnet, widedeepnet)}


@numbered_afresh
def build(extractor: str, units: int, labels: int, **encoder: Any) -> keras.Model:
    """Right-padded herb positions → a logit per label."""
    herbs = keras.Input((None,), dtype="int32")
    mask = ops.cast(ops.expand_dims(herbs, -1) > 0, "float32")
    features = EXTRACTORS[extractor](encode(herbs, **encoder) * mask, mask, units)
    return keras.Model(herbs, keras.layers.Dense(labels)(features))


class Reverse(keras.layers.Layer):
    """Each formula backwards, with its padding still on the right and set to zero."""

    def call(self, x: Any, mask_values: Any) -> Any:
        places = ops.cumsum(ops.ones_like(mask_values), axis=1)
        lengths = ops.sum(mask_values, axis=1, keepdims=True)
        mirror = ops.equal(places + ops.swapaxes(places, 1, 2), lengths + 1)
        return ops.matmul(ops.cast(mirror, x.dtype), x)

    def compute_output_shape(self, x_shape: tuple, mask_values_shape: tuple) -> tuple:
        return x_shape


def _centred(x: Any, units: int, size: int) -> Any:
    """A window on each herb. It runs past the ends into zeros, so one herb is enough."""
    padded = keras.layers.ZeroPadding1D((size // 2, (size - 1) // 2))(x)
    return keras.layers.Conv1D(units, size, activation="relu")(padded)


def _both_directions(x: Any, mask: Any, units: int) -> tuple[Any, Any]:
    """LSTM states at each herb. Reversing by hand is far faster than Keras's masking."""
    forward = keras.layers.LSTM(units, return_sequences=True)(x)
    backward = keras.layers.LSTM(units, return_sequences=True)(Reverse()(x, mask))
    return forward, Reverse()(backward, mask)
