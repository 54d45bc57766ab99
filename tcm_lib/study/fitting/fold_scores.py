"""One fit and its held-out results. Only the results are cached, never the model or a case."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.evaluation.ranking import Evaluation, evaluate
from tcm_lib.study.fitting.fits import Cost, fit

BINS = 40
CELLS = 3_000_000  # scores that go into the bins


class FoldScore(NamedTuple):
    evaluation: Evaluation
    bins: pd.DataFrame
    cost: Cost


def score_fold(model: Any, train: pd.DataFrame, test: pd.DataFrame) -> FoldScore:
    fitted, cost = fit(model, train)
    sample = test.sample(min(len(test), CELLS // len(fitted.herbs)), random_state=0)
    return FoldScore(evaluate(fitted.rank(test), test), score_bins(fitted, sample), cost)


def score_bins(model: Any, cases: pd.DataFrame) -> pd.DataFrame:
    """Pairs of a case and a herb in bins of like `score`: their `count` and `rate` of prescription.

    The bins narrow towards the top, where few pairs lie and every answer comes from.
    """
    table = model.scores(cases)
    scores = table.to_numpy().ravel()
    truth = Vocabulary(table.columns).matrix(cases["herbs"]).toarray().ravel()
    shares = np.geomspace(min(30 / len(scores), 1), 1, BINS)
    edges = np.unique(np.quantile(scores, 1 - shares))
    pairs = pd.DataFrame({"score": scores, "rate": truth}, dtype=float)
    bins = pairs.groupby(np.searchsorted(edges, scores))
    return bins.mean().assign(count=bins.size()).reset_index(drop=True)
