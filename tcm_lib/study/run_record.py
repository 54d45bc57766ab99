"""The record of a run: enough to repeat it."""

import json
import platform
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from IPython.display import Markdown, display
from joblib import cpu_count

from tcm_lib.core.device import NETWORKS, used_devices
from tcm_lib.core.fingerprint import fingerprint
from tcm_lib.core.ownership import digest
from tcm_lib.core.tables import TABLES
from tcm_lib.data.sources import registry
from tcm_lib.study.params import Params
from tcm_lib.study.project import locate

RECORD, VERSIONS = "run.json", "versions.txt"
USE_TAG = "tcm devices"  # marks the output from which a run learns of a notebook's devices
SKIP_TAG = "tcm skipped"  # and of the sections that it left out

Use = dict[str, list[str]]  # the devices, by kind of work


def versions() -> dict[str, str]:
    """Every installed package and its version."""
    found = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    return dict(sorted(found.items()))


def show_devices() -> None:
    """End a notebook by saying where its results were computed, for its reader and the record."""
    use = used_devices()
    display(Markdown(f"Device: {_described([use])}."), metadata={USE_TAG: use})


def write_record(
    folder: Path, params: Params, device: str, seconds: dict[str, float]
) -> dict[str, Any]:
    """Notebooks that this run left out keep their earlier entries, with the values they had.

    `device` is this machine's. It stands in for a notebook that does not `show_devices`.
    """
    path, parameters = folder / RECORD, params.model_dump()
    notebooks: dict[str, Any] = {}
    sweeping = params.recommender_sweep or params.classifier_sweep
    sweep = used_devices() if sweeping else {}  # it is the only work of the run's own process
    if path.exists():
        earlier = json.loads(path.read_bytes())
        sweep = sweep or earlier.get("sweep devices", {})
        for name, entry in earlier["notebooks"].items():
            entry.setdefault("devices", {NETWORKS: [earlier["device"]]})
            used = earlier["parameters"] | entry.pop("earlier parameters", {})
            differing = {key: value for key, value in used.items() if parameters.get(key) != value}
            notebooks[name] = entry | ({"earlier parameters": differing} if differing else {})
    for name, taken in seconds.items():
        outputs = _outputs(folder.with_name("notebooks") / f"{name}.ipynb")
        notes = (output.get("metadata", {}) for output in reversed(outputs))
        use = next((note[USE_TAG] for note in notes if USE_TAG in note), None)
        notebooks[name] = {
            "seconds": taken,
            "devices": {NETWORKS: [device]} if use is None else use,
        }
        if skipped := [n[SKIP_TAG] for o in outputs if SKIP_TAG in (n := o.get("metadata", {}))]:
            notebooks[name]["skipped"] = skipped
    record = {
        "parameters": parameters,
        "seeds": list(range(params.seeds)),
        "device": _described([sweep, *(entry["devices"] for entry in notebooks.values())]),
        "machine": f"{platform.system()} {platform.machine()}, {cpu_count()} cores",
        "python": platform.python_version(),
        "notebooks": dict(sorted(notebooks.items())),
        "sweep devices": sweep,
        "shipped tables": {table.name: fingerprint(table) for table in sorted(TABLES.iterdir())},
        "public files": _public_checksums() if params.corpus == "public" else {},
        "own files": {file: digest(locate(file)) for file in params.own_files},
    }
    path.write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    pins = (f"{name}=={version}\n" for name, version in versions().items() if name != "tcm-lib")
    (folder / VERSIONS).write_text("".join(pins), encoding="utf-8")
    return record


def _outputs(executed: Path) -> list[dict[str, Any]]:
    cells = json.loads(executed.read_bytes())["cells"] if executed.exists() else []
    return [output for cell in cells for output in cell.get("outputs", [])]


def _described(uses: Iterable[Use]) -> str:
    """For example "cpu", or "networks on gpu (Tesla T4, TF32 off); text encoder on cpu"."""
    joined: dict[str, set[str]] = {}
    for use in uses:
        for work, devices in use.items():
            joined.setdefault(work, set()).update(devices)
    if all(devices == {"cpu"} for devices in joined.values()):
        return "cpu"
    return "; ".join(f"{work} on {' and '.join(sorted(joined[work]))}" for work in sorted(joined))


def _public_checksums() -> dict[str, str]:
    return {
        f"{source}/{entry['file']}": entry.get("sha256") or entry["members_sha256"]
        for source, about in registry().items()
        for entry in about["files"]
    }
