"""What can be checked of the GPU path on a machine without one."""

import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

import tcm_lib as tcm
from tcm_lib.classifiers import CLASSIFIERS, tcm2vec_network
from tcm_lib.core import batches, device, framework, gpus
from tcm_lib.core.cache import cached, key_of
from tcm_lib.core.training_loop import prediction_step
from tcm_lib.data import starter
from tcm_lib.embeddings import wording
from tcm_lib.embeddings.bert import BERT
from tcm_lib.embeddings.fusion import fused_vectors
from tcm_lib.recommenders import RECOMMENDERS, prdage_network
from tcm_lib.study.fits import fit
from tcm_lib.study.params import read_params

ENCODER = {"rows": 9, "width": 8, "properties": 2, "rectifier": "relu"}
T4 = "gpu (Tesla T4, TF32 off)"
CONVNET = tcm.classifier("convnet", units=2, recipe={"epochs": 1})
FORMULAS = starter.formulas()[:30]


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: prdage_network.build(symptoms=9, herbs=5, width=8), 1),
        (lambda: tcm2vec_network.build(tcm.networks.recnet, 4, 3, **ENCODER), 2),
        (lambda: tcm2vec_network.build(tcm.networks.rcnnnet, 4, 3, **ENCODER), 2),
    ],
    ids=["prdage", "recnet", "rcnnnet"],
)
def test_every_lstm_traces_to_cudnn_when_keras_sees_a_gpu(monkeypatch, build, count):
    model = build()
    rnn = sys.modules["keras.src.backend.tensorflow.rnn"]
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    graph = prediction_step(model).get_concrete_function().graph
    kinds = [operation.type for operation in graph.get_operations()]
    assert sum(kind.startswith("CudnnRNN") for kind in kinds) == count
    assert not {"While", "StatelessWhile"} & set(kinds)


def python(script, variables):
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().splitlines()


@pytest.fixture
def keras_on(monkeypatch):
    """Keras is bound to the GPU of this name, or to the CPU, as in a new session."""

    def bind(name):
        monkeypatch.setattr(framework._backend, "gpu_name", lambda: name)
        device.use_device(device.default_device())

    return bind


@pytest.fixture
def torch_on(monkeypatch):
    import torch

    def bind(*names):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(names))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(names))
        monkeypatch.setattr(
            torch.cuda, "get_device_name", lambda at: names[getattr(at, "index", at)]
        )
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        device.use_device(device.default_device())

    return bind


def test_a_key_holds_the_device_found_and_not_the_setting(monkeypatch, keras_on):
    def key(setting, gpu):
        monkeypatch.setenv("TCM_DEVICE", setting)
        keras_on(gpu)
        return key_of(partial(fit, CONVNET, FORMULAS))

    assert key("auto", None) == key("cpu", None)
    assert key("auto", "Tesla T4") == key("gpu", "Tesla T4")
    assert len({key("auto", gpu) for gpu in (None, "Tesla T4", "A100")} - {None}) == 3


def test_a_rerun_on_a_gpu_fits_again(keras_on):
    costs = []
    for gpu in (None, "Tesla T4", None):
        keras_on(gpu)
        costs.append(cached(fit, CONVNET, FORMULAS).cost)
        assert device.used_devices() == {"networks": [T4 if gpu else "cpu"]}
    assert [cost.device for cost in costs] == ["cpu", "gpu", "cpu"] and costs[0] == costs[2]


def test_each_call_is_keyed_by_the_devices_of_its_own_work(keras_on, torch_on):
    from tcm_lib.embeddings import sbert

    keras_on("Tesla T4")
    torch_on()
    networks, encoder = {"networks": T4}, {"text encoder": "cpu"}
    for call, devices in [
        (partial(fit, tcm.recommender("prdage")), networks | encoder),
        (partial(fit, tcm.recommender("prdage", encoder="ngrams")), networks),
        (partial(fit, models={"first": [BERT()]}), networks),
        (partial(fused_vectors), networks),
        (partial(wording._encode), encoder),
        (partial(sbert._tuned_weights), encoder),
        (partial(starter.practice_cases, 10), {}),
    ]:
        assert device.device_key(call) == devices
    for model in [*map(tcm.recommender, RECOMMENDERS), *map(tcm.classifier, CLASSIFIERS)]:
        assert ("networks" in device.device_key(partial(fit, model))) == hasattr(model, "recipe")


def test_a_key_needs_no_library_without_a_network_or_without_a_gpu(pretend_gpus):
    script = """
import os, sys, psutil, tcm_lib as tcm
from functools import partial
from tcm_lib.core import cache, gpus
from tcm_lib.study.fits import fit
assert cache.key_of(partial(fit, tcm.recommender("blend"))) and gpus.may_have_gpu()
os.environ["PATH"] = ""
assert gpus.may_have_gpu() or cache.key_of(partial(fit, tcm.recommender("smgcn")))
print({"keras", "tensorflow", "torch"} & sys.modules.keys(), psutil.Process().children())
"""
    assert python(script, pretend_gpus("Tesla T4")) == ["set() []"]


def test_a_gpu_is_found_without_loading_keras_here(pretend_gpus):
    script = """
import sys
from tcm_lib.core.device import found_device
print(found_device(), "tensorflow" in sys.modules)
"""
    assert python(script, pretend_gpus("Tesla T4")) == [f"{T4} False"]


def test_a_device_that_turns_out_otherwise_stops_the_fit(monkeypatch, keras_on):
    keras_on(None)
    key_of(partial(fit, CONVNET, FORMULAS))
    monkeypatch.setattr(framework._backend, "gpu_name", lambda: "Tesla T4")
    with pytest.raises(tcm.InputError, match="not on cpu as expected"):
        CONVNET.fit(FORMULAS)


def test_a_notebook_chooses_its_device_after_importing_keras(pretend_gpus):
    script = """
import os, tcm_lib as tcm
from tcm_lib.core.framework import ops
from tcm_lib.core.device import found_device
for setting in (None, "gpu", "cpu"):
    tcm.Study.from_notebook({"params": "quick", "device": setting})
    print(found_device())
ops.ones(2)
tcm.Study(device="gpu")
try:
    found_device()
except tcm.InputError as error:
    print(error)
print(os.environ["TCM_DEVICE"], os.environ["CUDA_VISIBLE_DEVICES"])
"""
    variables = pretend_gpus("Tesla T4") | {"TCM_DEVICE": "cpu", "CUDA_VISIBLE_DEVICES": "3"}
    *found, too_late, kept = python(script, variables)
    assert found == ["cpu", T4, "cpu"] and "restart" in too_late and kept == "cpu 3"


@pytest.mark.parametrize(
    ("chosen", "gpu", "message"), [("gpu", None, "finds none"), ("cpu", "Tesla T4", "restart")]
)
def test_a_device_that_cannot_be_had_is_never_ignored(monkeypatch, keras_on, chosen, gpu, message):
    monkeypatch.setenv("TCM_DEVICE", chosen)
    monkeypatch.setattr(framework._backend, "gpus", [])
    keras_on(gpu)
    with pytest.raises(tcm.InputError, match=message):
        CONVNET.fit(FORMULAS)


def test_only_a_device_given_in_the_params_wins_over_the_variable(monkeypatch):
    monkeypatch.setenv("TCM_DEVICE", "cpu")
    assert read_params().device == read_params(device=None).device == "cpu"
    for changes, setting in [({}, "cpu"), ({"device": "auto"}, "auto"), ({}, "cpu")]:
        tcm.Study(**changes)
        assert (device.chosen_device(), os.environ["TCM_DEVICE"]) == (setting, "cpu")
    monkeypatch.setenv("TCM_DEVICE", "gpus")
    with pytest.raises(tcm.InputError, match="Did you mean 'gpu'"):
        read_params()


def test_processes_take_turns_at_the_gpus_of_one_model():
    script = """
from tcm_lib.core.gpus import own_gpu
print(own_gpu(["A100", "display card", "A100"]), flush=True)
input()
"""

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, "-c", script], **pipes)
        return process, int(process.stdout.readline())

    started = [start() for _ in range(3)]
    started[1][0].communicate(b"\n")
    started.append(start())
    for process, _ in started[::2] + started[3:]:
        process.communicate(b"\n")
    assert [position for _, position in started] == [0, 2, 0, 2]


def test_jax_takes_its_own_gpu_and_full_precision(monkeypatch):
    cards = [SimpleNamespace(device_kind="A100", id=number) for number in range(2)]
    options = {}
    jax = SimpleNamespace(
        config=SimpleNamespace(jax_platforms=None, update=options.__setitem__),
        default_backend=lambda: "gpu",
        local_devices=lambda: cards,
    )
    monkeypatch.setitem(sys.modules, "jax", jax)
    monkeypatch.setattr(gpus, "_turn", lambda: (3, None))
    backend = framework._Jax()
    backend.follow("cpu")
    assert options == {"jax_default_matmul_precision": "highest", "jax_platforms": "cpu"}
    backend.follow("gpu")
    assert backend.gpu_name() == "A100"
    assert (options["jax_platforms"], options["jax_default_device"]) == (None, cards[1])


def test_tf32_is_off_whatever_was_set_before():
    import torch

    tf.config.experimental.enable_tensor_float_32_execution(True)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
    device.found_device("networks"), device.found_device("text encoder")
    assert not tf.config.experimental.tensor_float_32_execution_enabled()
    assert not (torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32)


def test_the_text_encoder_follows_the_setting_or_says_that_it_cannot(
    monkeypatch, tmp_path, keras_on, torch_on
):
    from tcm_lib.embeddings import sbert

    monkeypatch.setattr(sbert, "SentenceTransformer", lambda _, device, **__: device)
    monkeypatch.setattr(sbert, "encoder_folder", lambda _: tmp_path)
    for setting, expected in [("cpu", "cpu"), ("auto", "cuda:0"), ("gpu", "cuda:0")]:
        monkeypatch.setenv("TCM_DEVICE", setting)
        torch_on("Tesla T4")
        assert sbert.load_encoder("any") == expected
    assert device.used_devices() == {"text encoder": [T4]}
    torch_on()
    keras_on("Tesla T4")
    with pytest.warns(UserWarning, match="runs on the CPU"):
        assert sbert.load_encoder("any") == "cpu"
    assert device.used_devices() == {"text encoder": ["cpu"]}
    keras_on(None)
    with pytest.raises(tcm.InputError, match="finds none"):
        sbert.load_encoder("any")


def test_batches_have_few_shapes_on_jax_and_the_same_mean_loss(monkeypatch):
    rows, weights = np.arange(1, 12), np.linspace(0.5, 1.5, 11, dtype=np.float32)
    assert all(map(np.array_equal, batches.filled(rows, weights), (rows, weights)))
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    more, shares = batches.filled(rows, weights)
    assert len(more) == 16 and np.mean(more * shares) == pytest.approx(np.mean(rows * weights))
    assert batches.trimmed(rows[None]).tolist() == [[*rows, 0, 0, 0, 0, 0]]
    assert {batches.compiled_size(size) for size in range(1, 60)} == {8, 16, 32, 64}
