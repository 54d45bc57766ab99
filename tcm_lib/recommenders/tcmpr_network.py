"""The network of TCMPR (Dong et al., IEEE BIBM 2021)."""

from tcm_lib.core.framework import keras


def build(terms: int, width: int, herb_count: int) -> keras.Model:
    """Logits from each case's term vectors, shaped (cases, terms, width), and a row of offsets."""
    vectors, offsets = keras.Input((terms, width)), keras.Input((herb_count,))
    start = keras.initializers.RandomUniform(-0.05, 0.05)
    hidden = keras.layers.Conv1D(10, 2, kernel_initializer=start)(vectors)
    hidden = keras.layers.Flatten()(keras.layers.AveragePooling1D(2)(hidden))
    hidden = keras.layers.Dense(256, "relu")(hidden)
    hidden = keras.layers.Dense(64, "relu")(hidden)
    return keras.Model((vectors, offsets), keras.layers.Dense(herb_count)(hidden) + offsets)
