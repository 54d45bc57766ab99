"""The four rectifiers that TCM2Vec tries on its property table. They differ below zero."""

from typing import Any

from tcm_lib.core.framework import keras, ops

ALPHA = 0.1
SLOPES = (0.1, 0.5)


class RReLU(keras.layers.Layer):
    """Randomised leaky ReLU (Xu et al., 2015): a random slope in training, the mean otherwise."""

    def __init__(self) -> None:
        super().__init__()
        self.seeds = keras.random.SeedGenerator()

    def call(self, x: Any, training: bool = False) -> Any:
        slope = sum(SLOPES) / 2
        if training:
            slope = keras.random.uniform(ops.shape(x), *SLOPES, seed=self.seeds)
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
