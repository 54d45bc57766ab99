"""Model folders: JSON and plain arrays, so that loading one runs no code from it."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import SCRATCH, check_writable, real, scratch
from tcm_lib.core.ownership import KEPT, LOCK, locked, rescuing, swap

FORMAT, FORMAT_WITH_NEEDS = 1, 2  # older releases can open the first
MANIFEST, STATE, ARRAYS = "tcm-model.json", "state.json", "arrays.npz"
FILES, KEYS = (STATE, ARRAYS, MANIFEST), {"format", "model", "sha256"}
# What file browsers, Jupyter and our own saves leave in a folder.
LITTER = (".DS_Store", "._", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints", KEPT, LOCK, SCRATCH)


State = dict[str, Any]


class Saved(NamedTuple):
    name: str  # such as `recommenders/ridge`
    settings: State
    state: State
    needs: State  # what is known of the user's own class or network, if the model has one


def check_target(folder: Path) -> None:
    """Refuse a place that cannot be written, or that holds anything but an earlier model."""
    check_writable(folder)
    others = [path for path in folder.glob("*") if not path.name.startswith(LITTER)]
    if folder.is_file() or any(path.name not in FILES for path in others):
        raise InputError(f"{folder} holds files that are not a saved model. Choose a new folder.")
    if real(folder) == Path.cwd():
        raise InputError("A model needs a folder of its own, not the working folder.")
    for path in (real(folder).parent, *(folder / name for name in FILES)):
        check_writable(path)


def write_model(model: Saved, folder: Path, checked: bool = False) -> None:
    """If the folder was `checked` before training, nothing found there now can lose the model."""
    if not checked:
        check_target(folder)
    target = real(folder)
    with scratch(target.parent) as draft:
        _write(model, draft)
        with rescuing(draft, target), locked(target):
            is_ours = _is_unchanged(target)
            swap(target, {name: draft / name for name in FILES}, lambda _: is_ours)


def _write(model: Saved, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if sparse.issparse(value):
            rows = value.tocsr()
            return {"$sparse": [rows.data, rows.indices, rows.indptr], "shape": rows.shape}
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype == object:
            raise InputError(f"A model folder holds arrays and plain values, not {value!r:.60}.")
        arrays[name := f"a{len(arrays)}"] = value
        return {"$array": name}

    manifest = {"format": FORMAT_WITH_NEEDS if model.needs else FORMAT, "model": model.name}
    content = {"settings": model.settings, "state": model.state}
    content |= {"needs": model.needs} if model.needs else {}
    state = json.dumps(content, default=set_aside, ensure_ascii=False).encode()
    (folder / STATE).write_bytes(state)
    np.savez(folder / ARRAYS, **arrays)
    manifest["sha256"] = _checksum(folder)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def _is_unchanged(folder: Path) -> bool:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return set(manifest) == KEYS and manifest["sha256"] == _checksum(folder)
    except (OSError, KeyError, TypeError, ValueError):
        return False


def read_model(folder: Path) -> Saved:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT_WITH_NEEDS:
            raise InputError(f"{folder} was saved by a newer release. Upgrade to open it.")
        if manifest["sha256"] != _checksum(folder):
            raise ValueError("checksum")
        with np.load(folder / ARRAYS, allow_pickle=False) as arrays:

            def put_back(entry: dict[str, Any]) -> Any:
                if "$sparse" in entry:
                    return sparse.csr_array(tuple(entry["$sparse"]), shape=entry["shape"])
                return arrays[entry["$array"]] if "$array" in entry else entry

            content = json.loads((folder / STATE).read_bytes(), object_hook=put_back)
        parts = content["settings"], content["state"], content.get("needs", {})
        return Saved(str(manifest["model"]), *map(dict, parts))
    except InputError:
        raise
    except (BadZipFile, FileNotFoundError, KeyError, TypeError, ValueError):
        raise InputError(f"The model in {folder} is damaged. Copy or train it again.") from None


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (STATE, ARRAYS):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
