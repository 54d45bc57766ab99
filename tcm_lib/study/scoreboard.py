"""Several models' results on the same rows: scores, tests, and a paper's table and figures."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.evaluation import classification
from tcm_lib.evaluation.ranking import DEPTH, HEADLINE, Evaluation, headline
from tcm_lib.evaluation.statistics import Difference, Estimate, corrected, estimate, paired
from tcm_lib.study.markup import Bold, PaperTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE = "popularity"
LEVELS = (0.05, 0.01, 0.001)  # a star for each that a p-value is below
SPREADS = {
    "interval": "± gives half the width of the 95% bootstrap interval.",
    "sd": "± gives the standard deviation over seeds.",
    None: "",
}


@dataclass(frozen=True, repr=False)
class Scoreboard:
    """Where no metric is named, `metrics` are used."""

    runs: dict[str, list[Any]]  # a result per seed, with `parts(metric)` and `[metric]`
    groups: np.ndarray  # rows that the bootstrap draws together
    costs: pd.DataFrame  # a row per fit
    _: KW_ONLY
    method: str = ""  # of holding rows out, if there was no test set
    grouping: str = ""  # how the rows that stay together were found

    @property
    def metrics(self) -> Sequence[str]:
        """The metrics that suit the data. Estimates and tests default to the first."""
        raise NotImplementedError

    @staticmethod
    def _statistic(means: np.ndarray) -> np.ndarray:
        """A metric's value, from the means of its parts."""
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
            metric: [np.mean([run[metric] for run in runs]) for runs in self.runs.values()]
            for metric in _listed(metrics) or self.metrics
        }
        return pd.DataFrame(columns, index=pd.Index(self.runs, name="model"))

    def intervals(self, metrics: Iterable[str] = ()) -> pd.DataFrame:
        """A row per model and metric, with the value and its 95% interval."""
        cells = [(m, metric) for metric in _listed(metrics) or self.metrics for m in self.runs]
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
        cells = [(*pair, m) for m in _listed(metrics) or self.metrics[:1] for pair in pairs]
        differences = {cell: self.difference(*cell) for cell in cells}
        return corrected(differences, ["model", "against", "metric"])

    def verdict(self, model: str) -> str:
        """In words, whether the model is shown to beat popularity."""
        if model == BASELINE:
            return "This model is popularity itself: it ignores the symptoms."
        gain = self.difference(model, BASELINE)
        measured = f"{self.metrics[0]} {gain} (95% interval)."
        if gain.low > 0:
            return f"{model} beats popularity: {measured}"
        return (
            f"{model} does not beat popularity: {measured} On this data it is not shown to be "
            "better than always giving the commonest answer."
        )

    def table(
        self,
        metrics: Iterable[str] = (),
        against: str | None = None,
        spread: Literal["interval", "sd"] | None = "interval",
        digits: int = 3,
    ) -> PaperTable:
        """The table for a paper, with the best in bold, the spread, and stars for significance."""
        if spread not in SPREADS:
            raise unknown("spread", str(spread), map(str, SPREADS))
        if spread == "sd" and min(map(len, self.runs.values())) < 2:
            raise InputError("A standard deviation needs two or more seeds or repeats.")
        scores = self.scores(_listed(metrics) or self._table_metrics)
        against = self._known(against or next(iter(self.runs)))
        p_values = self.tests(against, scores.columns).set_index(["model", "metric"])["p"]
        best = scores.round(digits).max()

        def cell(model: str, metric: str) -> str:
            text = f"{(value := scores.loc[model, metric]):.{digits}f}"
            if spread:
                text += f" ± {self._spread(model, metric, spread):.{digits}f}"
            text += "*" * sum(p_values.get((model, metric), 1) < level for level in LEVELS)
            return Bold(text) if round(value, digits) == best[metric] else text

        rows = [[model, *(cell(model, metric) for metric in scores)] for model in self.runs]
        stars = (
            f"*, ** and *** mark a difference from {against} at p below 0.05, 0.01 and 0.001, by "
            "paired bootstrap tests with Holm's correction over the table."
        )
        note = ["The best in each column is bold.", SPREADS[spread], stars * (len(rows) > 1)]
        cells = pd.DataFrame(rows, columns=["model", *scores], dtype=object)
        return PaperTable(cells, " ".join(filter(None, note)))

    def plot(self, metrics: Iterable[str] = ()) -> "Figure":
        """Each model's score with its 95% interval."""
        return _drawn("intervals", self.intervals(_listed(metrics) or self._table_metrics[:3]))

    def plot_differences(self, against: str | None = None, metrics: Iterable[str] = ()) -> "Figure":
        """Every other model minus one, with paired 95% intervals."""
        if (tests := self.tests(against, metrics)).empty:
            raise InputError("A difference needs two or more models.")
        return _drawn("intervals", tests, axis=f"minus {tests['against'][0]}")

    @property
    def _table_metrics(self) -> Sequence[str]:
        return self.metrics

    def _spread(self, model: str, metric: str, kind: str) -> float:
        if kind == "sd":
            return float(np.std([run[metric] for run in self.runs[model]], ddof=1))
        _, low, high = self.estimate(model, metric)
        return (high - low) / 2

    def _known(self, model: str) -> str:
        if model not in self.runs:
            raise unknown("model", model, self.runs)
        return model

    def _parts(self, model: str, metric: str | None) -> np.ndarray:
        runs = self.runs[self._known(model)]
        return np.stack([run.parts(metric or self.metrics[0]) for run in runs])


@dataclass(frozen=True, repr=False)
class Comparison(Scoreboard):
    """Recommenders, each with an `Evaluation` per seed."""

    bins: dict[str, pd.DataFrame] = field(default_factory=dict)  # of scores in held-out folds
    _statistic = staticmethod(headline)

    @property
    def metrics(self) -> Sequence[str]:
        return HEADLINE

    @property
    def _table_metrics(self) -> Sequence[str]:
        return ("P@5", "R@10", "F1@10", "NDCG@20")  # as many as fit across a page

    def curves(self) -> pd.DataFrame:
        """`intervals` of P, R and F1 at every K, with the metric and K in separate columns."""
        table = self.intervals(f"{m}@{k}" for m in ("P", "R", "F1") for k in range(1, DEPTH + 1))
        name, k = table["metric"].str.split("@", expand=True).T.to_numpy()
        return table.assign(metric=name, K=k.astype(int))

    def plot_curves(self) -> "Figure":
        """Precision, recall and F1 at every K, with 95% intervals."""
        return _drawn("curves_over_k", self.curves().assign(data=""))

    @property
    def per_case(self) -> pd.DataFrame:
        """Every metric at every K, with a row per model, seed and case."""
        tables = {
            (model, seed): run.per_case
            for model, runs in self.runs.items()
            for seed, run in enumerate(runs)
        }
        return pd.concat(tables, names=["model", "seed", "case"])

    def subset(self, cases: Any) -> "Comparison":
        """The same comparison on the test cases where a boolean mask is true."""
        mask = np.asarray(cases, bool)
        runs = {model: [run.rows(mask) for run in runs] for model, runs in self.runs.items()}
        return replace(self, runs=runs, groups=self.groups[mask])

    def pooled(self, *others: "Comparison") -> "Comparison":
        """The same fits on this test set and others, taken as one."""
        parts = [self, *others]
        runs = {
            model: list(map(Evaluation.joined, zip(*(p.runs[model] for p in parts), strict=True)))
            for model in self.runs
        }
        apart = [part.groups * len(parts) + number for number, part in enumerate(parts)]
        return replace(self, runs=runs, groups=np.hstack(apart))

    def __repr__(self) -> str:
        return self.scores().round(4).to_string()


@dataclass(frozen=True, repr=False)
class LabelComparison(Scoreboard):
    """Classifiers, each with its prediction for every formula while that was held out."""

    probabilities: dict[str, pd.DataFrame]  # of the first repeat
    _statistic = staticmethod(classification.ratio)

    @property
    def metrics(self) -> list[str]:
        if next(iter(self.runs.values()))[0].true.sum(axis=1).max() > 1:
            return ["micro F1", "macro F1", "precision", "recall"]
        return ["accuracy", "macro F1"]

    def confusion(self, model: str) -> pd.DataFrame:
        """How often a formula with the row's label was given the column's, in the first repeat."""
        run = self.runs[self._known(model)][0]
        counts = run.true.T.astype(int) @ run.given
        return pd.DataFrame(counts, pd.Index(run.labels, name="true"), run.labels)

    def __repr__(self) -> str:
        return self.scores(classification.METRICS).round(4).to_string()


def _listed(metrics: Iterable[str]) -> list[str]:
    return [metrics] if isinstance(metrics, str) else list(metrics)


def _drawn(plot: str, table: pd.DataFrame, **options: Any) -> "Figure":
    from tcm_lib.study import plots  # a command that draws nothing starts faster without it

    return plots.in_style(getattr(plots, plot), table, **options)
