"""From herb positions to vectors: TCM2Vec's single and detached encoders (Eqs. 7–9)."""

from typing import Any

from tcm_lib.classifiers.activations import activation
from tcm_lib.core.framework import keras, ops


def encode(herbs: Any, rows: int, width: int, properties: int, rectifier: str) -> Any:
    """v = relations[herb] ‖ rectifier(properties[herb]); with no properties, the single encoder.

    (formulas, herbs) → (formulas, herbs, width + properties). The caller sets both tables.
    """
    vectors = keras.layers.Embedding(rows, width, "zeros", name="relations")(herbs)
    if not properties:
        return vectors
    detached = keras.layers.Embedding(rows, properties, "zeros", name="properties")(herbs)
    return ops.concatenate([vectors, activation(rectifier)(detached)], axis=-1)
