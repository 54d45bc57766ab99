"""A user's own class or object, given the settings, seeds and saving that our models have."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from tcm_lib.core.errors import InputError
from tcm_lib.core.model import Model, State
from tcm_lib.core.model_folders import Saved
from tcm_lib.core.settings import check_arguments, with_changes

PLAIN = str | int | float | None


class Guest(Model):
    """Its settings are the arguments of the class's constructor. `own` is the fitted object."""

    template: Any = Field(exclude=True)  # a class, or an unfitted object
    arguments: dict[str, Any] = Field(default={}, exclude=True)

    @classmethod
    def of(cls, template: Any) -> Self:
        seed = getattr(template, "seed", 0)
        return cls(template=template, seed=seed if type(seed) is int else 0)

    @property
    def own(self) -> Any:
        return self.state["own"]

    @property
    def name(self) -> str:
        return self._class.__name__

    @property
    def settings(self) -> dict[str, Any]:
        names = inspect.signature(self._class).parameters
        held = {} if self.template is self._class else getattr(self.template, "__dict__", {})
        given = {name: held[name] for name in names if name in held} | self.arguments
        return given | {"seed": self.seed}

    @property
    def parameter_count(self) -> int | None:
        return getattr(self.own, "parameter_count", None)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "template" in vars(self) and name in self.settings:
            return self.settings[name]
        return super().__getattr__(name)  # type: ignore[misc]

    def changed(self, **changes: Any) -> Self:
        seed = changes.pop("seed", self.seed)
        changed = with_changes(self.settings, changes)
        arguments = self.arguments | {n: changed[n] for n in (k.split(".")[0] for k in changes)}
        check_arguments(self._class, arguments)
        return type(self)(template=self.template, arguments=arguments, seed=seed)

    def identity(self) -> list:
        return [self.template, *super().identity()]

    def saved_form(self) -> Saved:
        saved, own = super().saved_form(), self.own
        learned = own.get_state() if hasattr(own, "get_state") else vars(own)
        plain = {name: value for name, value in self.settings.items() if _is_plain(value)}
        return saved._replace(settings=plain, state=saved.state | {"own": _packed(learned, "")})

    def reopen(self, state: State) -> Self:
        """Take on the state of `saved_form`."""
        learned = _unpacked(state["own"])
        if hasattr(self._class, "set_state"):
            (own := self._create()).set_state(learned)
        else:
            (own := object.__new__(self._class)).__dict__ = learned
        return self.restore(state | {"own": own})

    def _learn(self, table: pd.DataFrame) -> State:
        (own := self._create()).fit(table.copy())
        return {"own": own}

    def _create(self) -> Any:
        if self.template is self._class or self.arguments:
            # A constructor may work things out from its arguments, so a change needs a new call.
            named, arguments = inspect.signature(self._class).parameters, self.settings
            if "seed" not in named:
                del arguments["seed"]
            if self.template is not self._class:
                self._check_known(named, arguments)
            own = self._class(**arguments)
        else:
            own = copy.deepcopy(self.template)
        if hasattr(own, "seed"):
            own.seed = self.seed
        return own

    def _check_known(self, named: Mapping[str, inspect.Parameter], known: State) -> None:
        for name, parameter in named.items():
            if name not in known and parameter.kind is not parameter.VAR_KEYWORD:
                raise InputError(
                    f"To change a setting, {self.name} must keep its argument '{name}' as an "
                    "attribute of that name. Or give the class itself, and not an object."
                )

    @property
    def _class(self) -> type:
        return self.template if isinstance(self.template, type) else type(self.template)

    def _code_needed(self) -> State:
        return {"class": self.name}


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(isinstance(key, str) and _is_plain(part) for key, part in value.items())
    return all(map(_is_plain, value)) if type(value) in (list, tuple) else isinstance(value, PLAIN)


def _packed(value: Any, path: str) -> Any:
    """Arrays, plain values, and lists that begin with the kind of container that they were."""
    if type(value) is dict:
        pairs = ([_packed(k, path), _packed(v, f"{path}.{k}")] for k, v in value.items())
        return ["dict", *pairs]
    if type(value) in (list, tuple, set, frozenset):
        return [type(value).__name__, *(_packed(item, path) for item in value)]
    if isinstance(value, pd.DataFrame | pd.Series):
        labels = [*value.axes, *([value.name] if value.ndim == 1 else [])]
        return [type(value).__name__, *(_packed(p, path) for p in (value.to_numpy(), *labels))]
    if isinstance(value, pd.Index):
        return ["Index", _packed(value.tolist(), path)]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return ["objects", value.shape, _packed(value.ravel().tolist(), path)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, PLAIN | np.ndarray | sparse.csr_array):
        return value
    raise InputError(
        f"Cannot save '{path.lstrip('.')}', which is a {type(value).__name__}: a model folder "
        "holds only arrays, tables and plain values. Give the class get_state() and "
        "set_state(state)."
    )


def _unpacked(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, *parts = value
    if kind == "dict":
        return {_unpacked(key): _unpacked(part) for key, part in parts}
    if kind == "objects":
        return np.fromiter(_unpacked(parts[1]), object).reshape(parts[0])
    items = list(map(_unpacked, parts))
    if kind == "Series":
        return pd.Series(items[0], items[1], name=items[2])
    if kind in ("DataFrame", "Index"):
        return getattr(pd, kind)(*items)
    return {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}[kind](items)
