"""The inputs and the node table of the graph networks."""

from typing import Any

from tcm_lib.core.framework import keras, ops

EMBEDDING, WIDTH = 64, 256


def graph_inputs(symptom_count: int, herb_count: int) -> list[Any]:
    """The three graphs in the order of `Graphs`, each with a row per node."""
    return [keras.Input((columns,)) for columns in (symptom_count, herb_count, herb_count)]


def mean_of(members: Any, vectors: Any) -> Any:
    """For each 0/1 row of `members`, the mean of the vectors it marks, or zero if it marks none."""
    return ops.matmul(members, vectors) / ops.maximum(ops.sum(members, axis=1, keepdims=True), 1)


class NodeTable(keras.layers.Layer):
    """A trainable vector per node. It is called on a graph only to join the functional model."""

    def __init__(self, nodes: int, initializer: Any) -> None:
        super().__init__()
        self.table = self.add_weight((nodes, EMBEDDING), initializer)

    def call(self, graph: Any) -> Any:
        return ops.convert_to_tensor(self.table)

    def compute_output_shape(self, graph_shape: Any) -> tuple[None, int]:
        return None, EMBEDDING
