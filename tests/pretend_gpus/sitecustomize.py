"""Makes TensorFlow report the GPUs that PRETEND_GPUS names. The work still runs on the CPU."""

import os
import sys
from importlib.machinery import PathFinder
from typing import NamedTuple


class Gpu(NamedTuple):
    name: str
    model: str


def pretend(tf):
    from tensorflow.python.eager.context import context

    models = os.environ["PRETEND_GPUS"].split(",")
    visible = [Gpu(f"GPU:{number}", model) for number, model in enumerate(models)]

    def set_visible_devices(gpus, _):
        if gpus != visible and context()._context_handle is not None:
            raise RuntimeError("Visible devices cannot be modified after being initialized")
        visible[:] = gpus

    tf.config.get_visible_devices = lambda _: list(visible)
    tf.config.set_visible_devices = set_visible_devices
    tf.config.experimental.get_device_details = lambda gpu: {"device_name": gpu.model}
    tf.config.experimental.get_memory_info = lambda _: {"peak": 123_000_000}


class Finder:
    def find_spec(self, name, path, target=None):
        if name != "tensorflow":
            return None
        spec = PathFinder.find_spec(name, path, target)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: load(module) or pretend(module)
        return spec


sys.meta_path.insert(0, Finder())
