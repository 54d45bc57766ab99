"""The record of a run: enough to repeat it."""

import json
import platform
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from joblib import cpu_count

from tcm_lib.core.fingerprint import fingerprint
from tcm_lib.core.tables import TABLES
from tcm_lib.data.sources import registry
from tcm_lib.study.params import Params

RECORD, VERSIONS = "run.json", "versions.txt"


def versions() -> dict[str, str]:
    """Every installed package and its version."""
    found = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    return dict(sorted(found.items()))


def write_record(
    folder: Path, params: Params, device: str, seconds: dict[str, float]
) -> dict[str, Any]:
    """Notebooks that this run left out keep their earlier entries, with the values they had."""
    path, parameters = folder / RECORD, params.model_dump()
    notebooks: dict[str, Any] = {}
    if path.exists():
        earlier = json.loads(path.read_bytes())
        for name, entry in earlier["notebooks"].items():
            used = earlier["parameters"] | entry.pop("earlier parameters", {})
            differing = {key: value for key, value in used.items() if parameters.get(key) != value}
            notebooks[name] = entry | ({"earlier parameters": differing} if differing else {})
    notebooks |= {name: {"seconds": taken} for name, taken in seconds.items()}
    record = {
        "parameters": parameters,
        "seeds": list(range(params.seeds)),
        "device": device,
        "machine": f"{platform.system()} {platform.machine()}, {cpu_count()} cores",
        "python": platform.python_version(),
        "notebooks": dict(sorted(notebooks.items())),
        "shipped tables": {table.name: fingerprint(table) for table in sorted(TABLES.iterdir())},
        "public files": _public_checksums() if params.corpus == "public" else {},
    }
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    pins = (f"{name}=={version}\n" for name, version in versions().items() if name != "tcm-lib")
    (folder / VERSIONS).write_text("".join(pins), encoding="utf-8")
    return record


def _public_checksums() -> dict[str, str]:
    return {
        f"{source}/{entry['file']}": entry.get("sha256") or entry["members_sha256"]
        for source, about in registry().items()
        for entry in about["files"]
    }
