"""What a notebook holds on to: its parameters, its data and its fits."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tcm_lib.core.device import use_device
from tcm_lib.evaluation.splits import split
from tcm_lib.study.comparison import Experiment, compare_all
from tcm_lib.study.corpora import CaseSet, Corpus, Lacking
from tcm_lib.study.cross_validation import cross_validate
from tcm_lib.study.fits import fit, fit_and_measure
from tcm_lib.study.jobs import ONE_TENSORFLOW_THREAD, run_jobs
from tcm_lib.study.models import Models
from tcm_lib.study.notebook_cells import check_parameter_names
from tcm_lib.study.outputs import Outputs
from tcm_lib.study.params import Params, read_params
from tcm_lib.study.presenter import Presenter
from tcm_lib.study.scoreboard import Comparison
from tcm_lib.study.search import Search, search, validate

TRIED_ROWS, TRIED_FOLDS = 1000, 3  # so that a reader's experiment takes under a minute


class Study(Presenter):
    """docs/notebooks.md describes each method."""

    def __init__(
        self, params: str | Path = "quick", run_folder: str | Path | None = None, **changes: Any
    ) -> None:
        super().__init__(read_params(params, **changes), run_folder)
        self.corpus = Corpus(self.params)
        self.label_as(self.corpus.kind, self.corpus.name)
        use_device(self.params.device)
        os.environ.setdefault(*ONE_TENSORFLOW_THREAD)

    @classmethod
    def from_notebook(cls, variables: Mapping[str, Any], *own: str) -> "Study":
        """Read the file that `params` names. A variable named like one of its keys wins over it.

        `own` are the other names in the parameters cell that the notebook reads.
        """
        check_parameter_names(variables, ["params", "run_folder", *Params.model_fields, *own])
        changes = {k: variables[k] for k in Params.model_fields if variables.get(k) is not None}
        study = cls(variables["params"], variables.get("run_folder"), **changes)
        study.variables = variables
        Outputs(study.folder).check()
        return study

    # The data

    @property
    def case_sets(self) -> list[CaseSet]:
        return self._need("case_sets")

    @property
    def main(self) -> CaseSet:
        return self.case_sets[0]

    def labelled_formulas(self) -> dict[str, pd.DataFrame]:
        """The sets for classifiers. The results that follow are labelled with their source."""
        self.label_as(self.corpus.formula_kind, self.corpus.formula_name)
        return self._need("labelled")

    def unlabelled_formulas(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Formulas to pretrain on and to hide herbs in. It labels the results as above."""
        self.label_as(self.corpus.formula_kind, self.corpus.formula_name)
        return self._need("guessing_split")

    def _need(self, part: str) -> Any:
        try:
            data = getattr(self.corpus, part)
        except Lacking as lack:
            self.stop(str(lack))
        while self.variables and self.corpus.notes:
            self.say(self.corpus.notes.pop(0))
        return data

    # The models

    def recommender(self, name: str, **changes: Any) -> Any:
        """A model with the params file's settings, and then these."""
        return self.params.model("recommender", name).changed(**changes)

    def classifier(self, name: str, **changes: Any) -> Any:
        return self.params.model("classifier", name).changed(**changes)

    def guests(self, kind: str = "recommender") -> list[str]:
        """The models that the params file names as `module:Class`."""
        tables = [getattr(self.params, f"{kind}_settings")]
        tables += [self.params.search_spaces, [self.params.reference]] * (kind == "recommender")
        return list(dict.fromkeys(name for table in tables for name in table if ":" in name))

    def tuned(self, names: Sequence[str], cases: CaseSet) -> Search:
        """Recommenders with the settings that do best among the params file's trials.

        A model is not searched when `recommender_settings` fixes a setting that its trials vary.
        """
        entrants, spaces = {name: self.recommender(name) for name in names}, {}
        for name, trials in self.params.search_spaces.items():
            keys = (key for trial in trials for key in trial if not key.startswith("network."))
            varied = {key.partition(".")[0] for key in keys}
            fixed = {
                key.partition(".")[0] for key in self.params.recommender_settings.get(name, {})
            }
            if name in entrants and trials and varied.isdisjoint(fixed):
                spaces[name] = trials
        if not spaces:
            return Search(entrants, pd.DataFrame())
        return search(entrants, spaces, cases.train, self.params.workers)

    def fit(self, model: Any, rows: pd.DataFrame, **options: Any) -> Any:
        """A fitted copy of the model, from the cache if it is there."""
        return self.fit_all([model], rows, **options)[0]

    def fit_all(self, models: Iterable[Any], rows: pd.DataFrame, **options: Any) -> list[Any]:
        return [done.model for done in self.run(partial(fit, m, rows, **options) for m in models)]

    def measure(
        self, models: Iterable[Any], train: pd.DataFrame, test: pd.DataFrame, measure: Any
    ) -> list[Any]:
        """`measure(fitted, test)` for each model, once it is fitted to `train`."""
        jobs = (partial(fit_and_measure, m, train, {"": test}, measure, True) for m in models)
        return [done.results[""] for done in self.run(jobs)]

    def compare(self, models: Models, cases: CaseSet) -> dict[str, Comparison]:
        """A comparison per test set of `cases`, over the run's seeds."""
        if not isinstance(models, Mapping):
            models = {name: self.recommender(name) for name in models}
        return self.compare_all([Experiment(models, cases.train, cases.tests)])[0]

    def compare_all(self, experiments: Iterable[Experiment]) -> list[dict[str, Comparison]]:
        """Several comparisons at once, which keeps every worker busy."""
        return compare_all(experiments, self.params.seeds, self.params.workers)

    def cross_validate(
        self, models: Models, rows: pd.DataFrame, most_folds: int | None = None, **options: Any
    ) -> Any:
        folds = min(self.params.folds, most_folds or self.params.folds)
        return cross_validate(models, rows, folds, self.params.workers, **options)

    def validate(self, models: Models, train: pd.DataFrame) -> Comparison:
        return validate(models, train, self.params.workers)

    def try_out(self, models: Mapping[str, Any], rows: pd.DataFrame) -> pd.DataFrame:
        """A quick score for each model beside the first, from one seed and a sample of the rows.

        Recommenders are scored on validation rows, and classifiers on three folds.
        """
        if len(rows) > TRIED_ROWS:
            rows = split(rows, TRIED_ROWS / len(rows))[1]
        if "labels" in rows:
            result = self.cross_validate(models, rows, TRIED_FOLDS)
        else:
            result = self.validate(models, rows)
        first, metric = next(iter(models)), result.metrics[0]
        gains = [str(result.difference(m, first)) if m != first else "" for m in models]
        scores = [str(result.estimate(label)) for label in models]
        return pd.DataFrame({metric: scores, f"minus {first}": gains}, list(models))

    def run(self, jobs: Iterable[partial]) -> list[Any]:
        """The results of calls to library functions, cached and spread over the run's workers."""
        return run_jobs(jobs, self.params.workers)
