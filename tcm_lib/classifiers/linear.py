"""The baseline: logistic regression on TF-IDF weights of the herbs."""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from tcm_lib.classifiers.classifier import Classifier
from tcm_lib.core.model import State
from tcm_lib.core.vocabulary import unit_rows


class Linear(Classifier):
    """A softmax over single labels, or a sigmoid for each of several."""

    penalty: PositiveFloat = 0.1  # on the squared weights

    def _learn(self, formulas: pd.DataFrame) -> State:
        from scipy.optimize import minimize

        counts = self.herbs.matrix(formulas["herbs"]).sum(axis=0)
        self.state["idf"] = 1 + np.log((1 + len(formulas)) / (1 + counts))
        features = self._features(formulas["herbs"].tolist())
        targets = self.labels.matrix(formulas["labels"]).toarray()
        shape = (len(self.herbs) + 1, len(self.labels))  # the last row is the bias

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights, bias = flat.reshape(shape)[:-1], flat.reshape(shape)[-1]
            logits = features @ weights + bias
            log_totals = self._log_totals(logits)
            errors = np.exp(logits - log_totals) - targets
            loss = log_totals.sum() - (logits * targets).sum()
            gradient = np.vstack([features.T @ errors + self.penalty * weights, errors.sum(axis=0)])
            return loss + self.penalty * (weights**2).sum() / 2, gradient.ravel()

        start = np.zeros(shape).ravel()
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6).x
        return {"weights": best.reshape(shape), "parameter_count": best.size}

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        logits = self._features(formulas) @ self.state["weights"][:-1] + self.state["weights"][-1]
        return np.exp(logits - self._log_totals(logits))

    def _herb_vectors(self) -> np.ndarray:
        return self.state["weights"][:-1]

    def _features(self, formulas: list[list[str]]) -> sparse.csr_array:
        return unit_rows(self.herbs.matrix(formulas) @ sparse.diags_array(self.state["idf"]))

    def _log_totals(self, logits: np.ndarray) -> np.ndarray:
        """The logarithm of what a sigmoid or a softmax divides by."""
        if self.multi_label:
            return np.logaddexp(0, logits)
        return np.logaddexp.reduce(logits, axis=1, keepdims=True)
