"""The baseline: logistic regression on TF-IDF weights of the herbs."""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from tcm_lib.classifiers.classifier import Classifier
from tcm_lib.core.model import State
from tcm_lib.core.regression import link
from tcm_lib.core.vocabulary import unit_rows

CERTAIN = 30.0  # the logit of a label that every formula has


class Linear(Classifier):
    """A softmax over single labels, or a sigmoid for each of several."""

    penalty: PositiveFloat = 0.1  # on the squared weights

    def _learn(self, formulas: pd.DataFrame) -> State:
        counts = self.herbs.matrix(formulas["herbs"]).sum(axis=0)
        self.state["idf"] = 1 + np.log((1 + len(formulas)) / (1 + counts))
        features = self._features(formulas["herbs"].tolist()).astype(float)
        targets = self.labels.matrix(formulas["labels"]).toarray()
        if self.multi_label:
            weights = np.hstack([_solve(features, label, self.penalty) for label in targets.T])
        elif len(self.labels) == 2:  # a softmax over two labels shares one weight between them
            weights = _solve(features, targets[:, 1], self.penalty / 2) * [-0.5, 0.5]
        else:
            weights = _solve(features, targets.argmax(axis=1), self.penalty)
        return {"weights": weights, "parameter_count": weights.size}

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        logits = self._features(formulas) @ self.state["weights"][:-1] + self.state["weights"][-1]
        return link(logits, exclusive=not self.multi_label)

    def _herb_vectors(self) -> np.ndarray:
        return self.state["weights"][:-1]

    def _features(self, formulas: list[list[str]]) -> sparse.csr_array:
        return unit_rows(self.herbs.matrix(formulas) @ sparse.diags_array(self.state["idf"]))


def _solve(features: sparse.csr_array, classes: np.ndarray, penalty: float) -> np.ndarray:
    """A row of weights per herb, and a last one for the bias."""
    from sklearn.linear_model import LogisticRegression  # a saved model answers without it

    if not np.ptp(classes):
        return np.r_[np.zeros(features.shape[1]), CERTAIN][:, None]
    # The rows' weight sets the penalty, whose own argument differs between releases.
    solver = LogisticRegression(tol=1e-6, max_iter=5000)
    solver.fit(features, classes, sample_weight=np.full(len(classes), 1 / penalty))
    return np.vstack([solver.coef_.T, solver.intercept_])
