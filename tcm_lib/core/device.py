"""The choice of device. It lives in the environment, so worker processes inherit it."""

import os

from tcm_lib.core.errors import unknown

DEVICES = ("auto", "cpu", "gpu")


def chosen_device() -> str:
    device = os.environ.get("TCM_DEVICE", "auto")
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    return device
