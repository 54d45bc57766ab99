"""The device setting, the device that it leads to, and which results depend on that.

A device is "cpu" or a `gpu_label`. Keras and PyTorch each find their own.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Literal, cast, get_args

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.gpus import may_have_gpu

Setting = Literal["auto", "cpu", "gpu"]
SETTINGS = get_args(Setting)
PARAMS_DEVICE = "TCM_PARAMS_DEVICE"  # wins over TCM_DEVICE, which stays as the user set it

# The two kinds of work that can use a GPU. A model lists its own in `device_work`.
NETWORKS, ENCODER = "networks", "text encoder"
Devices = dict[str, str]  # by kind of work
LIBRARIES = {
    NETWORKS: ("keras", "tcm_lib.core.framework"),
    ENCODER: ("torch", "tcm_lib.core.torch_device"),
}
WORK_WITHOUT_A_MODEL = {
    "tcm_lib.embeddings.fusion": NETWORKS,
    "tcm_lib.embeddings.sbert": ENCODER,
    "tcm_lib.embeddings.wording": ENCODER,
}

# Since `use_device`. Not plain globals, whose changes the cache would take for changed code.
_seen = SimpleNamespace(answers={}, used=defaultdict(set))


def default_device() -> Setting:
    """The setting for whatever names none of its own."""
    return _checked(os.environ.get("TCM_DEVICE") or "auto")


def chosen_device() -> str:
    return os.environ.get(PARAMS_DEVICE) or default_device()


def use_device(setting: str) -> None:
    """Follow this setting from now on, here and in child processes, and start a new record."""
    if _checked(setting) == default_device():
        os.environ.pop(PARAMS_DEVICE, None)
    else:
        os.environ[PARAMS_DEVICE] = setting
    _seen.answers.clear()
    _seen.used.clear()
    if "keras" in sys.modules:  # notebooks import it first
        import_module(LIBRARIES[NETWORKS][1]).follow_setting()


def _checked(setting: str) -> Setting:
    if setting not in SETTINGS:
        raise unknown("device", setting, SETTINGS)
    return cast(Setting, setting)


def found_device(work: str = NETWORKS) -> str:
    """Where this process does that work under the present setting. It loads no library here."""
    setting = chosen_device()
    if LIBRARIES[work][0] in sys.modules:
        device = _ask(work)
    elif setting == "cpu" or (setting == "auto" and not may_have_gpu()):
        device = "cpu"
    else:
        device = _ask_elsewhere(work, setting, os.environ.get("CUDA_VISIBLE_DEVICES"))
    if (expected := _seen.answers.setdefault((work, setting), device)) != device:
        del _seen.answers[work, setting]  # a result under way would be stored under the wrong key
        raise InputError(
            f"The {work} would run on {device}, not on {expected} as expected. "
            "Set the device to 'cpu' or 'gpu', and try again."
        )
    return device


def _ask(work: str) -> str:
    return import_module(LIBRARIES[work][1]).present_device()


@cache
def _ask_elsewhere(work: str, setting: str, visible: str | None) -> str:
    """So this process holds no GPU memory. The child inherits `setting` and `visible`."""
    from tcm_lib.core.fresh_process import fresh_process

    with fresh_process() as process:
        return process.submit(_ask, work).result()


def device_work(call: partial) -> list[str]:
    """The kinds of work in a call whose results depend on the device."""
    return sorted(set(_work_in(call)))


def _work_in(value: Any) -> Iterator[str]:
    if isinstance(value, partial):
        if work := WORK_WITHOUT_A_MODEL.get(getattr(value.func, "__module__", "")):
            yield work
        value = [*value.args, value.keywords]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, str):
                yield from _work_in(item)
    elif hasattr(type(value), "device_work"):
        yield from value.device_work


class Placed(partial):
    """A call whose key is wanted for the given devices, which may be another machine's."""

    devices: Devices


def placed(call: partial, devices: Devices) -> Placed:
    twin = Placed(call.func, *call.args, **call.keywords)
    twin.devices = devices
    return twin


def device_key(call: partial) -> Devices:
    """What a cache key holds of the devices. It is empty for a call that uses no network."""
    if isinstance(call, Placed):
        return call.devices
    devices = {work: found_device(work) for work in device_work(call)}
    note_use(devices)
    return devices


def note_use(devices: Devices) -> None:
    for work, device in devices.items():
        _seen.used[work].add(device)


def used_devices() -> dict[str, list[str]]:
    """Where the results since `use_device` were computed, be it by a worker or an earlier run."""
    return {work: sorted(devices) for work, devices in sorted(_seen.used.items())}
