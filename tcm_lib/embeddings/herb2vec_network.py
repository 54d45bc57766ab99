"""CBOW and FMh2v in plain Keras: slower than `herb2vec_kernels`, and easy to read and change.

A context takes the visible herbs' vectors `e` (formulas, herbs, width), their latent vectors `v`
and a 0/1 `mask` (formulas, herbs, 1). Both are zero where the mask is. It gives (formulas, width).
"""

from collections.abc import Callable
from typing import Any

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import one_vector_per_row, with_parts


def cbow_context(e: Any, v: Any, mask: Any) -> Any:
    """h = Σ e_i"""
    return ops.sum(e, axis=1)


def fmh2v_context(e: Any, v: Any, mask: Any) -> Any:
    """h = Σ e_i + Σ_{i<j} ⟨v_i, v_j⟩ (e_i ∘ e_j)"""
    affinities = ops.triu(ops.matmul(v, ops.swapaxes(v, 1, 2)), k=1)  # ⟨v_i, v_j⟩ where i < j
    pairs = e * ops.matmul(affinities, e)
    return ops.sum(e, axis=1) + ops.sum(pairs, axis=1)


def build(herbs: int, width: int, latent_width: int, network: Callable[..., Any]) -> keras.Model:
    """From herb numbers, with 0 for padding and hidden herbs, to a logit for every herb."""
    ids = keras.Input((None,), dtype="int32")
    mask = ops.cast(ops.expand_dims(ids, -1) > 0, "float32")
    small = keras.initializers.RandomUniform(-0.5 / width, 0.5 / width)
    vectors = keras.layers.Embedding(herbs + 1, width, small)
    latent = keras.layers.Embedding(
        herbs + 1, latent_width, keras.initializers.RandomNormal(0, 0.1)
    )
    context = one_vector_per_row(network(vectors(ids) * mask, latent(ids) * mask, mask))
    outputs = keras.layers.Dense(herbs, use_bias=False, kernel_initializer="zeros")
    model = keras.Model(ids, outputs(context))
    return with_parts(model, vectors=vectors, latent=latent, outputs=outputs)


def negative_sampling_loss(targets: Any, logits: Any) -> Any:
    """−log σ(s) for the hidden herb, whose target is 1, and −log σ(−s) for the negatives.

    A negative's target is minus the number of times that it is drawn, on average.
    """
    hidden, drawn = ops.relu(targets), ops.relu(-targets)
    return ops.sum((hidden + drawn) * ops.softplus(logits) - hidden * logits, axis=-1)
