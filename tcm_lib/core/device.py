"""The choice of device. It lives in the environment, so worker processes inherit it."""

import os
import subprocess
import sys
from functools import partial

from tcm_lib.core.errors import InputError, unknown

DEVICES = ("auto", "cpu", "gpu")


def chosen_device() -> str:
    device = os.environ.get("TCM_DEVICE", "auto")
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    return device


def use_device(setting: str) -> None:
    os.environ["TCM_DEVICE"] = setting


def found_device() -> str:
    """Asked in another process, so that this one holds no GPU memory."""
    question = "from tcm_lib.core.framework import DEVICE; print(DEVICE)"
    answer = subprocess.run([sys.executable, "-c", question], capture_output=True)
    if answer.returncode:
        last_line = answer.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(last_line.split(": ", 1)[-1] or "Keras could not be loaded.")
    return answer.stdout.decode().split()[-1]


def device_key(call: partial) -> str:
    return chosen_device()
