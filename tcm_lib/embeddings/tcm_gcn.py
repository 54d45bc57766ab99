"""TCM-GCN: wording and herb properties, fused with the three graphs.

The paper's equations are not in our copy of it, so this is a reconstruction. With X the projected
inputs and Â a graph's normalised adjacency (Kipf and Welling, 2017),

    Z = X + tanh(Â_same X W₁ + b₁) + tanh(Â_cross X W₂ + b₂),

and σ(z_symptom · z_herb / √width + logit of the herb's base rate) learns how often the herb comes
with the symptom.
"""

from typing import Any

import numpy as np
from scipy import sparse, special

from tcm_lib.core.errors import InputError
from tcm_lib.core.framework import ON_TENSORFLOW, keras, ops
from tcm_lib.core.settings import Recipe
from tcm_lib.core.training_loop import (
    one_vector_per_row,
    shared_network,
    sigmoid_cross_entropy,
    with_parts,
)
from tcm_lib.embeddings.graphs import Graphs

if not ON_TENSORFLOW:
    raise InputError("Spektral needs KERAS_BACKEND=tensorflow. Elsewhere, set graphs=False.")

import tensorflow as tf  # noqa: E402
from spektral.layers import GCNConv  # noqa: E402

RECIPE = Recipe(learning_rate=3e-3, epochs=60)  # an epoch is one step on the whole graph
PRIOR_CASES = 10  # a link's strength is shrunk towards the base rate by this many cases


class GraphConvolution(GCNConv):
    """Spektral's layer on (features, edge weights, edges): Keras passes these as plain tensors."""

    def call(self, inputs: Any, mask: Any = None) -> Any:
        features, weights, edges = inputs
        nodes = tf.shape(features, tf.int64)[0]
        # Keras 3 passes a list of empty masks, which Spektral would multiply by.
        return super().call([features, tf.SparseTensor(edges, weights, [nodes, nodes])], mask=None)

    def compute_output_shape(self, input_shape: Any) -> tuple[Any, int]:
        return input_shape[0][0], self.channels


def edge_list(adjacency: sparse.sparray) -> tuple[np.ndarray, np.ndarray]:
    """A graph with self-loops and normalised weights, as `GraphConvolution` takes it."""
    looped = sparse.csr_matrix(adjacency, dtype=np.float32)
    looped = looped + 1e-9 * sparse.identity(looped.shape[0], np.float32)  # room for the loops
    normalised = GCNConv.preprocess(looped).tocoo()
    return normalised.data.astype(np.float32), np.stack(normalised.coords, axis=1).astype(np.int64)


class SymptomHerbSplit(keras.layers.Layer):
    """The rows of all nodes, cut back into symptoms and herbs."""

    def call(self, nodes: Any, symptoms: Any) -> Any:
        count = ops.shape(symptoms)[0]
        return nodes[:count], nodes[count:]


def tcm_gcn(symptoms: Any, herbs: Any, graphs: Graphs) -> tuple[Any, Any]:
    """Z = X + tanh(Â_same X W₁) + tanh(Â_cross X W₂), for the symptoms and for the herbs."""
    width = symptoms.shape[-1]

    def convolve(nodes: Any, graph: Any) -> Any:
        return GraphConvolution(width, activation="tanh")([nodes, *graph])

    crossed = convolve(ops.concatenate([symptoms, herbs]), graphs.symptom_herb)
    from_herbs, from_symptoms = SymptomHerbSplit()(crossed, symptoms)
    symptom_terms = [symptoms, convolve(symptoms, graphs.symptom_symptom), from_herbs]
    herb_terms = [herbs, convolve(herbs, graphs.herb_herb), from_symptoms]
    add = keras.layers.Add
    return add(name="symptoms")(symptom_terms), add(name="herbs")(herb_terms)


def build(wording_width: int, property_width: int, width: int, network: Any) -> keras.Model:
    """From wording, properties, the graphs and the herbs' base logits to symptom × herb logits."""
    wording, properties = keras.Input((wording_width,)), keras.Input((property_width,))
    edges = [each for _ in range(3) for each in (keras.Input(()), keras.Input((2,), dtype="int64"))]
    inputs, base_logits = [wording, properties, *edges], keras.Input(())
    # Keras refuses an input that leads nowhere, and a user's network may leave out a graph.
    wording, properties, *edges = keras.layers.Identity()(inputs)
    projected = keras.layers.Dense(width)(wording), keras.layers.Dense(width)(properties)
    fused = network(*projected, Graphs(edges[:2], edges[2:4], edges[4:]))
    if not isinstance(fused, tuple | list) or len(fused) != 2:
        raise InputError("A graph network must return the symptoms' vectors and the herbs'.")
    symptoms, herbs = map(one_vector_per_row, fused)
    if symptoms.shape[1] != width:
        raise InputError(f"A graph network must keep the width, {width}, not {symptoms.shape[1]}.")
    logits = ops.matmul(symptoms, ops.transpose(herbs)) / width**0.5 + base_logits
    model = keras.Model([*inputs, base_logits], logits)
    return with_parts(model, nodes=keras.Model(inputs, [symptoms, herbs]))


def train_tcm_gcn(
    wording: np.ndarray,
    properties: np.ndarray,
    graphs: Graphs,
    symptom_counts: np.ndarray,
    base_rates: np.ndarray,
    width: int,
    seed: int,
    network: Any = tcm_gcn,
) -> tuple[np.ndarray, np.ndarray]:
    """Symptom vectors and herb vectors."""
    together = graphs.symptom_herb
    strengths = together.toarray() + PRIOR_CASES * base_rates
    strengths /= symptom_counts[:, None] + PRIOR_CASES
    weights = np.sqrt(symptom_counts) / np.sqrt(symptom_counts).mean()
    crossed = sparse.block_array([[None, together], [together.T, None]])
    inputs = (
        wording,
        properties,
        *edge_list(graphs.symptom_symptom > 0),
        *edge_list(graphs.herb_herb > 0),
        *edge_list(crossed),
        special.logit(base_rates.clip(1e-4, 1 - 1e-4)),
    )
    batch = keras.tree.map_structure(ops.convert_to_tensor, (inputs, strengths, weights))
    widths = {"wording_width": wording.shape[1], "property_width": properties.shape[1]}
    built = shared_network(build, **widths, width=width, network=network)
    built.reset(seed)
    built.train(lambda _: [batch], sigmoid_cross_entropy, RECIPE, seed)
    symptoms, herbs = built.parts.nodes(list(batch[0][:-1]))
    return symptoms.numpy(), herbs.numpy()
