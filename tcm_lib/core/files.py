"""Writes that either finish or leave things as they were."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tcm_lib.core.errors import InputError

SCRATCH = "tcm-unfinished-save-"  # not hidden, so that what a killed process leaves can be seen
FINISHED = "FINISHED.txt"  # marks results that could not be put in place, and are never swept


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path to fill. On success it takes the target's place and permissions."""
    target = real(target)
    with scratch(target.parent) as work:
        yield (draft := work / target.name)
        copy_permissions(target, draft)
        draft.replace(target)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private folder for drafts. If this process is killed, the next to write here removes it."""
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    (folder := parent / f"{SCRATCH}{uuid.uuid4().hex[:8]}").mkdir()
    try:
        with FileLock(private(folder) / "lock"):
            (work := folder / "work").mkdir()  # after the lock, so that no sweep sees it unlocked
            yield work
    finally:
        _remove_scratch(folder)


def sweep(parent: Path) -> None:
    """Remove the drafts of dead processes: a live one holds its lock."""
    for folder in parent.glob(SCRATCH + "[0-9a-f]" * 8):
        with suppress(OSError):  # such as the lock's timeout, or another account's folder
            if (folder / "work").is_dir():
                FileLock(folder / "lock").acquire(timeout=0).lock.release()
                _remove_scratch(folder)


def _remove_scratch(folder: Path) -> None:
    if not (folder / "work" / FINISHED).exists():
        shutil.rmtree(folder, ignore_errors=True)


def private(folder: Path) -> Path:
    """Not `mkdir(0o700)`: on Windows, files moved out of such a folder would stay private."""
    with suppress(OSError):  # some drives have no permissions
        folder.chmod(folder.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
    return folder


def copy_permissions(earlier: Path, draft: Path) -> None:
    """Give a draft the mode, group and access list of the file that it will replace."""
    if not earlier.is_file():
        return
    wanted = earlier.stat()
    mode = wanted.st_mode
    if draft.stat().st_gid != wanted.st_gid:
        try:
            os.chown(draft, -1, wanted.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # those rights were meant for another group
    with suppress(OSError):  # some drives have no permissions
        shutil.copystat(earlier, draft)
        draft.chmod(mode)
        os.utime(draft)


def real(path: Path) -> Path:
    """Where a write to `path` lands, with links followed."""
    path = Path(os.path.realpath(path))
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"Cannot write '{path}': it is not an ordinary file. Choose another.")
    return path


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a file that could not be written. It leaves no trace."""
    try:
        with explaining_denial(path):
            target = real(path)
            if target.is_file():
                target.open("r+b").close()
            nearest = next((folder for folder in target.parents if folder.exists()), target.parent)
            if not nearest.is_dir():
                raise InputError(f"Cannot write '{path}': '{nearest}' is not a folder.")
            with scratch(target if target.is_dir() else nearest) as work:
                (work / target.name).touch()  # the name itself may be too long, or not allowed
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from None


def check_folder(folder: Path) -> None:
    """`check_writable`, for a folder to put files in."""
    check_writable(folder)
    if folder.is_file():
        raise InputError(f"Cannot write in '{folder}': it is a file, not a folder.")


@contextmanager
def explaining_denial(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise InputError(
            f"Cannot write '{path}'. Close it if it is open in Excel or WPS, or choose a place "
            "that is not read-only."
        ) from None


def cache_folder() -> Path:
    """Where downloads and fits are kept: `TCM_CACHE`, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TCM_CACHE") or user_cache_path("tcm-lib", appauthor=False))


def project_root() -> Path:
    """The working folder, or its parent from `notebooks`, where JupyterLab starts kernels."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here
