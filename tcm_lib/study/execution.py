"""Notebooks through papermill, side by side, on this interpreter's kernel."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

import papermill
from joblib import Parallel, cpu_count, delayed
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm
from traitlets import default

from tcm_lib.core.cache import entry_count
from tcm_lib.core.errors import InputError
from tcm_lib.core.files import scratch
from tcm_lib.core.ownership import ResultFolder

MAX_KERNELS = 4  # each may hold TensorFlow, at about 1 GB


class OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, one of which could be named python3 and belong elsewhere."""

    @default("kernel_spec_manager")
    def _without_installed_kernels(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # What a cell prints is kept in the notebook. The rest is the kernel's own chatter.
        await super().start_kernel(**options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def execute_all(
    notebooks: list[Path], folder: Path, parameters: dict[str, Any]
) -> dict[str, float]:
    """The seconds that each took by the clock, with any wait for its turn at the workers."""
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")  # or older kernels warn on start
    kernels = min(cpu_count(), MAX_KERNELS, len(notebooks) or 1)
    pool = Parallel(kernels, return_as="generator_unordered", batch_size=1)
    seconds: dict[str, float] = {}
    with _counting_results():
        for name, taken in pool(delayed(execute)(n, folder, parameters) for n in notebooks):
            seconds[name] = round(taken, 1)
            tqdm.write(f"[{len(seconds)}/{len(notebooks)}] {name}: {taken:.0f} s")
            sys.stdout.flush()
    return seconds


def execute(notebook: Path, folder: Path, parameters: dict[str, Any]) -> tuple[str, float]:
    """Add the executed copy to a run's folder, even if it fails. Returns its name and seconds."""
    name, start = f"notebooks/{notebook.name}", time.perf_counter()
    with scratch(folder) as work:
        try:
            _execute(notebook, work / notebook.name, parameters, shown=folder / name)
        finally:
            if (work / notebook.name).exists():
                ResultFolder(folder).deliver({"notebooks": {name: work / notebook.name}})
    return notebook.stem, time.perf_counter() - start


def _execute(notebook: Path, executed: Path, parameters: dict[str, Any], shown: Path) -> None:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        papermill.execute_notebook(
            _literal(notebook),
            _literal(executed),
            parameters,
            kernel_name="python3",
            kernel_manager_class=OwnKernel,
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        first_line = error.source.strip().partition("\n")[0]
        raise InputError(
            f"{notebook.name} failed in cell [{error.exec_count}], `{first_line}`: "
            f"{error.ename}: {' '.join(error.evalue.split())} (see {shown})"
        ) from None
    except DeadKernelError:
        raise InputError(
            f"The kernel of {notebook.name} died, perhaps for lack of memory (see {shown})."
        ) from None


@contextmanager
def _counting_results() -> Iterator[None]:
    """A notebook can take many minutes, so a terminal shows the results reaching the cache."""
    finished, before = Event(), entry_count()
    with tqdm(bar_format="{elapsed}, {n} new results", disable=None, leave=False) as bar:

        def count() -> None:
            while not (bar.disable or finished.wait(1)):
                bar.n = entry_count() - before
                bar.refresh()

        (counter := Thread(target=count)).start()
        try:
            yield
        finally:
            finished.set()
            counter.join()


def _literal(path: Path) -> str:
    """Papermill treats braces in a path as a template."""
    return str(path).replace("{", "{{").replace("}", "}}")
