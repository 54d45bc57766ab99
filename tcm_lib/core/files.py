"""Writes that either finish or leave things as they were."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path to fill as a file or folder. It takes the target's place on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        yield draft
        if draft.is_dir() and target.is_dir():
            _swap_folders(draft, target)
        else:
            draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def _swap_folders(draft: Path, target: Path) -> None:
    earlier = target.rename(f"{draft}-earlier")
    try:
        draft.rename(target)
    except OSError:
        earlier.rename(target)
        raise
    shutil.rmtree(earlier, ignore_errors=True)


def cache_folder() -> Path:
    """Where downloads and fits are kept: `TCM_CACHE`, or the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("TCM_CACHE") or user_cache_path("tcm-lib", appauthor=False))
