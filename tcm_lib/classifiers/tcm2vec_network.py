"""TCM2Vec's network: an encoder, one of four feature extractors (Section 3.3.2) and a dense layer.

An extractor takes vectors (formulas, herbs, width) that are zero at padding, with a 0/1 mask
(formulas, herbs, 1), and gives (formulas, features). Padding never changes the result.
"""

from collections.abc import Callable
from typing import Any

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import one_vector_per_row, with_parts

KERNELS = (2, 3, 4)
PYRAMID = 3  # halvings: what the authors' loop comes to on Fd-2
GAIN = 16  # lets the tables move quickly at the low learning rate that a deep stack needs
ALPHA = 0.1


class Encoder:
    """v = relations[herb] ‖ rectifier(properties[herb]) (Eqs. 7–9).

    Without `properties` this is the single encoder, and with them the detached one.
    """

    def __init__(self, rows: int, width: int, properties: int, rectifier: str) -> None:
        self.tables = {"relations": keras.layers.Embedding(rows, width, "zeros")}
        if properties:
            self.tables["properties"] = keras.layers.Embedding(rows, properties, "zeros")
            self.rectifier = activation(rectifier)

    def __call__(self, herbs: Any) -> Any:
        """(formulas, herbs) → (formulas, herbs, width + properties)"""
        relations = self.tables["relations"](herbs)
        if "properties" not in self.tables:
            return relations
        properties = self.rectifier(self.tables["properties"](herbs))
        return ops.concatenate([relations, properties], axis=-1)


def convnet(x: Any, mask: Any, units: int) -> Any:
    """Kim (2014): the strongest response of each filter over runs of 2, 3 and 4 herbs."""
    responses = [centred_convolution(x, units, size) * mask for size in KERNELS]
    return keras.layers.Dropout(0.5)(ops.concatenate([ops.max(r, axis=1) for r in responses], -1))


def recnet(x: Any, mask: Any, units: int) -> Any:
    """The final state of an LSTM in each direction."""
    forward, backward = both_directions(x, mask, units)
    return ops.concatenate([Reverse()(forward, mask)[:, 0], backward[:, 0]], axis=-1)


def rcnnnet(x: Any, mask: Any, units: int) -> Any:
    """RCNN: each herb beside both LSTM states, then the maximum over herbs."""
    states = ops.concatenate([x, *both_directions(x, mask, units)], axis=-1)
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


def build(network: Callable[..., Any], units: int, labels: int, **sizes: Any) -> keras.Model:
    """Right-padded herb positions → a logit per label."""
    herbs, encoder = keras.Input((None,), dtype="int32"), Encoder(**sizes)
    mask = ops.cast(ops.expand_dims(herbs, -1) > 0, "float32")
    features = one_vector_per_row(network(encoder(herbs) * mask, mask, units=units))
    return with_parts(keras.Model(herbs, keras.layers.Dense(labels)(features)), **encoder.tables)


class Reverse(keras.layers.Layer):
    """Each formula backwards, with its padding still on the right and set to zero."""

    def call(self, x: Any, mask_values: Any) -> Any:
        places = ops.cumsum(ops.ones_like(mask_values), axis=1)
        lengths = ops.sum(mask_values, axis=1, keepdims=True)
        mirror = ops.equal(places + ops.swapaxes(places, 1, 2), lengths + 1)
        return ops.matmul(ops.cast(mirror, x.dtype), x)

    def compute_output_shape(self, x_shape: tuple, mask_values_shape: tuple) -> tuple:
        return x_shape


def centred_convolution(x: Any, units: int, size: int) -> Any:
    """A window on each herb. It runs past the ends into zeros, so one herb is enough."""
    padded = keras.layers.ZeroPadding1D((size // 2, (size - 1) // 2))(x)
    return keras.layers.Conv1D(units, size, activation="relu")(padded)


def both_directions(x: Any, mask: Any, units: int) -> tuple[Any, Any]:
    """LSTM states at each herb. Reversing by hand is far faster than Keras's masking."""
    forward = keras.layers.LSTM(units, return_sequences=True)(x)
    backward = keras.layers.LSTM(units, return_sequences=True)(Reverse()(x, mask))
    return forward, Reverse()(backward, mask)


class RReLU(keras.layers.Layer):
    """Randomised leaky ReLU (Xu et al., 2015): a random slope in training, the mean otherwise."""

    slopes = (0.1, 0.5)

    def __init__(self) -> None:
        super().__init__()
        self.seeds = keras.random.SeedGenerator()

    def call(self, x: Any, training: bool = False) -> Any:
        slope = sum(self.slopes) / 2
        if training:
            slope = keras.random.uniform(ops.shape(x), *self.slopes, seed=self.seeds)
        return ops.where(x >= 0, x, slope * x)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape


def activation(name: str) -> keras.layers.Layer:
    """A layer for (formulas, herbs, properties). PReLU learns one slope, starting at `ALPHA`."""
    match name:
        case "rrelu":
            return RReLU()
        case "prelu":
            return keras.layers.PReLU(keras.initializers.Constant(ALPHA), shared_axes=[1, 2])
        case "elu":
            return keras.layers.ELU(ALPHA)
    return keras.layers.ReLU()
