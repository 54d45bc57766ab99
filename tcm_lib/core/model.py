"""What every model shares: settings, fitted state, vectors and saving."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PrivateAttr

from tcm_lib.core.errors import InputError
from tcm_lib.core.model_folders import Saved, State, write_model
from tcm_lib.core.settings import Settings
from tcm_lib.core.vocabulary import Vocabulary

__all__ = ["Model", "State"]


class Model(Settings):
    """Its fields are its settings. All it learns goes in `state`: arrays and plain JSON values."""

    family: ClassVar[str]  # with the class's name, it names a saved model

    seed: NonNegativeInt = 0
    _state: State | None = PrivateAttr(None)

    @property
    def state(self) -> State:
        if self._state is None:
            raise InputError(f"This {self.name} model is not fitted yet: call fit first.")
        return self._state

    @property
    def name(self) -> str:
        return type(self).__name__

    @cached_property
    def herbs(self) -> Vocabulary:
        return Vocabulary(self.state["herbs"])

    @property
    def herb_vectors(self) -> pd.DataFrame:
        """What the model has learned of each herb, as a row of numbers."""
        return pd.DataFrame(self._herb_vectors(), self.herbs.names, copy=True)

    @property
    def base_rates(self) -> np.ndarray:
        """The share of training rows that hold each herb or, for a classifier, each label."""
        return self.state["base_rates"]

    @property
    def parameter_count(self) -> int | None:
        """How many numbers training adjusts."""
        return self.state.get("parameter_count", 0)

    def _herb_vectors(self) -> np.ndarray:
        raise InputError(f"This {self.name} model learns no vectors.")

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

    def identity(self) -> list:
        """All that decides this model's results, for cache keys."""
        return [self.settings, self._state]

    def save(self, folder: str | Path) -> None:
        """Write a folder that `tcm.load` opens anywhere, without the training data."""
        write_model(self.saved_form(), Path(folder))

    def saved_form(self) -> Saved:
        state, needs = self.state, self._code_needed()
        name = f"{self.family}/{'own' if 'class' in needs else self.name.lower()}"
        # These show, on loading, whether the code supplied is the code that was trained.
        if needs and np.array_equal(answers := self.sample_answers(), self.sample_answers()):
            needs["answers"] = answers
        return Saved(name, self.model_dump(mode="json"), state, needs)

    def sample_answers(self) -> np.ndarray:
        """The model's numbers for a few queries that follow from its vocabulary."""
        raise NotImplementedError

    def _code_needed(self) -> State:
        """The user's code that loading needs, by name. The folder never holds the code itself."""
        needs: State = {} if type(self).__module__.startswith("tcm_lib.") else {"class": self.name}
        if network := self.settings.get("network"):
            needs |= {"network": repr(network), "keywords": network.keywords}
        return needs
