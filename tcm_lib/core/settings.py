"""Checked settings: nested ones, dotted changes to them, and functions that users supply."""

import inspect
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.files import project_root


class Settings(BaseModel):
    """Typed settings. A nested one may be given in part: the rest keeps its default."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, defer_build=True)

    def __init__(self, **given: Any) -> None:
        fields = type(self).model_fields
        for name, value in given.items():
            if name not in fields:
                raise unknown(f"{type(self).__name__} setting", name, fields)
            if isinstance(default := fields[name].default, Settings) and isinstance(value, Mapping):
                given[name] = default.changed(**value)
        try:
            super().__init__(**given)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            if first["loc"]:
                reason = f"'{first['loc'][0]}' cannot be {first['input']!r:.200}. {reason}"
            raise InputError(f"{type(self).__name__}: {reason}") from None

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def changed(self, **changes: Any) -> Self:
        """A new, unfitted copy. A dotted key, as in `recipe.epochs`, changes part of a setting."""
        whole = {key: value for key, value in changes.items() if "." not in key}
        copy = type(self)(**self.settings | whole)
        dotted = {key: value for key, value in changes.items() if "." in key}
        return type(self)(**with_changes(copy.settings, dotted)) if dotted else copy


class Recipe(Settings):
    """The settings of the training loop: Adam with early stopping."""

    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 1e-3
    beta_2: float = Field(default=0.999, gt=0, lt=1)
    epochs: PositiveInt = 100  # at most
    patience: NonNegativeInt = 0  # epochs without a better validation score; 0 never stops early
    # Multiplies the learning rate every `decay_every` epochs.
    decay: float = Field(default=1.0, gt=0, le=1)
    decay_every: PositiveInt = 1
    # The share of a running mean of the weights that is kept at each epoch.
    averaging: float = Field(default=0.0, ge=0, lt=1)


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `values`, in which a dotted key has changed one part of a nested value."""
    changed = dict(values)
    for key, value in changes.items():
        name, dot, part = key.partition(".")
        if dot and isinstance(nested := changed.get(name, {}), Mapping):
            value = with_changes(nested, {part: value})
        elif dot and hasattr(nested, "changed"):
            value = nested.changed(**{part: value})
        elif dot:
            raise InputError(f"Cannot set '{key}': '{name}' has no parts.")
        changed[name] = value
    return changed


class OwnFunction:
    """A user's function as a setting. Its keyword arguments are that setting's parts.

    Copies of one are equal, so that seeds and folds share a compiled network. Wrapping the same
    function again gives an unequal one, because the variables that it reads may have changed.
    """

    def __init__(self, function: Callable[..., Any], **keywords: Any) -> None:
        if isinstance(function, partial) and not function.args:
            keywords, function = function.keywords | keywords, function.func
        check_arguments(function, keywords)
        self.function, self.keywords, self._token = function, keywords, uuid.uuid4()

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        """Of the `offered` arguments, the function gets those that it names."""
        named = inspect.signature(self.function).parameters
        taken = {name: value for name, value in offered.items() if name in named}
        return self.function(*arguments, **taken | self.keywords)

    def changed(self, **keywords: Any) -> "OwnFunction":
        return OwnFunction(self.function, **self.keywords | keywords)

    def identity(self) -> Any:
        return [self.function, self.keywords]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnFunction) and self._token == other._token

    def __hash__(self) -> int:
        return hash(self._token)

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        listed = ", ".join(f"{key}={value!r}" for key, value in self.keywords.items())
        return f"{name}({listed})" if listed else name


def as_function(given: Any) -> OwnFunction | None:
    function = import_object(given) if isinstance(given, str) else given
    if function is None or isinstance(function, OwnFunction):
        return function
    if not callable(function) or isinstance(function, type):
        raise ValueError("Give a function, or its name as module:function.")
    return OwnFunction(function)


# Code is never saved with a model, so such a setting is left out of its folder.
Function = Annotated[OwnFunction | None, BeforeValidator(as_function), Field(exclude=True)]


def check_arguments(code: Callable[..., Any], names: Iterable[str]) -> None:
    parameters = inspect.signature(code).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in set(names) - parameters.keys():
            raise unknown(f"{getattr(code, '__name__', 'network')} setting", name, parameters)


def import_object(path: str) -> Any:
    """What `module:name` names. The module may also lie in the project's folder."""
    module, _, name = path.partition(":")
    if not module.startswith("tcm_lib.") and str(project_root()) not in sys.path:
        sys.path.append(str(project_root()))
    try:
        return getattr(import_module(module), name)
    except (AttributeError, ImportError) as error:
        raise InputError(f"Could not import '{path}' as module:name: {error}.") from None
