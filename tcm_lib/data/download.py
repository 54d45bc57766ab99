"""Getting a verified copy of a public file: from the mirror, the cache or its publisher."""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import cache_folder, replacing

Result = TypeVar("Result")
ATTEMPTS, FIRST_PAUSE = 3, 1.0  # the pause, in seconds, doubles each time
CONNECT_SECONDS, SILENCE_SECONDS = 10, 30
DISK_FAULTS = {errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.EROFS}
OFFLINE_ADVICE = (
    "Check the connection, or run `tcm fetch DIR` on a machine that has one, "
    "copy DIR here and set TCM_DATA_MIRROR to it."
)


class _Damaged(Exception):
    """A cut in the connection can look like the end of the file."""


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
        try:
            retried(lambda: _download(url, path, is_intact))
        except _Damaged:
            raise InputError(
                f"The download of {name} fails its checksum. {OFFLINE_ADVICE}"
            ) from None
        except OSError as error:  # the errors of `requests` are among these
            raise failure(f"download {name}", error, OFFLINE_ADVICE) from None
    return path


def _download(url: str, path: Path, is_intact: Callable[[Path], bool]) -> None:
    from pooch import HTTPDownloader
    from tqdm import tqdm

    # Pooch would leave a bar of its own open after an error, to be drawn over the message.
    bar = tqdm(total=1, unit="B", unit_scale=True, leave=False, disable="TCM_QUIET" in os.environ)
    with bar, replacing(path) as draft:
        timeout = CONNECT_SECONDS, SILENCE_SECONDS
        HTTPDownloader(progressbar=bar, timeout=timeout)(url, draft, None)
        if not is_intact(draft):
            raise _Damaged


def retried(download: Callable[[], Result]) -> Result:
    """Try again after a fault that may pass. The last error is raised as it is."""
    from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

    return Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(FIRST_PAUSE),
        reraise=True,
    )(download)


def failure(action: str, error: Exception, advice: str) -> InputError:
    if isinstance(error, OSError) and _is_disk_fault(error):
        place = error.filename or "the cache folder"
        return InputError(f"Could not {action}: cannot write to {place} ({error.strerror}).")
    cause = f"HTTP {status}" if (status := _status(error)) else type(error).__name__
    return InputError(f"Could not {action} ({cause}). {advice}")


def _may_pass(error: BaseException) -> bool:
    if status := _status(error):
        return status >= 500 or status in (408, 429)  # a timeout, or too many requests
    return isinstance(error, Exception) and not _is_disk_fault(error)


def _status(error: BaseException) -> int | None:
    """The server's refusal, in whichever HTTP library's error it comes."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status or (_status(error.__cause__) if error.__cause__ else None)


def _is_disk_fault(error: BaseException) -> bool:
    return getattr(error, "errno", None) in DISK_FAULTS


def show_once(source: str, notice: str) -> None:
    shown = cache_folder() / "notices" / f"{source}.txt"
    if not shown.exists():
        print(notice, file=sys.stderr)
        shown.parent.mkdir(parents=True, exist_ok=True)
        shown.write_text(notice, encoding="utf-8")
