"""This machine's GPUs: whether it can have any, and which one a process takes."""

import os
import platform
import shutil
import sys
import zlib
from contextlib import suppress
from functools import cache
from itertools import count
from multiprocessing import parent_process
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from tcm_lib.core.files import cache_folder

DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's


def may_have_gpu() -> bool:
    """False where no library could find one, which spares the seconds that asking takes."""
    on_mac, drivers = sys.platform == "darwin", map(Path, DRIVERS)
    return on_mac or any(map(Path.exists, drivers)) or bool(shutil.which("nvidia-smi"))


def gpu_label(name: str) -> str:
    """How a GPU appears in cache keys and records."""
    return f"gpu ({name}, TF32 off)"


def own_gpu(names: list[str]) -> int:
    """The position of this process's GPU among the visible ones.

    Only those of the first one's model are used, so a result does not depend on the turn.
    """
    alike = [position for position, name in enumerate(names) if name == names[0]]
    return alike[_turn()[0] % len(alike)] if len(alike) > 1 else 0


@cache
def _turn() -> tuple[int, BaseFileLock]:
    """The lowest number that no other process on these GPUs holds, and the lock that keeps it."""
    allotted = [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID")]
    # Workers count apart from notebooks, which mostly wait for them.
    peers = zlib.crc32(repr([platform.node(), allotted, parent_process() is None]).encode())
    folder = cache_folder() / "gpus"
    folder.mkdir(parents=True, exist_ok=True)
    numbers = count()
    while True:
        number = next(numbers)
        with suppress(Timeout):
            return number, FileLock(folder / f"{peers}-{number}.lock").acquire(timeout=0).lock
