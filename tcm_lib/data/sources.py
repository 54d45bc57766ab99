"""The registry of public sources. Several are for research only, so the package holds none."""

import hashlib
import json
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as InflateError

from tcm_lib.core.errors import unknown
from tcm_lib.core.tables import TABLES
from tcm_lib.data.download import obtain, show_once


@cache
def registry() -> dict[str, Any]:
    """Each source's credit, terms and files, with their addresses and checksums."""
    return json.loads((TABLES / "sources.json").read_bytes())


def fetch(source: str, file: str) -> Path:
    """A verified local copy of one file, downloaded on first use."""
    if source not in registry():
        raise unknown("source", source, registry())
    entries = {entry["file"]: entry for entry in registry()[source]["files"]}
    if file not in entries:
        raise unknown(f"file of {source}", file, entries)
    path = obtain(f"{source}/{file}", entries[file]["url"], partial(_is_intact, entries[file]))
    show_once(source, notice(source))
    return path


def notice(source: str) -> str:
    about = registry()[source]
    return f"Data '{source}': {about['credit']}. Terms: {about['terms']}"


def _is_intact(entry: dict[str, Any], path: Path) -> bool:
    if "sha256" in entry:
        return hashlib.sha256(path.read_bytes()).hexdigest() == entry["sha256"]
    # A repository archive's bytes are not stable, so the checksum covers the members we use.
    try:
        with ZipFile(path) as archive:
            members = [n for n in archive.namelist() if PurePosixPath(n).match(entry["members"])]
            content = b"".join(map(archive.read, sorted(members)))
    except (BadZipFile, InflateError):
        return False
    return hashlib.sha256(content).hexdigest() == entry["members_sha256"]
