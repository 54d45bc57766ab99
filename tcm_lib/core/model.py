"""What recommenders and classifiers share: checked settings, fitted state and saving."""

from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PrivateAttr, ValidationError

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.vocabulary import Vocabulary

State = dict[str, Any]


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
                reason = f"'{first['loc'][0]}' cannot be {first['input']!r}. {reason}"
            raise InputError(f"{type(self).__name__}: {reason}") from None

    def changed(self, **changes: Any) -> Self:
        """A new, unfitted copy with some settings changed."""
        return type(self)(
            **{name: getattr(self, name) for name in type(self).model_fields} | changes
        )


class Model(Settings):
    """Its fields are its settings. All it learns goes in `state`: arrays and plain JSON values."""

    seed: NonNegativeInt = 0
    _state: State | None = PrivateAttr(None)

    @property
    def state(self) -> State:
        if self._state is None:
            raise InputError(f"This {type(self).__name__} model is not fitted yet: call fit first.")
        return self._state

    @cached_property
    def herbs(self) -> Vocabulary:
        return Vocabulary(self.state["herbs"])

    @property
    def parameter_count(self) -> int:
        """How many numbers training adjusts."""
        return self.state.get("parameter_count", 0)

    def _fit_with(self, learn: Callable[[Self], State]) -> Self:
        """Learn in a copy, so that a fit that fails or is interrupted leaves this model whole."""
        draft = self.changed()
        learned = learn(draft)
        return self.restore(draft.state | learned)

    def restore(self, state: State) -> Self:
        """Take on a fitted state, forgetting whatever was derived from an earlier one."""
        for derived in vars(self).keys() - type(self).model_fields.keys():
            del vars(self)[derived]
        self._state = state
        return self

    def identity(self) -> Any:
        """All that decides this model's results, for cache keys."""
        return [{name: getattr(self, name) for name in type(self).model_fields}, self._state]

    def save(self, folder: str | Path) -> None:
        """Write a folder that `tcm.load` opens anywhere, without the training data."""
        from tcm_lib.core.folders import save_model

        save_model(self, Path(folder))


def import_class(path: str) -> Any:
    """The class that `module:Class` names."""
    module, _, name = path.partition(":")
    return getattr(import_module(module), name)
