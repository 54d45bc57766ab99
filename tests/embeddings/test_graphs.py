import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tcm_lib as tcm
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.data.benchmarks import smgcn_names
from tcm_lib.data.sources import fetch
from tcm_lib.embeddings.fusion import fused_vectors
from tcm_lib.embeddings.graphs import build_graphs, scaled_thresholds
from tcm_lib.embeddings.tcm_gcn import GraphConvolution, edge_list
from tcm_lib.embeddings.wording import wording_vectors


def test_graphs_by_hand():
    cases = pd.DataFrame({"symptoms": ["ab", "abc", "c"], "herbs": ["xy", "x", "y"]}).map(list)
    graphs = build_graphs(cases, Vocabulary("abc"), Vocabulary("xy"), (2, 1))
    assert graphs.symptom_symptom.toarray().tolist() == [[0, 2, 0], [2, 0, 0], [0, 0, 0]]
    assert graphs.herb_herb.toarray().tolist() == [[0, 1], [1, 0]]
    assert graphs.symptom_herb.toarray().tolist() == [[2, 1], [2, 1], [1, 1]]
    assert [scaled_thresholds(count) for count in (100, 22_917)] == [(2, 2), (5, 40)]


@pytest.mark.public
def test_the_builder_gives_the_benchmarks_own_edges():
    names = [smgcn_names(kind) for kind in ("sym", "herb")]
    symptoms, herbs = (Vocabulary(by_id[i] for i in sorted(by_id)) for by_id in names)
    graphs = build_graphs(tcm.datasets.smgcn()[0], symptoms, herbs, (5, 40))
    assert list(graphs.edge_counts().values())[:2] == [957, 3409]
    for graph, file in zip(graphs, ["symPair-5.txt", "herbPair-40.txt"], strict=False):
        released = np.loadtxt(fetch("smgcn", file), int)
        assert (graph.toarray()[released[:, 0], released[:, 1]] > 0).all()


def test_graph_convolution_by_hand():
    """With self-loops, two linked nodes average each other and a lone node keeps its value."""
    graph = edge_list(sparse.csr_array([[0, 1, 0], [1, 0, 0], [0, 0, 0]]))
    layer = GraphConvolution(1, kernel_initializer="ones")
    output = layer([np.array([[1], [3], [5]], np.float32), *graph])
    assert output.numpy().ravel() == pytest.approx([2, 2, 5])


def test_tcm_gcn_links_symptoms_to_their_own_herbs():
    rows = [([f"s{n}"], [f"h{n % 2}", "甘草"]) for n in range(6)] * 20
    cases = pd.DataFrame(rows, columns=["symptoms", "herbs"])
    wording = wording_vectors([f"s{n}" for n in range(6)], "ngrams")
    symptoms, herbs = fused_vectors(cases, wording, "shipped", width=32, seed=0)
    assert (symptoms @ herbs.loc[["h0", "h1"]].T).idxmax(axis=1).tolist() == ["h0", "h1"] * 3
