"""The record of a run: enough to repeat it."""

import platform
from importlib.metadata import distributions
from typing import Any

from joblib import cpu_count

from tcm_lib.data.sources import registry
from tcm_lib.study.params import Params


def versions() -> dict[str, str]:
    """Every installed package and its version."""
    found = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    return dict(sorted(found.items()))


def run_record(params: Params, device: str, seconds: dict[str, float]) -> dict[str, Any]:
    from tcm_lib.core.fingerprint import fingerprint
    from tcm_lib.core.tables import TABLES

    public_files = {
        f"{source}/{entry['file']}": entry.get("sha256") or entry["members_sha256"]
        for source, about in registry().items()
        for entry in about["files"]
    }
    return {
        "parameters": params.model_dump(),
        "seeds": list(range(params.seeds)),
        "device": device,
        "machine": f"{platform.system()} {platform.machine()}, {cpu_count()} cores",
        "python": platform.python_version(),
        "seconds": seconds,
        "checksums": {
            "shipped tables": {path.name: fingerprint(path) for path in sorted(TABLES.iterdir())},
            "public files": public_files if params.corpus == "public" else {},
        },
        "versions": versions(),
    }
