"""The network of KDHR (Yang, Rao, Yu and Kang, Neural Networks 146, 2022)."""

from math import sqrt
from typing import Any

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import with_parts
from tcm_lib.recommenders.graph_layers import EMBEDDING, WIDTH, NodeTable, graph_inputs, mean_of

MOMENTUM, EPSILON = 0.1, 1e-5  # of batch normalisation, as in PyTorch


class Linear(keras.layers.Layer):
    """X W + b, drawn as PyTorch draws it. `copies` says how often each row takes the bias."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        limit = 1 / sqrt(inputs)
        self.kernel, self.bias = (
            self.add_weight(shape, keras.initializers.RandomUniform(-limit, limit))
            for shape in ((inputs, width), (width,))
        )

    def call(self, vectors: Any, copies: Any = 1.0) -> Any:
        return ops.matmul(vectors, self.kernel) + copies * self.bias

    def compute_output_shape(self, vectors_shape: Any) -> tuple[None, int]:
        return None, self.bias.shape[0]


class Normalisation(keras.layers.Layer):
    """Batch normalisation in which a row stands for `counts` cases.

    Without counts the rows are all the nodes, the same in every call, so nothing is remembered.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = self.add_weight((width,), "ones")
        self.shift = self.add_weight((width,), "zeros")
        self.mean = self.add_weight((width,), "zeros", trainable=False)
        self.variance = self.add_weight((width,), "ones", trainable=False)

    def call(self, vectors: Any, counts: Any = None, training: bool = False) -> Any:
        if counts is None:
            mean, variance = ops.moments(vectors, axes=[0])
        elif training:
            shares = counts / ops.sum(counts)
            mean = ops.sum(shares * vectors, axis=0)
            variance = ops.sum(shares * ops.square(vectors - mean), axis=0)
            self.mean.assign_add(MOMENTUM * (mean - self.mean))
            self.variance.assign_add(MOMENTUM * (variance - self.variance))
        else:
            mean, variance = self.mean, self.variance
        return (vectors - mean) * (self.scale * ops.rsqrt(variance + EPSILON)) + self.shift

    def compute_output_shape(self, vectors_shape: Any) -> Any:
        return vectors_shape


def mean_messages(linear: Linear, links: Any, vectors: Any) -> Any:
    """tanh of the mean over neighbours of W x + b. A node without neighbours gets zero."""
    return ops.tanh(linear(mean_of(links, vectors), ops.max(links, axis=1, keepdims=True)))


def summed_messages(linear: Linear, pairs: Any, vectors: Any) -> Any:
    """tanh of the sum over neighbours of W x + b. Summing first keeps the product narrow."""
    return ops.tanh(linear(ops.matmul(pairs, vectors), ops.sum(pairs, axis=1, keepdims=True)))


def tower(own: Any, other: Any, links: Any, back_links: Any) -> Any:
    """B for one kind of node. Rows of the other kind are computed only where they are read."""
    first, second = Linear(EMBEDDING, EMBEDDING), Linear(EMBEDDING, EMBEDDING)
    one_step = mean_messages(first, links, other)
    two_steps = mean_messages(second, links, mean_messages(first, back_links, own))
    fused = Linear(EMBEDDING, WIDTH)((own + one_step + two_steps) / 3)
    return ops.tanh(Normalisation(WIDTH)(fused))


def build(symptom_count: int, herb_count: int, attributes: int, weight_decay: float) -> keras.Model:
    """Logits from cases × symptoms, their counts, offsets, herb attributes and the graphs."""
    shown, counts = keras.Input((symptom_count,)), keras.Input((1,))
    offsets, properties = keras.Input((herb_count,)), keras.Input((attributes,))
    symptom_pairs, herb_pairs, links = graphs = graph_inputs(symptom_count, herb_count)
    symptom_table = NodeTable(symptom_count, keras.initializers.RandomNormal(0, 1))(links)
    herb_table = NodeTable(herb_count, keras.initializers.RandomNormal(0, 1))(links)
    back_links = ops.transpose(links)
    symptoms = tower(symptom_table, herb_table, links, back_links)
    symptoms += summed_messages(Linear(EMBEDDING, WIDTH), symptom_pairs, symptom_table)
    described = ops.concatenate([herb_table, properties], axis=1)
    herbs = tower(herb_table, symptom_table, back_links, links)
    herbs += summed_messages(Linear(EMBEDDING + attributes, WIDTH), herb_pairs, described)
    pooled = Linear(WIDTH, WIDTH)(mean_of(shown, symptoms))
    to_syndrome = Normalisation(WIDTH)
    syndrome = ops.relu(to_syndrome(pooled, counts))
    logits = ops.matmul(syndrome, ops.transpose(herbs)) + offsets
    model = keras.Model((shown, counts, offsets, properties, *graphs), logits)
    for weight in model.trainable_weights:  # coupled decay is the gradient of this penalty
        weight.regularizer = keras.regularizers.L2(weight_decay / 2)
    nodes = keras.Model([properties, *graphs], [symptoms, herbs])
    return with_parts(model, syndrome=to_syndrome, nodes=nodes)
