"""A whole run: the notebooks, the record and the report, swapped in only when all is done."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.files import replacing
from tcm_lib.data.writing import write_csv
from tcm_lib.study import project
from tcm_lib.study.execution import execute_all
from tcm_lib.study.fitting.jobs import WORKERS_LOCK
from tcm_lib.study.params import read_params
from tcm_lib.study.reporting.outputs import Outputs
from tcm_lib.study.reporting.record import RECORD, write_record
from tcm_lib.study.reporting.report import write_report

SWEEP = "sweep"  # the step after the notebooks
PUBLISHED = re.compile(
    r"\d\d_.*\.(png|pdf|csv)|README\.md|leaderboard\.tex|run\.json|versions\.txt"
)


def run_study(
    source: str = "quick",
    changes: dict[str, Any] | None = None,
    only: Sequence[str] = (),
    publish: Path | None = None,
) -> Path:
    """Execute the notebooks into `runs/<name>`, and copy its figures to `publish` if given."""
    only = [Path(part.strip()).stem for names in only for part in names.split(",")]
    params, notebooks = read_params(source, **changes or {}), _choose(only)
    sweeping = params.recommender_sweep or params.classifier_sweep
    if SWEEP in only and not sweeping:
        raise InputError("There is no sweep: set recommender_sweep or classifier_sweep.")
    if publish:
        _check_publication(publish, only)
    folder = project.root() / "runs" / params.run_name
    with _staging(folder) as staging:
        with _environment(TCM_DEVICE=params.device, TCM_QUIET="1"):
            device = _find_device()
            print(f"Run '{params.run_name}': {params.corpus} corpus, device {device}.", flush=True)
            for notebook in notebooks:
                Outputs(staging).forget(notebook.name[:2])
            parameters = {"params": source, "run_folder": str(staging)} | params.model_dump()
            turns = folder.with_name(f".{folder.name}.workers.lock")
            with _environment(**{WORKERS_LOCK: str(turns)}):
                seconds = execute_all(notebooks, staging / "notebooks", parameters)
            if sweeping and (not only or SWEEP in only):
                from tcm_lib.study.sweep import sweep

                write_csv(sweep(params), staging / "sweep.csv")
                print(f"Sweep: {folder / 'sweep.csv'}", flush=True)
        write_report(staging, write_record(staging / "figures", params, device, seconds))
    if publish:
        with replacing(publish.resolve()) as draft:
            shutil.copytree(folder / "figures", draft)
    return folder


def _choose(only: Sequence[str]) -> list[Path]:
    available = {path.stem: path for path in project.notebooks()}
    chosen = set()
    for name in set(only) - {SWEEP}:
        matches = {stem for stem in available if name in (stem, stem[:2], str(int(stem[:2])))}
        if not matches:
            raise unknown("notebook", name, available)
        chosen |= matches
    return [path for stem, path in available.items() if stem in chosen or not only]


def _check_publication(folder: Path, only: Sequence[str]) -> None:
    if only:
        raise InputError("Published figures come from one whole run: leave out --only.")
    names = [path.name for path in folder.iterdir()] if folder.exists() else []
    if names and not (RECORD in names and all(map(PUBLISHED.fullmatch, names))):
        raise InputError(
            f"{folder} holds files that no run wrote. Move them, or publish elsewhere."
        )


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A copy of the run's folder to work in. After a failure it stays, to be looked into."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.with_name(f".{folder.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {folder}. Set a different run_name.") from None
    with lock:
        for abandoned in folder.parent.glob(f"{glob.escape(folder.name)}~unfinished-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        staging = folder.with_name(f"{folder.name}~unfinished-{os.getpid()}")
        if folder.exists():
            shutil.copytree(folder, staging)
        (staging / "notebooks").mkdir(parents=True, exist_ok=True)
        (staging / "figures").mkdir(exist_ok=True)
        yield staging
        with replacing(folder) as draft:
            staging.rename(draft)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """Kernels and workers inherit these."""
    earlier = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(earlier)


def _find_device() -> str:
    """Asked in another process, so that this one holds no GPU memory during the run."""
    question = "from tcm_lib.core.framework import DEVICE; print(DEVICE)"
    answer = subprocess.run([sys.executable, "-c", question], capture_output=True)
    if answer.returncode:
        last_line = answer.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(last_line.split(": ", 1)[-1] or "Keras could not be loaded.")
    return answer.stdout.decode().split()[-1]
