"""Analysis across several comparisons, and of what the fits cost."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from tcm_lib.evaluation.ranking import Evaluation
from tcm_lib.evaluation.statistics import Difference, holm
from tcm_lib.recommenders.kgetm import KGETM
from tcm_lib.recommenders.neural import NeuralRecommender
from tcm_lib.study.comparison import Comparison
from tcm_lib.study.search import with_settings


def pooled(comparisons: list[Comparison]) -> Comparison:
    """The same fits on several test sets, taken as one."""

    def joined(runs: tuple[Evaluation, ...]) -> Evaluation:
        return Evaluation(np.vstack([r.hits for r in runs]), np.hstack([r.sizes for r in runs]))

    runs = {
        model: list(map(joined, zip(*(part.runs[model] for part in comparisons), strict=True)))
        for model in comparisons[0].runs
    }
    apart = [part.groups * len(comparisons) + n for n, part in enumerate(comparisons)]
    return Comparison(runs, np.hstack(apart), comparisons[0].costs)


def paired_tests(
    comparisons: Mapping[str, Comparison], against: str, metrics: Iterable[str]
) -> pd.DataFrame:
    """Every other model minus one, on every test set, Holm-corrected over the whole table."""
    rows = [
        (data, model, metric, *comparison.difference(model, against, metric))
        for metric in metrics
        for data, comparison in comparisons.items()
        for model in comparison.runs
        if model != against
    ]
    table = pd.DataFrame(rows, columns=["data", "model", "metric", *Difference._fields])
    return table.assign(p=holm(table["p"]))


def log_ratio(first: ArrayLike, second: ArrayLike) -> Difference:
    """log₂ of how many times larger `first` is, from a few repeats of each (Welch's t).

    Numbers that never vary, such as counts of parameters, differ for certain. One repeat cannot
    show that, so it decides nothing.
    """
    logs = np.log2(np.asarray(first, float)), np.log2(np.asarray(second, float))
    effect = float(logs[0].mean() - logs[1].mean())
    if min(map(len, logs)) < 2:
        return Difference(effect, effect, effect, 1.0)
    if not any(map(np.ptp, logs)):
        return Difference(effect, effect, effect, float(effect == 0))
    test = stats.ttest_ind(*logs, equal_var=False)
    low, high = test.confidence_interval()
    return Difference(effect, float(low), float(high), float(test.pvalue))


def shortened(model: Any) -> Any:
    """The model cut to its first steps, by which time it holds all the memory it will need."""
    if isinstance(model, NeuralRecommender):
        return with_settings(model, {"recipe.epochs": 1})
    if isinstance(model, KGETM):
        return model.changed(graph_epochs=2, burn_in=1, sweeps=2)
    return model
