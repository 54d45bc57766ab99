"""Digests of data, settings and code, for cache keys."""

import ast
import hashlib
import json
import os
import sys
import time
from collections.abc import Iterable
from functools import cache, partial, reduce
from importlib.metadata import distributions
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core import LOADED_AT
from tcm_lib.core.columns import INDEPENDENT
from tcm_lib.core.patches import replaced_names
from tcm_lib.core.rare_names import unlisted_names
from tcm_lib.core.tables import TABLES

PACKAGE = Path(__file__).parents[1]
LIBRARIES = [
    "keras",
    "numba",
    "numpy",
    "opencc",
    "pandas",
    "python-crfsuite",
    "scikit-learn",
    "scipy",
    "sentence-transformers",
    "spektral",
    "tensorflow",
    "torch",
    "transformers",
]
# These show or store results and cannot change one, so editing them refits nothing.
PRESENTATION = {
    "tcm_lib.core.cache",
    "tcm_lib.core.errors",
    "tcm_lib.core.files",
    "tcm_lib.core.model_folders",
    "tcm_lib.core.framework",
    "tcm_lib.core.patches",
    "tcm_lib.core.progress",
    "tcm_lib.data.download",
    "tcm_lib.recommenders.advice.answers",
}


class Untracked(Exception):
    """The value holds outside code, or code changed since it was loaded: no key stands for it."""


def fingerprint(value: Any) -> str:
    """A digest that changes whenever the value, or the package code behind it, does."""
    return hashlib.sha256(json.dumps(value, default=_describe).encode()).hexdigest()


@cache
def environment() -> dict[str, list[str]]:
    """What decides a result besides data and our own code."""
    backend = os.environ.get("KERAS_BACKEND", "tensorflow")
    installed = {name: [found.version for found in distributions(name=name)] for name in LIBRARIES}
    return {name: sorted(set(versions)) for name, versions in installed.items()} | {
        "backend": [backend]
    }


def _describe(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        cells = [column.to_numpy() for _, column in value.items()]
        marks = [sorted(unlisted_names(value)), bool(value.attrs.get(INDEPENDENT))]
        return [value.index, list(value.columns), cells, marks]
    if isinstance(value, pd.Series):
        return value.to_frame()
    if isinstance(value, pd.Index):
        return value.to_numpy()
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, np.ndarray | np.generic | range):
        return np.asarray(value).tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, Path):
        files = sorted(value.rglob("*")) if value.is_dir() else [value]
        return [_file_digest(file) for file in files if file.is_file()]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if type(value) is FunctionType or isinstance(value, type):
        if not _is_ours(value):
            raise Untracked(value.__qualname__)
        return [value.__qualname__, code_digest(value.__module__)]
    if hasattr(type(value), "tocsr"):
        matrix = value.tocsr()
        return [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
    if value is pd.NA or value is pd.NaT or hasattr(type(value), "isoformat"):
        return repr(value)
    if hasattr(type(value), "identity"):
        return [type(value), value.identity()]
    if hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    raise Untracked(type(value).__name__)


def _is_ours(code: Any) -> bool:
    """Its name is no proof, because `functools.wraps` gives that name to a wrapper."""
    module = sys.modules.get(code.__module__)
    named = reduce(lambda at, name: getattr(at, name, None), code.__qualname__.split("."), module)
    return named is code and code.__module__.startswith("tcm_lib.")


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(module: str) -> str:
    """Digest of a module, the package modules it imports in turn, and the tables they name."""
    digest, modules, files = _closure(module)
    if replaced_names(modules) or _edited(files):
        raise Untracked(module)
    return digest


def changed_code() -> list[str]:
    """The names replaced and files edited since this process began. Workers would differ there."""
    modules = {name for name in list(sys.modules) if name.startswith("tcm_lib.")} - PRESENTATION
    return replaced_names(modules) or _edited([*PACKAGE.rglob("*.py"), *TABLES.iterdir()])


def _edited(files: Iterable[Path]) -> list[str]:
    return [file.name for file in files if LOADED_AT < file.stat().st_mtime <= time.time()]


@cache
def _closure(module: str) -> tuple[str, list[str], list[Path]]:
    digests, files, waiting = {}, [], [module]
    while waiting:
        name = waiting.pop()
        if name not in digests and name not in PRESENTATION and (path := _source_file(name)):
            digests[name], imported, tables = _inspect(path)
            waiting += imported
            files += [path, *tables]
    return fingerprint(sorted(digests.items())), list(digests), files


def _source_file(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "tcm_lib" or not parts:
        return None
    path = PACKAGE.joinpath(*parts)
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


@cache
def _inspect(path: Path) -> tuple[str, list[str], list[Path]]:
    """A file's digest (blind to comments, docstrings and layout), its imports and its tables."""
    tree = ast.parse(path.read_bytes())
    shipped = {table.name: table for table in TABLES.iterdir()}
    imported, tables = [], []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                imported += [alias.name for alias in names]
            case ast.ImportFrom(str(module), names):
                imported += [module, *(f"{module}.{alias.name}" for alias in names)]
            case ast.Expr(ast.Constant(str()) as docstring):
                docstring.value = ""
            case ast.Constant(str(text)) if text in shipped:
                tables.append(shipped[text])
    return fingerprint([ast.dump(tree), tables]), imported, tables
