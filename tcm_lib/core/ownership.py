"""Results are replaced as a set. A file that we did not write, or that has changed, is the user's.

It is never deleted or overwritten. When a result needs its name, it moves to a `kept-…` folder.
"""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import (
    FINISHED,
    SCRATCH,
    cache_folder,
    copy_permissions,
    explaining_denial,
    private,
    real,
    replacing,
    scratch,
    sweep,
)

MANIFEST, LOCK, KEPT = ".tcm-files.json", ".tcm-files.lock", "kept-"
OTHER = "other"  # the part whose files a new version may replace, but nothing removes
TEXT = {".csv", ".json", ".md", ".tex", ".txt"}

Files = Mapping[str, Path]  # by name within a folder, as in `figures/04_scores.csv`


class Written(NamedTuple):
    part: str  # the set that the file belongs to, such as a notebook's number
    digest: str


class ResultFolder:
    """A folder with a manifest of the files that we wrote there."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def written(self) -> dict[str, Written]:
        """Without a readable manifest, every file is the user's."""
        try:
            listed = json.loads((self.path / MANIFEST).read_bytes())
            return {
                name: Written(*entry.split(" "))
                for name, entry in listed.items()
                if not (Path(name).anchor or ".." in Path(name).parts)
            }
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def unchanged(self) -> dict[str, Written]:
        written = self.written().items()
        return {name: entry for name, entry in written if digest(self.path / name) == entry.digest}

    def is_edited(self, name: str) -> bool:
        entry = self.written().get(name)
        return entry is not None and digest(self.path / name) != entry.digest

    def deliver(self, parts: Mapping[str, Files], superseded: Collection[str] = ()) -> None:
        """Copy these files in, and remove our other files of the `superseded` parts."""
        files = {name: path for part in parts.values() for name, path in part.items()}
        new = {name: Written(part, digest(files[name])) for part in parts for name in parts[part]}
        if not self.path.exists() and self._create(files, new):
            return
        with locked(self.path):
            old = self.written()
            stale = {name for name in old if old[name].part in superseded} - new.keys()

            def is_ours(name: str) -> bool:
                return name in old and digest(self.path / name) == old[name].digest

            differing = {n: files[n] for n in files if digest(self.path / n) != new[n].digest}
            swap(self.path, differing, is_ours, stale)
            self._list({name: old[name] for name in old.keys() - stale} | new)

    @contextmanager
    def adding(self, part: str) -> Iterator[Path]:
        """Yield an empty folder. Its files join this folder together, if all goes well."""
        with scratch(self.path) as draft:
            yield draft
            self.deliver({part: files_in(draft)})

    def discard(self, also: Iterable[str] = ()) -> None:
        """Remove what is ours, and the folder too if that is all there is."""
        for name in [*self.unchanged(), *also, LOCK, MANIFEST]:
            (self.path / name).unlink(missing_ok=True)
        for folder, _, _ in os.walk(self.path):
            sweep(Path(folder))
        for folder, _, _ in os.walk(self.path, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()

    def _create(self, files: Files, new: Mapping[str, Written]) -> bool:
        """A new folder appears in one step, unless another process is first."""
        target = real(self.path)
        with scratch(target.parent) as work:
            for name, source in files.items():
                (work / "new" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, work / "new" / name)
            ResultFolder(work / "new")._list(new)
            with suppress(OSError):
                (work / "new").rename(target)
            return not (work / "new").exists()

    def _list(self, written: Mapping[str, Written]) -> None:
        listed = {name: " ".join(written[name]) for name in sorted(written)}
        with replacing(self.path / MANIFEST) as draft:
            draft.write_bytes(f"{json.dumps(listed, indent=0)}\n".encode())


def swap(
    folder: Path, files: Files, is_ours: Callable[[str], bool], stale: Iterable[str] = ()
) -> None:
    """Put all of `files` in `folder` and take our `stale` ones out, or else change nothing."""
    with ExitStack() as stack:
        work_in = cache(lambda parent: stack.enter_context(scratch(parent)))
        kept_in = cache(lambda parent: _unused(parent / KEPT))
        targets, arrivals, departures, kept = {}, [], [], []
        for name, source in files.items():
            path = folder / name
            target = targets[name] = real(path) if path.is_symlink() and is_ours(name) else path
            shutil.copyfile(source, draft := work_in(target.parent) / f"new-{target.name}")
            copy_permissions(target, draft)
            arrivals.append((draft, target))
        removed = [n for n in stale if is_ours(n) and not (folder / n).is_symlink()]
        for name, target in (targets | {name: folder / name for name in removed}).items():
            if not os.path.lexists(target):
                continue
            if not is_ours(name):
                kept.append((target, kept_in(target.parent) / target.name))
            elif len(files) > 1 or removed:  # a lone file is replaced in one step
                departures.append((target, work_in(target.parent) / f"old-{target.name}"))
        _move_all([*kept, *departures, *arrivals])
    for name in removed:
        if (parent := (folder / name).parent) != folder:
            with suppress(OSError):
                parent.rmdir()
    _announce([place for _, place in kept])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for source, target in moves:
            if not target.parent.exists():
                target.parent.mkdir()
                undo.callback(target.parent.rmdir)
            source.replace(target)
            undo.callback(shutil.move, target, source)
        undo.pop_all()


def _announce(kept: list[Path]) -> None:
    for link in filter(Path.is_symlink, kept):  # it lies one folder deeper now
        with suppress(OSError):
            (mended := link.with_name(f"{link.name}~")).symlink_to(".." / link.readlink())
            mended.replace(link)
    for folder in sorted({path.parent for path in kept}):
        first, *rest = sorted(path.name for path in kept if path.parent == folder)
        names = f"'{first}' and {len(rest)} more" if rest else f"'{first}'"
        print(f"Moved {names} to {folder}, in case you wrote or edited it.", file=sys.stderr)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One process at a time changes a folder."""
    real(folder).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / LOCK).unlink()


@contextmanager
def rescuing(finished: Path, folder: Path) -> Iterator[None]:
    """If `finished` results cannot be put in `folder`, keep them beside it and say so."""
    try:
        yield
    except (OSError, InputError) as error:
        with suppress(OSError):
            (finished / FINISHED).write_text(f"Whole results, meant for {folder}\n", "utf-8")
        with suppress(OSError):
            finished = private(finished).rename(_unused(Path(f"{folder.absolute()}~finished-")))
        raise InputError(
            f"Could not update {folder} ({error}). Close any of its files that is open in Excel "
            f"or WPS. The new results are kept in {finished}"
        ) from None


@contextmanager
def named_output(path: Path) -> Iterator[Path]:
    """Yield a draft of a lone file. Its folder is the user's, so the cache notes its digest."""
    receipts = cache_folder() / "written"
    with explaining_denial(path), scratch((target := real(path)).parent) as work:
        yield (draft := work / path.name)
        new, old = digest(draft), digest(target)
        is_ours = old == new or bool(old) and os.access(receipts / old, os.F_OK)
        swap(target.parent, {target.name: draft}, lambda _: is_ours)
    with suppress(OSError):  # without a receipt, the next write only keeps one copy more
        receipts.mkdir(parents=True, exist_ok=True)
        (receipts / new).touch()


def files_in(folder: Path) -> dict[str, Path]:
    """Every file under a folder, except our own bookkeeping."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): folder / name
        for name in names
        if name.name not in (MANIFEST, LOCK) and SCRATCH not in str(name)
    }


def digest(path: Path) -> str:
    """Empty if there is no file to read. Line ends are ignored, because git may convert them."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            if path.suffix in TEXT:
                return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _unused(prefix: Path) -> Path:
    """The prefix with today's date, and a number if that is taken."""
    dated = f"{prefix}{time.strftime('%Y-%m-%d')}"
    names = (f"{dated}-{number}" if number > 1 else dated for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
