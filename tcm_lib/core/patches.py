"""Notices when a notebook replaces the package's functions, classes, constants or tables.

Each module's contents are recorded as it is imported, before anyone can have changed them.
"""

import sys
from collections.abc import Iterable
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

Contents = dict[str, Any]
DEPTH = 6  # of tables within tables. The limit also ends a cycle.


class _Record:
    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.original = self.last_seen = _contents(module)
        self.lasting: set[str] = set()  # changes that only a restart can undo

    def replaced(self) -> set[str]:
        if (present := _contents(self.module)) != self.last_seen:
            self.last_seen = present
            _forget_memoised_results()
        if present == self.original:
            return self.lasting
        names = present.keys() | self.original.keys()
        return self.lasting | {n for n in names if present.get(n) != self.original.get(n)}


_RECORDS: dict[str, _Record] = {}


def replaced_names(modules: Iterable[str]) -> list[str]:
    """What is no longer as it was imported. A module that is not imported yet has no changes."""
    records = [(module, _RECORDS[module]) for module in modules if module in _RECORDS]
    return sorted(f"{module}.{name}" for module, record in records for name in record.replaced())


def watch_imports() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name.startswith("tcm_lib.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _RecordingLoader(name, spec.loader.path)
        return spec


class _RecordingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        code: Any = self.get_code(self.name)
        exec(code, vars(module))
        if self.name in _RECORDS:  # other modules now hold a mixture of old and new
            _RECORDS[self.name].lasting.add("*")
            _RECORDS[self.name].module = module
            return
        record = _Record(module)
        # A replacement that this module has just imported stays here after it is undone there.
        used = {*code.co_names}
        sources = used | {v.__name__ for v in vars(module).values() if type(v) is ModuleType}
        for source in sources & _RECORDS.keys():
            record.lasting |= used & _RECORDS[source].replaced()
        _RECORDS[self.name] = record


def _contents(module: ModuleType) -> Contents:
    """The state of each name in a module, and in the classes that it defines."""
    contents = {}
    for name, value in _attributes(module):
        if type(value) is ModuleType and value.__name__ == f"{module.__name__}.{name}":
            continue  # a package gains these as they are imported
        contents[name] = _state(value)
        if isinstance(value, type) and value.__module__ == module.__name__:
            contents |= {f"{name}.{part}": _state(each) for part, each in _attributes(value)}
    return contents


def _attributes(owner: Any) -> list[tuple[str, Any]]:
    """Less the notes, such as `__slotnames__`, that Python and pydantic add on first use."""
    items = vars(owner).copy().items()
    return [(name, value) for name, value in items if not name.endswith("__") or callable(value)]


def _state(value: Any, depth: int = DEPTH) -> Any:
    """A copy to compare with later: data by its value, and anything else by its identity."""
    kind = type(value)
    if kind in (str, int, float, bool, bytes, frozenset):
        return kind, value
    if kind is set:
        return kind, frozenset(value)
    if kind is FunctionType:
        defaults = value.__defaults__, value.__kwdefaults__
        return value, value.__code__, any(defaults) and depth and _state(defaults, depth - 1)
    if not depth or hasattr(kind, "__missing__"):  # such a table fills itself as it is read
        return id(value), value
    if issubclass(kind, list | tuple):
        return kind, [_state(item, depth - 1) for item in value]
    if issubclass(kind, dict):
        return kind, [(key, _state(item, depth - 1)) for key, item in value.items()]
    if kind.__module__.startswith("tcm_lib.") and hasattr(value, "__dict__"):
        lazy = {n for n in vars(value) if isinstance(getattr(kind, n, None), cached_property)}
        return kind, _state({n: v for n, v in _attributes(value) if n not in lazy}, depth - 1)
    if kind.__name__ == "ndarray":
        return value.shape, value.tobytes()
    return id(value), value  # holding the value keeps its id from being used again


def _forget_memoised_results() -> None:
    """What `functools.cache` holds, such as a compiled network, came from the earlier code."""
    for name, record in list(_RECORDS.items()):
        if name != "tcm_lib.core.fingerprint":  # it remembers the source files as they were
            for _, value in _attributes(record.module):
                if hasattr(type(value), "cache_clear") and value.__module__ == name:
                    value.cache_clear()
