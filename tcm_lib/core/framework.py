"""Keras, loaded quietly on the chosen device. Import `keras` and `ops` from here."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tcm_lib.core.device import chosen_device
from tcm_lib.core.errors import InputError
from tcm_lib.core.gpus import gpu_label, may_have_gpu, own_gpu

# These are read once, when the framework loads.
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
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

__all__ = ["ON_TENSORFLOW", "keras", "ops"]

logging.getLogger("tensorflow").setLevel(logging.ERROR)
ON_TENSORFLOW = keras.backend.backend() == "tensorflow"


class _TensorFlow:
    """Its choice of device can change until its first operation."""

    def __init__(self) -> None:
        import tensorflow as tf

        self.config = tf.config
        self.gpus = tf.config.get_visible_devices("GPU")

    def follow(self, setting: str) -> None:
        self.config.experimental.enable_tensor_float_32_execution(False)
        gpus = [] if setting == "cpu" else self.gpus
        own = [gpus[own_gpu(list(map(self._name, gpus)))]] if gpus else []
        with suppress(RuntimeError):  # too late, which `present_device` reports if it matters
            self.config.set_visible_devices(own, "GPU")

    def gpu_name(self) -> str | None:
        return next(map(self._name, self.config.get_visible_devices("GPU")), None)

    def may_be_hiding_gpus(self) -> bool:
        return bool(self.gpus)

    def peak_bytes(self) -> int:
        return self.config.experimental.get_memory_info("GPU:0")["peak"]

    def _name(self, gpu: Any) -> str:
        return self.config.experimental.get_device_details(gpu).get("device_name", "unnamed")


class _Jax:
    """Its choice of device can change until its first operation, or until it is asked for it."""

    def __init__(self) -> None:
        import jax

        self.jax = jax
        self.platforms = jax.config.jax_platforms
        self.hidden = False

    def follow(self, setting: str) -> None:
        self.hidden |= setting == "cpu"
        self.jax.config.update("jax_default_matmul_precision", "highest")
        self.jax.config.update("jax_platforms", "cpu" if setting == "cpu" else self.platforms)

    def gpu_name(self) -> str | None:
        if self.jax.default_backend() == "cpu":
            return None
        gpus = self.jax.local_devices()
        self.gpu = gpus[own_gpu([gpu.device_kind for gpu in gpus])]
        self.jax.config.update("jax_default_device", self.gpu)
        return self.gpu.device_kind

    def may_be_hiding_gpus(self) -> bool:
        return self.hidden and may_have_gpu()

    def peak_bytes(self) -> int:
        return self.gpu.memory_stats()["peak_bytes_in_use"]


if keras.backend.backend() not in ("tensorflow", "jax"):
    raise InputError(f"Set KERAS_BACKEND to tensorflow or jax, not {keras.backend.backend()}.")
with _native_logs_hidden():
    _backend = _TensorFlow() if ON_TENSORFLOW else _Jax()


def follow_setting() -> None:
    """Pass the device setting on to the backend, and turn TF32 off."""
    _backend.follow(chosen_device())


def present_device() -> str:
    """Where networks run. It refuses to be anywhere but on the chosen device."""
    follow_setting()
    setting, name = chosen_device(), _backend.gpu_name()
    if setting == "cpu" and name:
        raise InputError("Keras has already run on the GPU. To use the CPU, restart the kernel.")
    if setting == "gpu" and not name and _backend.may_be_hiding_gpus():
        raise InputError("Keras has already run on the CPU. To use the GPU, restart the kernel.")
    if setting == "gpu" and not name:
        raise InputError("The device is set to 'gpu', but Keras finds none. Use 'auto' or 'cpu'.")
    return gpu_label(name) if name else "cpu"


def peak_gpu_bytes() -> int | None:
    """The most that this process's tensors have taken of its GPU's memory, if it has a GPU."""
    return _backend.peak_bytes() if _backend.gpu_name() else None


follow_setting()
