"""Keras, loaded quietly on the chosen device. Import `keras` and `ops` from here."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tcm_lib.core.device import chosen_device
from tcm_lib.core.errors import InputError

# These are read once, when the framework loads.
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if chosen_device() == "cpu":
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
if threads := os.environ.get("OMP_NUM_THREADS"):
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", threads)
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")


@contextmanager
def _native_logs_hidden() -> Iterator[None]:
    """TensorFlow's C++ writes to the process's stderr before it reads its own log level."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


with _native_logs_hidden():
    import keras
    from keras import ops

__all__ = ["DEVICE", "ON_TENSORFLOW", "check_device", "keras", "ops"]

logging.getLogger("tensorflow").setLevel(logging.ERROR)
ON_TENSORFLOW = keras.backend.backend() == "tensorflow"


def _has_gpu() -> bool:
    if ON_TENSORFLOW:
        import tensorflow as tf

        return bool(tf.config.get_visible_devices("GPU"))
    return any(name.startswith("gpu") for name in keras.distribution.list_devices())


DEVICE = "gpu" if _has_gpu() else "cpu"


def check_device() -> None:
    """Refuse to go on anywhere but on the chosen device."""
    if (chosen := chosen_device()) == "gpu" and DEVICE == "cpu":
        raise InputError("The device is set to 'gpu', but Keras finds none. Use 'auto' or 'cpu'.")
    if chosen == "cpu" and DEVICE == "gpu":
        raise InputError("Keras is already on the GPU. To use the CPU, restart the kernel first.")


check_device()
