"""The contest between PRDAGE and its baselines: who enters, and analysis across test sets."""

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
from tcm_lib.study.search import Search, search, with_settings
from tcm_lib.study.study import Study

SIMPLE = ["popularity", "neighbours", "ridge"]
BASELINES = ["kgetm", "smgcn", "tcmpr", "kdhr"]


def entrants(study: Study) -> dict[str, Any]:
    """Our eight models and the params file's `module:Class` ones, before tuning."""
    guests = [name for name in study.params.recommender_settings if ":" in name]
    return {name: study.recommender(name) for name in [*SIMPLE, *BASELINES, "prdage", *guests]}


def searches(study: Study) -> dict[str, Search]:
    """The entrants' search on each training set, or none if the params file gives no trials.

    A model is not searched when `recommender_settings` fixes a setting that its trials vary.
    """
    models, params = entrants(study), study.params
    spaces = {}
    for name, trials in params.search_spaces.items():
        varied = {key.partition(".")[0] for trial in trials for key in trial}
        if (
            name in models
            and trials
            and varied.isdisjoint(params.recommender_settings.get(name, {}))
        ):
            spaces[name] = trials
    sets = study.case_sets if spaces else []
    return {cases.name: search(models, spaces, cases.train, params.workers) for cases in sets}


def contestants(study: Study) -> dict[str, dict[str, Any]]:
    """For each training set, the entrants with the settings that its search chose."""
    tuned = {name: found.best for name, found in searches(study).items()}
    return tuned or {cases.name: entrants(study) for cases in study.case_sets}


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


def fair_time(costs: pd.DataFrame) -> tuple[str, str]:
    """The column of `costs` by which to compare these fits' times, and its heading.

    Processor time is the steadier, but it leaves out what a GPU does.
    """
    if (costs["device"] == "cpu").all():
        return "cpu_seconds", "processor seconds"
    return "seconds", "wall-clock seconds"


def shortened(model: Any) -> Any:
    """The model cut to its first steps, by which time it holds all the memory it will need."""
    if isinstance(model, NeuralRecommender):
        return with_settings(model, {"recipe.epochs": 1})
    if isinstance(model, KGETM):
        return model.changed(graph_epochs=2, burn_in=1, sweeps=2)
    return model
