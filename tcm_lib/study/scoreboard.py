"""What every comparison of models answers: scores, intervals and paired tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.errors import unknown
from tcm_lib.evaluation.statistics import Difference, Estimate, estimate, holm, paired


@dataclass(frozen=True, repr=False)
class Scoreboard:
    """Several models' results on the same rows. Where no metric is named, `metrics` are used."""

    runs: dict[str, Any]
    groups: np.ndarray  # rows that the bootstrap draws together
    costs: pd.DataFrame  # a row per fit

    @property
    def metrics(self) -> Sequence[str]:
        """The metrics that suit the data. Estimates and tests default to the first."""
        raise NotImplementedError

    @staticmethod
    def _statistic(means: np.ndarray) -> np.ndarray:
        """A metric's value, from the means of its parts."""
        raise NotImplementedError

    def _repeats(self, model: str) -> list[Any]:
        """The model's results, one per seed. Each has `parts(metric)` and `[metric]`."""
        raise NotImplementedError

    def estimate(self, model: str, metric: str | None = None) -> Estimate:
        return estimate(self._parts(model, metric), self.groups, self._statistic)

    def difference(self, model: str, other: str, metric: str | None = None) -> Difference:
        """`model` minus `other`, paired by row. The p-value is not yet corrected."""
        sides = self._parts(model, metric), self._parts(other, metric)
        return paired(*sides, self.groups, self._statistic)

    def scores(self, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """Means over seeds: a row per model and a column per metric."""
        columns = {
            metric: [np.mean([run[metric] for run in self._repeats(m)]) for m in self.runs]
            for metric in list(metrics) or self.metrics
        }
        return pd.DataFrame(columns, index=pd.Index(self.runs, name="model"))

    def intervals(self, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """A row per model and metric, with the value and its 95% interval."""
        cells = [(m, metric) for metric in list(metrics) or self.metrics for m in self.runs]
        rows = [(*cell, *self.estimate(*cell)) for cell in cells]
        return pd.DataFrame(rows, columns=["model", "metric", *Estimate._fields])

    def tests(self, against: str | None = None, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """Every other model minus one (the first by default), Holm-corrected over the table."""
        against = self._known(against or next(iter(self.runs)))
        return self.paired_tests([(m, against) for m in self.runs if m != against], metrics)

    def paired_tests(
        self, pairs: Sequence[tuple[str, str]], metrics: Iterable[str] = ()
    ) -> pd.DataFrame:
        """The first of each pair minus the second, Holm-corrected over the table."""
        cells = [(*pair, metric) for metric in list(metrics) or self.metrics[:1] for pair in pairs]
        rows = [(*cell, *self.difference(*cell)) for cell in cells]
        table = pd.DataFrame(rows, columns=["model", "against", "metric", *Difference._fields])
        return table.assign(p=holm(table["p"]))

    def _known(self, model: str) -> str:
        if model not in self.runs:
            raise unknown("model", model, self.runs)
        return model

    def _parts(self, model: str, metric: str | None) -> np.ndarray:
        runs = self._repeats(self._known(model))
        return np.stack([run.parts(metric or self.metrics[0]) for run in runs])
