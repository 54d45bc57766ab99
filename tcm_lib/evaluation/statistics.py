"""Bootstrap intervals and paired tests that resample both the cases and the seeds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RESAMPLES = 2000
MAX_BLOCKS = 4000  # more groups are pooled at random, which leaves a mean's variance as it is
Statistic = Callable[[np.ndarray], np.ndarray]


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.4f} [{self.low:.4f}, {self.high:.4f}]"


class Difference(NamedTuple):
    """A paired difference with its 95% interval and two-sided p-value."""

    effect: float
    low: float
    high: float
    p: float

    def __str__(self) -> str:
        return f"{self.effect:+.4f} [{self.low:+.4f}, {self.high:+.4f}]"


def _mean(means: np.ndarray) -> np.ndarray:
    return means[..., 0]


def estimate(
    values: ArrayLike, groups: ArrayLike | None = None, statistic: Statistic = _mean
) -> Estimate:
    """The mean of values shaped (cases) or (seeds, cases). Cases of one group are drawn together.

    For a ratio such as F1, pass (seeds, cases, parts) and a `statistic` that takes the parts'
    means along its last axis.
    """
    value, draws = _bootstrap(values, groups, statistic, stream=0)
    return Estimate(value, *np.quantile(draws, [0.025, 0.975]).tolist())


def paired(
    first: ArrayLike,
    second: ArrayLike,
    groups: ArrayLike | None = None,
    statistic: Statistic = _mean,
) -> Difference:
    """`first` minus `second` on the same cases. Shapes are as in `estimate`.

    The p-value is the normal tail at the bootstrap's standard error, so it can be small enough to
    survive a correction for many tests.
    """
    value, draws = _bootstrap(first, groups, statistic, stream=0)
    other, other_draws = _bootstrap(second, groups, statistic, stream=1)
    effect, draws = value - other, draws - other_draws
    p = 2 * NormalDist().cdf(-abs(effect) / max(draws.std(), 1e-9))
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return Difference(effect, low, high, p)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction for testing several differences at once."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def corrected(differences: Mapping[tuple, Difference], names: Sequence[str]) -> pd.DataFrame:
    """A row per difference, under the `names` of its key's parts, with Holm-corrected p-values."""
    rows = [(*key, *difference) for key, difference in differences.items()]
    table = pd.DataFrame(rows, columns=[*names, *Difference._fields])
    return table.assign(p=holm(table["p"]))


def paired_tests(
    comparisons: Mapping[str, Any], against: str, metrics: Iterable[str]
) -> pd.DataFrame:
    """Every other model minus one, on every test set, Holm-corrected over the whole table."""
    differences = {
        (data, model, metric): comparison.difference(model, against, metric)
        for metric in metrics
        for data, comparison in comparisons.items()
        for model in comparison.runs
        if model != against
    }
    return corrected(differences, ["data", "model", "metric"])


def log_ratio(first: ArrayLike, second: ArrayLike) -> Difference:
    """log₂ of how many times larger `first` is, from a few repeats of each (Welch's t).

    Numbers that never vary, such as counts of parameters, differ for certain. One repeat cannot
    show that, so it decides nothing.
    """
    from scipy import stats

    logs = np.log2(np.asarray(first, float)), np.log2(np.asarray(second, float))
    effect = float(logs[0].mean() - logs[1].mean())
    if min(map(len, logs)) < 2:
        return Difference(effect, effect, effect, 1.0)
    if not any(map(np.ptp, logs)):
        return Difference(effect, effect, effect, float(effect == 0))
    test = stats.ttest_ind(*logs, equal_var=False)
    low, high = test.confidence_interval()
    return Difference(effect, float(low), float(high), float(test.pvalue))


def _bootstrap(
    values: ArrayLike, groups: ArrayLike | None, statistic: Statistic, stream: int
) -> tuple[float, np.ndarray]:
    array = np.atleast_3d(np.atleast_2d(np.asarray(values, float)))
    seeds, cases, parts = array.shape
    block = np.arange(cases) if groups is None else np.unique(groups, return_inverse=True)[1]
    block = np.random.default_rng(0).permutation(block.max() + 1)[block] % MAX_BLOCKS
    sums = np.zeros((block.max() + 1, seeds, parts))
    np.add.at(sums, block, array.transpose(1, 0, 2))
    counts = _draw_counts(len(sums))  # the same for both sides of a difference, which pairs them
    means = np.tensordot(counts, sums, 1) / (counts @ np.bincount(block))[:, None, None]
    drawn_seeds = np.random.default_rng(stream).integers(seeds, size=(RESAMPLES, seeds))
    draws = np.take_along_axis(statistic(means), drawn_seeds, axis=1).mean(axis=1)
    return float(statistic(array.mean(axis=1)).mean()), draws


@lru_cache(maxsize=4)
def _draw_counts(blocks: int) -> np.ndarray:
    drawn = np.random.default_rng(0).integers(blocks, size=(RESAMPLES, blocks))
    return np.stack([np.bincount(row, minlength=blocks) for row in drawn]).astype(float)
