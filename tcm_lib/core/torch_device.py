"""PyTorch's device, on which the text encoder runs. It need not be that of Keras."""

import torch

from tcm_lib.core.device import chosen_device, found_device
from tcm_lib.core.gpus import gpu_label, own_gpu


def torch_device() -> torch.device:
    """The device to use, in full single precision.

    Under 'gpu' it is still the CPU if only Keras has a GPU, as with PyTorch's CPU build.
    """
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    setting = chosen_device()
    if setting != "cpu" and torch.cuda.is_available():
        names = list(map(torch.cuda.get_device_name, range(torch.cuda.device_count())))
        return torch.device("cuda", own_gpu(names))
    if setting != "cpu" and torch.backends.mps.is_available():
        return torch.device("mps")
    if setting == "gpu":
        found_device()  # fails unless Keras has one
    return torch.device("cpu")


def present_device() -> str:
    if (device := torch_device()).type == "cpu":
        return "cpu"
    return gpu_label(torch.cuda.get_device_name(device) if device.type == "cuda" else "Apple MPS")
