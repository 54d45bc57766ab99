"""What can be checked of the GPU path on a machine without one."""

import pytest
from keras.src.backend.tensorflow import rnn

import tcm_lib as tcm
from tcm_lib.classifiers import extractors
from tcm_lib.core import framework
from tcm_lib.core.steps import prediction_step
from tcm_lib.data import starter
from tcm_lib.recommenders import prdage_network

ENCODER = {"rows": 9, "width": 8, "properties": 2, "rectifier": "relu"}


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: prdage_network.build(symptoms=9, herbs=5, width=8), 1),
        (lambda: extractors.build("recnet", 4, 3, **ENCODER), 2),
        (lambda: extractors.build("rcnnnet", 4, 3, **ENCODER), 2),
    ],
    ids=["prdage", "recnet", "rcnnnet"],
)
def test_every_lstm_traces_to_cudnn_when_keras_sees_a_gpu(monkeypatch, build, count):
    model = build()
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    graph = prediction_step(model).get_concrete_function().graph
    kinds = [operation.type for operation in graph.get_operations()]
    assert sum(kind.startswith("CudnnRNN") for kind in kinds) == count
    assert not {"While", "StatelessWhile"} & set(kinds)


@pytest.mark.parametrize(
    ("chosen", "found", "message"), [("gpu", "cpu", "finds none"), ("cpu", "gpu", "restart")]
)
def test_a_device_chosen_after_keras_loaded_is_never_ignored(monkeypatch, chosen, found, message):
    monkeypatch.setenv("TCM_DEVICE", chosen)
    monkeypatch.setattr(framework, "DEVICE", found)
    with pytest.raises(tcm.InputError, match=message):
        tcm.classifier("convnet", units=2).fit(starter.formulas()[:30])
