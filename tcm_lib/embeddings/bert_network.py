"""The small BERT's layers. Token 0 is padding, and the last token is the mask."""

from typing import Any

import numpy as np

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import with_parts


class Tokens(keras.layers.Layer):
    """The token table, used both to embed herbs and to score them."""

    def __init__(self, herbs: int, width: int) -> None:
        super().__init__()
        self.table = self.add_weight((herbs + 2, width), keras.initializers.RandomNormal(0, 0.05))
        self.bias = self.add_weight((herbs,), "zeros")
        self.speeds = (10_000 ** (-(np.arange(width) // 2 * 2) / width)).astype(np.float32)
        self.phases = (np.arange(width) % 2 * np.pi / 2).astype(np.float32)

    def embed(self, herbs: Any) -> Any:
        """(formulas, herbs) → (formulas, herbs, width), with sinusoidal positions added."""
        places = ops.cast(ops.arange(ops.shape(herbs)[1]), "float32")[:, None]
        positions = ops.sin(places * self.speeds + self.phases)
        return ops.take(self.table, herbs, axis=0) * len(self.speeds) ** 0.5 + positions

    def score(self, states: Any) -> Any:
        return states @ ops.transpose(self.table[1:-1]) + self.bias


class Block(keras.layers.Layer):
    """Self-attention that ignores padding, then a GELU layer four times as wide.

    States are kept as (formulas × herbs, width), so that each projection is one matrix product.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.project, self.merge = _dense(width, 3 * width), _dense(width, width)
        self.widen, self.narrow = _dense(width, 4 * width, "gelu"), _dense(4 * width, width)
        self.before_attention, self.before_widening = _norm(width), _norm(width)

    def attend(self, states: Any, herbs: Any) -> Any:
        size = self.width // self.heads
        split = ops.reshape(
            self.project(self.before_attention(states)),
            (-1, ops.shape(herbs)[1], 3, self.heads, size),
        )
        queries, keys, values = ops.unstack(ops.transpose(split, (2, 0, 3, 1, 4)), 3)
        padding = ops.cast(herbs == 0, "float32")[:, None, None, :]
        weights = ops.softmax(queries @ ops.swapaxes(keys, 2, 3) / size**0.5 - 1e9 * padding)
        mixed = ops.reshape(ops.swapaxes(weights @ values, 1, 2), (-1, self.width))
        return states + self.merge(mixed)

    def transform(self, states: Any) -> Any:
        return states + self.narrow(self.widen(self.before_widening(states)))


class Transformer(keras.layers.Layer):
    """Formulas and chosen places, counted across rows → a logit per chosen place and herb."""

    def __init__(self, herbs: int, width: int, layers: int, heads: int) -> None:
        super().__init__(name="transformer")
        self.herbs, self.width = herbs, width
        self.tokens = Tokens(herbs, width)
        self.blocks = [Block(width, heads) for _ in range(layers)]
        self.norm, self.head = _norm(width), _dense(width, width, "gelu")
        self.built = True

    def call(self, herbs: Any, chosen: Any) -> Any:
        states = ops.reshape(self.tokens.embed(herbs), (-1, self.width))
        for block in self.blocks:
            states = block.attend(states, herbs)
            if block is self.blocks[-1]:  # nothing reads the other places any more
                states = ops.take(states, chosen, axis=0)
            states = block.transform(states)
        return self.tokens.score(self.head(self.norm(states)))

    def compute_output_shape(self, herbs_shape: tuple, chosen_shape: tuple) -> tuple:
        return (None, self.herbs)


def build(**sizes: int) -> keras.Model:
    herbs, chosen = keras.Input((None,), dtype="int32"), keras.Input((), dtype="int32")
    transformer = Transformer(**sizes)
    model = keras.Model((herbs, chosen), transformer(herbs, chosen))
    return with_parts(model, tokens=transformer.tokens)


def masked_loss(targets: Any, logits: Any) -> Any:
    return ops.sparse_categorical_crossentropy(targets, logits, from_logits=True)


def _dense(inputs: int, outputs: int, activation: str | None = None) -> keras.layers.Layer:
    layer = keras.layers.Dense(outputs, activation)
    layer.build((None, inputs))
    return layer


def _norm(width: int) -> keras.layers.Layer:
    layer = keras.layers.LayerNormalization()
    layer.build((None, width))
    return layer
