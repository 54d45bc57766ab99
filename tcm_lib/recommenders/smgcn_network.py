"""The network of SMGCN (Jin, Zhang, He, Wang and Wang, ICDE 2020)."""

from math import sqrt
from typing import Any

from tcm_lib.core.framework import keras, ops
from tcm_lib.core.training_loop import with_parts
from tcm_lib.recommenders.graph_layers import EMBEDDING, WIDTH, NodeTable, graph_inputs, mean_of

PUBLISHED_BATCH = 1024  # the penalty is divided by it, whatever the recipe's batch size


def dense(width: int, activation: str, use_bias: bool = True) -> keras.layers.Dense:
    """Xavier-uniform weights, and a bias drawn as a one-row matrix would be."""
    limit = sqrt(6 / (1 + width))
    bias = keras.initializers.RandomUniform(-limit, limit)
    return keras.layers.Dense(width, activation, use_bias, bias_initializer=bias)


def neighbourhood(links: Any, own: Any, other: Any) -> Any:
    """Â X for one side of the symptom–herb graph: the mean of a node and its neighbours."""
    return (own + ops.matmul(links, other)) / (1 + ops.sum(links, axis=1, keepdims=True))


class BipartiteConvolution(keras.layers.Layer):
    """tanh([X ‖ tanh(Â X Q)] W + b), from X and Â X of shape (nodes, d) to (nodes, width)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.message = dense(inputs, "tanh", use_bias=False)
        self.update = dense(width, "tanh")
        self.message.build((None, inputs))
        self.update.build((None, 2 * inputs))

    def call(self, nodes: Any, around: Any) -> Any:
        return self.update(ops.concatenate([nodes, self.message(around)], axis=1))

    def compute_output_shape(self, nodes_shape: Any) -> tuple[None, int]:
        return None, self.update.units


class NormPenalty(keras.layers.Layer):
    """Passes vectors on, adding `factor` times the squared norms of the marked ones to the loss."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def call(self, vectors: Any, marked: Any = 1.0) -> Any:
        self.add_loss(self.factor * ops.sum(marked * ops.sum(ops.square(vectors), axis=1)))
        return vectors

    def compute_output_shape(self, vectors_shape: Any) -> Any:
        return vectors_shape


def tower(own: tuple[Any, Any], other: tuple[Any, Any], links: Any, synergy: Any) -> Any:
    """Z for one kind of node. Each kind comes as (E, Â E).

    The paper runs the last layer over both kinds and discards one, so that half is skipped.
    """
    first, second = BipartiteConvolution(EMBEDDING, 128), BipartiteConvolution(128, WIDTH)
    hidden = first(*own)
    bipartite = second(hidden, neighbourhood(links, hidden, first(*other)))
    table = own[0]
    peers = dense(WIDTH, "tanh", use_bias=False)(table + ops.matmul(synergy, table))
    return ops.normalize(bipartite) + peers


def build(symptom_count: int, herb_count: int, penalty: float) -> keras.Model:
    """scale · σ(Z_h q + offset), from cases × symptoms, offsets, scales and the graphs."""
    shown = keras.Input((symptom_count,))
    offsets, scales = keras.Input((herb_count,)), keras.Input((herb_count,))
    symptom_pairs, herb_pairs, links = graphs = graph_inputs(symptom_count, herb_count)
    symptom_table = NodeTable(symptom_count, "glorot_uniform")(links)
    herb_table = NodeTable(herb_count, "glorot_uniform")(links)
    back_links = ops.transpose(links)
    symptom_side = symptom_table, neighbourhood(links, symptom_table, herb_table)
    herb_side = herb_table, neighbourhood(back_links, herb_table, symptom_table)
    factor = penalty / (2 * PUBLISHED_BATCH)
    symptoms = tower(symptom_side, herb_side, links, symptom_pairs)
    used = NormPenalty(factor)(symptoms, ops.max(shown, axis=0))
    herbs = NormPenalty(factor)(tower(herb_side, symptom_side, back_links, herb_pairs))
    to_syndrome = dense(WIDTH, "relu")
    syndrome = to_syndrome(mean_of(shown, used))
    probabilities = ops.sigmoid(ops.matmul(syndrome, ops.transpose(herbs)) + offsets)
    model = keras.Model((shown, offsets, scales, *graphs), probabilities * scales)
    return with_parts(model, syndrome=to_syndrome, nodes=keras.Model(graphs, [symptoms, herbs]))


def squared_error(targets: Any, outputs: Any) -> Any:
    return ops.sum(ops.square(targets - outputs), axis=-1)
