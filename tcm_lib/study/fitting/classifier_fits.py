"""One classifier fit and its predictions: the unit of work that is cached and sent to workers."""

from typing import Any, NamedTuple

import pandas as pd

from tcm_lib.study.fitting.fits import Cost, fit


class Predicted(NamedTuple):
    labels: list[list[str]]
    probabilities: pd.DataFrame
    cost: Cost


def fit_and_predict(model: Any, train: pd.DataFrame, formulas: list[list[str]]) -> Predicted:
    """The model never sees the test formulas' labels."""
    fitted, cost = fit(model, train)
    return Predicted(fitted.predict(formulas), fitted.predict_proba(formulas), cost)
