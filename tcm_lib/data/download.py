"""Getting a verified copy of a public file: from the mirror, the cache or its publisher."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import cache_folder, replacing

OFFLINE_ADVICE = (
    "Check the connection, or run `tcm fetch DIR` on a machine that has one, "
    "copy DIR here and set TCM_DATA_MIRROR to it."
)


def mirror() -> Path | None:
    folder = os.environ.get("TCM_DATA_MIRROR")
    return Path(folder).expanduser() if folder else None


def obtain(name: str, url: str, is_intact: Callable[[Path], bool]) -> Path:
    """The file `<source>/<file>`. With a mirror set, nothing is downloaded."""
    if folder := mirror():
        path = folder / name
        if path.is_file() and is_intact(path):
            return path
        fault = "fails its checksum" if path.is_file() else "is missing"
        raise InputError(
            f"{path} {fault}. Rebuild the mirror with `tcm fetch DIR`, or unset TCM_DATA_MIRROR."
        )
    path = cache_folder() / "data" / name
    if not (path.is_file() and is_intact(path)):
        with replacing(path) as draft:
            _download(url, draft, name)
            if not is_intact(draft):
                raise InputError(f"The download of {name} fails its checksum. {OFFLINE_ADVICE}")
    return path


def _download(url: str, path: Path, name: str) -> None:
    from pooch import HTTPDownloader
    from requests import RequestException

    try:
        HTTPDownloader(progressbar="TCM_QUIET" not in os.environ, timeout=30)(url, path, None)
    except RequestException as error:
        cause = type(error).__name__
        raise InputError(f"Could not download {name} ({cause}). {OFFLINE_ADVICE}") from None


def show_once(source: str, notice: str) -> None:
    shown = cache_folder() / "notices" / f"{source}.txt"
    if not shown.exists():
        print(notice, file=sys.stderr)
        shown.parent.mkdir(parents=True, exist_ok=True)
        shown.write_text(notice, encoding="utf-8")
