"""What the Keras recommenders share: early stopping on validation rows, then a refit on all."""

from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from tcm_lib.core.device import NETWORKS
from tcm_lib.core.grouping import groups, with_patients
from tcm_lib.core.model import State
from tcm_lib.core.settings import Recipe
from tcm_lib.evaluation.ranking import CHOOSE_BY, evaluate
from tcm_lib.evaluation.splits import validation_split
from tcm_lib.recommenders.recommender import Recommender

if TYPE_CHECKING:
    from tcm_lib.core.training_loop import Batches, Loss, Network


class NeuralRecommender(Recommender):
    """A model supplies `_prepare`, `_network`, `_initialise` and `_predict`."""

    recipe: Recipe = Recipe()

    @property
    def device_work(self) -> tuple[str, ...]:
        return (NETWORKS,)

    def _prepare(self, cases: pd.DataFrame) -> tuple["Batches", "Loss"]:
        """Put what the network needs in `state`, and return its batches and loss."""
        raise NotImplementedError

    def _network(self) -> "Network":
        """The `shared_network` that the settings and `state` describe."""
        raise NotImplementedError

    def _initialise(self, network: "Network", cases: pd.DataFrame) -> None:
        """Set the starting weights that are not random."""

    def _predict(self, network: "Network", cases: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    @property
    def history(self) -> pd.DataFrame:
        """Loss and validation scores by epoch, from the run that chose the number of epochs."""
        return pd.DataFrame(self.state["history"])

    def fit(self, cases: pd.DataFrame, validation: pd.DataFrame | None = None) -> Self:
        """Choose the number of epochs on rows split off from `cases`, then refit on them all.

        Given `validation` rows, train once and keep the epoch that does best on those.
        """
        if validation is None:
            return super().fit(cases)
        return self._fit_with(
            lambda draft: draft._train(draft._start(cases), self.recipe, validation)
        )

    def _learn(self, cases: pd.DataFrame) -> State:
        if not self.recipe.patience:
            return self._train(cases, self.recipe)
        usable = with_patients(cases)[cases["herbs"].map(bool) & cases["symptoms"].map(bool)]
        if not groups(usable).any():
            return self._train(cases, self.recipe)
        probe = self.changed().fit(*validation_split(usable))
        epochs = int(probe.history[CHOOSE_BY].argmax()) + 1
        refit = self._train(cases, self.recipe.changed(epochs=epochs))
        return refit | {"history": probe.state["history"]}

    def _train(
        self, cases: pd.DataFrame, recipe: Recipe, validation: pd.DataFrame | None = None
    ) -> State:
        batches, loss = self._prepare(cases)
        network = self._network()
        network.reset(self.seed)
        self._initialise(network, cases)
        validate = None if validation is None else partial(self._validate, validation)
        history = network.train(batches, loss, recipe, self.seed, validate)
        return {
            "weights": network.weights,
            "history": history,
            "parameter_count": network.parameter_count,
        }

    def _validate(self, validation: pd.DataFrame) -> dict[str, float]:
        scores = evaluate(self.rank(validation), validation)
        return {metric: scores[metric] for metric in (CHOOSE_BY, "P@5")}

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        return self._predict(self._loaded_network(), cases)

    def _loaded_network(self) -> "Network":
        return self._network().holding(self.state)

    def _herb_vectors(self) -> np.ndarray:
        """The weights of the last layer, which come before its bias."""
        return self.state["weights"][-2].T
