"""Results kept on disk under a key of their data, settings, seed and code."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from tcm_lib.core.device import device_key
from tcm_lib.core.files import cache_folder, replacing
from tcm_lib.core.fingerprint import Untracked, environment, fingerprint

Result = TypeVar("Result")
DIGEST_BYTES = 32


def cached(function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    """Call a module-level function of this package, or return what the same call gave before.

    A call that involves outside code is never cached, because its edits would go unnoticed. Nor
    is one that can reach a part of the package that has been replaced.
    """
    call = partial(function, *args, **kwargs)
    return cached_under(key_of(call), call)


def cached_under(key: str | None, call: Callable[[], Result]) -> Result:
    """`cached`, for a call whose `key_of` is already known."""
    if key is None:
        return call()
    path = _entry(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # a second run waits instead of repeating the work
        with suppress(KeyError):
            return load(key)
        result = call()
        store(key, result)
        return result


def key_of(call: partial) -> str | None:
    arguments = [call.args, sorted(call.keywords.items())]
    try:
        return fingerprint([call.func, *arguments, environment(), device_key(call)])
    except Untracked:
        return None


def entry_count() -> int:
    return sum(1 for _ in (cache_folder() / "results").glob("[!.]*.pickle"))


def load(key: str) -> Any:
    """The stored result. A missing or damaged entry raises KeyError."""
    try:
        content = _entry(key).read_bytes()
    except FileNotFoundError:
        raise KeyError(key) from None
    digest, payload = content[:DIGEST_BYTES], content[DIGEST_BYTES:]
    if hashlib.sha256(payload).digest() != digest:
        raise KeyError(key)
    return pickle.loads(payload)


def store(key: str, result: Any) -> None:
    payload = pickle.dumps(result)
    with replacing(_entry(key)) as draft:
        draft.write_bytes(hashlib.sha256(payload).digest() + payload)


def _entry(key: str) -> Path:
    return cache_folder() / "results" / f"{key[:32]}.pickle"
