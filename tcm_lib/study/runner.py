"""A whole run: the notebooks, the record and the report, put in place only when all is done."""

import glob
import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from tcm_lib.core.device import found_device, use_device
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.files import FINISHED, check_folder, private
from tcm_lib.core.ownership import MANIFEST, OTHER, ResultFolder, files_in, rescuing
from tcm_lib.data.readers import read_cases, read_formulas
from tcm_lib.data.writing import write_csv
from tcm_lib.study import project
from tcm_lib.study.corpora import Corpus
from tcm_lib.study.execution import execute_all
from tcm_lib.study.jobs import WORKERS_LOCK
from tcm_lib.study.outputs import Outputs
from tcm_lib.study.params import Params, read_params
from tcm_lib.study.report import write_report
from tcm_lib.study.run_record import RECORD, VERSIONS, write_record
from tcm_lib.study.sweep import settings_first, sweep

SWEEP = "sweep"  # the step after the notebooks
UNFINISHED = "~unfinished-"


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
    if publish and only:
        raise InputError("Published figures come from one whole run: leave out --only.")
    folder = project.root() / "runs" / params.run_name
    _check_outputs(folder, publish)
    Corpus(params).check_own_files()
    numbers = {notebook.name[:2] for notebook in notebooks}
    with _staging(folder) as staging, _environment(TCM_QUIET="1"):
        use_device(params.device)
        device = found_device()
        data = params.corpus if params.has_own_cases else f"{params.corpus} corpus"
        print(f"Run '{params.run_name}': {data}, device {device}.", flush=True)
        parameters = {"params": source, "run_folder": str(staging.path)} | params.model_dump()
        turns = folder.with_name(f".{folder.name}.workers.lock")
        with _environment(**{WORKERS_LOCK: str(turns)}):
            seconds = execute_all(notebooks, staging.path, parameters)
        if sweeping and (not only or SWEEP in only):
            with staging.adding(SWEEP) as draft:
                _sweep(params, draft)
            print(f"Sweep: {folder / 'sweep.csv'}", flush=True)
        record = _record(staging, folder, params, device, seconds)
        files = Outputs(folder).files(without=numbers) | Outputs(staging.path).files()
        with staging.adding("report") as draft:
            write_report(draft, record, files)
        _finish(staging, folder, numbers)
        if publish:
            _publish(folder, publish)
    return folder


def _sweep(params: Params, folder: Path) -> None:
    """Recommenders are swept within the main set's training rows."""
    results, corpus = {}, Corpus(params)
    for kind, read in {"recommender": read_cases, "classifier": read_formulas}.items():
        if not (grids := getattr(params, f"{kind}_sweep")):
            continue
        if params.sweep_file:
            rows = read(project.locate(params.sweep_file))
        else:
            rows = corpus.case_sets[0].train if kind == "recommender" else corpus.swept_formulas
        models = {name: params.model(kind, name) for name in grids}
        results[kind] = found = sweep(
            models, grids, rows, params.folds, params.seeds, params.workers
        )
        found.plot().savefig(folder / f"sweep_{kind}s.png", dpi=200)
        for row in found.summary[found.summary["chosen"]].itertuples():
            print(f"Best {row.model}: {row.settings} ({row.metric} {row.value:.4f}).", flush=True)
    write_csv(settings_first(pd.concat(r.table for r in results.values())), folder / "sweep.csv")
    summaries = pd.concat({kind: r.summary for kind, r in results.items()}, names=["kind"])
    write_csv(summaries.reset_index("kind"), folder / "sweep_summary.csv")


def _choose(only: Sequence[str]) -> list[Path]:
    available = {path.stem: path for path in project.notebooks()}
    chosen = set()
    for name in set(only) - {SWEEP}:
        matches = {stem for stem in available if name in (stem, stem[:2], str(int(stem[:2])))}
        if not matches:
            raise unknown("notebook", name, available)
        chosen |= matches
    return [path for stem, path in available.items() if stem in chosen or not only]


def _check_outputs(folder: Path, publish: Path | None) -> None:
    Outputs(folder).check()
    check_folder(folder / "notebooks")
    check_folder(folder.parent)
    if publish:
        check_folder(publish)


@contextmanager
def _staging(folder: Path) -> Iterator[ResultFolder]:
    """An empty folder to work in. After a failure it stays for a look, until the next run."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.with_name(f".{folder.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {folder}. Set a different run_name.") from None
    with lock:
        for earlier in folder.parent.glob(glob.escape(folder.name) + UNFINISHED + "[0-9a-f]" * 8):
            if (earlier / MANIFEST).exists() and not (earlier / FINISHED).exists():
                with suppress(OSError):
                    ResultFolder(earlier).discard()
        (path := folder.with_name(folder.name + UNFINISHED + uuid.uuid4().hex[:8])).mkdir()
        (staging := ResultFolder(private(path))).deliver({})
        yield staging


def _record(
    staging: ResultFolder, folder: Path, params: Params, device: str, seconds: dict[str, float]
) -> dict[str, Any]:
    """It carries on from the record in the run's folder, unless that was edited."""
    (figures := staging.path / "figures").mkdir(exist_ok=True)
    earlier = folder / "figures" / RECORD
    if earlier.is_file() and not ResultFolder(folder).is_edited(f"figures/{RECORD}"):
        shutil.copyfile(earlier, figures / RECORD)
    record = write_record(figures, params, device, seconds)
    staging.deliver({"report": {f"figures/{name}": figures / name for name in (RECORD, VERSIONS)}})
    return record


def _finish(staging: ResultFolder, folder: Path, numbers: set[str]) -> None:
    """Files that someone else saved in `staging` move too, and no later run removes them."""
    written, parts = staging.unchanged(), defaultdict[str, dict[str, Path]](dict)
    for name, path in files_in(staging.path).items():
        parts[written[name].part if name in written else OTHER][name] = path
    with rescuing(staging.path, folder):
        ResultFolder(folder).deliver(parts, superseded=numbers)
    with suppress(OSError):
        staging.discard(also=parts[OTHER])


def _publish(folder: Path, place: Path) -> None:
    figures = {
        name.removeprefix("figures/"): folder / name
        for name, entry in ResultFolder(folder).unchanged().items()
        if name.startswith("figures/") and entry.part != OTHER
    }
    try:
        ResultFolder(place).deliver({"published": figures}, superseded=["published"])
    except OSError as error:
        raise InputError(
            f"Could not update {place} ({error}). Close any of its files that is open in Excel "
            f"or WPS. The finished run is in {folder}"
        ) from None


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
