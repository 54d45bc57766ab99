"""One notebook through papermill, on this interpreter's kernel."""

import logging
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from traitlets import default

from tcm_lib.core.errors import InputError


class OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, one of which could be named python3 and belong elsewhere."""

    @default("kernel_spec_manager")
    def _without_installed_kernels(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # What a cell prints is kept in the notebook. The rest is the kernel's own chatter.
        await super().start_kernel(**options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def execute(
    notebook: Path, folder: Path, parameters: dict[str, Any], bar: bool
) -> tuple[str, float]:
    """Write the executed copy in `folder`. Returns its name and the seconds it took."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    executed, start = folder / notebook.name, time.perf_counter()
    try:
        papermill.execute_notebook(
            _literal(notebook),
            _literal(executed),
            parameters,
            kernel_name="python3",
            kernel_manager_class=OwnKernel,
            progress_bar=bar and sys.stderr.isatty() and {"desc": notebook.stem, "leave": False},
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        first_line = error.source.strip().partition("\n")[0]
        raise InputError(
            f"{notebook.name} failed in cell [{error.exec_count}], `{first_line}`: "
            f"{error.ename}: {' '.join(error.evalue.split())} (see {executed})"
        ) from None
    except DeadKernelError:
        raise InputError(
            f"The kernel of {notebook.name} died, perhaps for lack of memory (see {executed})."
        ) from None
    return notebook.stem, time.perf_counter() - start


def _literal(path: Path) -> str:
    """Papermill treats braces in a path as a template."""
    return str(path).replace("{", "{{").replace("}", "}}")
