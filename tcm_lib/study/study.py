"""What a notebook holds on to: its parameters, its data, its fits and a place for its results."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib import pyplot
from matplotlib.figure import Figure

from tcm_lib.core.device import use_device
from tcm_lib.core.errors import InputError
from tcm_lib.core.files import explaining_denial
from tcm_lib.core.model import Model
from tcm_lib.core.ownership import OTHER, ResultFolder
from tcm_lib.core.settings import Settings
from tcm_lib.evaluation.splits import split
from tcm_lib.evaluation.statistics import Difference
from tcm_lib.study import plots, project
from tcm_lib.study.comparison import Experiment, compare_all
from tcm_lib.study.corpora import CaseSet, Corpus, Kind, Lacking
from tcm_lib.study.cross_validation import cross_validate
from tcm_lib.study.fits import fit, fit_and_measure
from tcm_lib.study.jobs import ONE_TENSORFLOW_THREAD, run_jobs
from tcm_lib.study.models import Models
from tcm_lib.study.notebook_cells import NotebookStop, check_parameter_names
from tcm_lib.study.outputs import DEMONSTRATION, NO_VERDICTS, Outputs
from tcm_lib.study.params import Params, read_params
from tcm_lib.study.run_record import SKIP_TAG, show_devices, versions
from tcm_lib.study.scoreboard import Comparison
from tcm_lib.study.search import Search, search, validate

TRIED_ROWS, TRIED_FOLDS = 1000, 3  # so that a reader's experiment takes under a minute


class Study:
    """docs/notebooks.md describes each method."""

    def __init__(
        self, params: str | Path = "quick", run_folder: str | Path | None = None, **changes: Any
    ) -> None:
        self.params = read_params(params, **changes)
        self.corpus = Corpus(self.params)
        self.label_as(self.corpus.kind, self.corpus.name)
        self.folder = Path(run_folder or project.root() / "runs" / self.params.run_name)
        self.dpi = 200
        self.variables: Mapping[str, Any] = {}  # the notebook's, if there is one
        self._made: list[str] = []
        self._unshown_claims: list[dict[str, str]] = []
        use_device(self.params.device)
        os.environ.setdefault(*ONE_TENSORFLOW_THREAD)
        plots.use_style()
        pd.set_option("display.precision", 4, "display.max_colwidth", None)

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

    def _repr_markdown_(self) -> str:
        params = self.params
        return (
            f"Run `{params.run_name}`, on {_described(self.kind, self.name)}. Seeds: "
            f"{params.seeds}. Folds: {params.folds}. Device setting: {params.device}."
        )

    # The data

    def label_as(self, kind: Kind, name: str) -> None:
        """Say where the results from here on come from."""
        self.kind, self.name = kind, name
        self.public, self.own = kind == "public", kind == "own"
        self.stamp = {"starter": DEMONSTRATION, "public": "", "own": f"Data: {name}."}[kind]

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
            varied = {key.partition(".")[0] for trial in trials for key in trial}
            fixed = {
                key.partition(".")[0] for key in self.params.recommender_settings.get(name, {})
            }
            if name in entrants and trials and varied.isdisjoint(fixed - {"network"}):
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

    # The results

    def figure(
        self, name: str, figure: Figure, numbers: pd.DataFrame, caption: str, paper: str = ""
    ) -> None:
        """Show a figure, and save it as PNG and PDF beside its numbers.

        `paper` lists what it stands for, as in "PRDAGE Fig. 2; PRDAGE Table 1".
        """
        plots.plain_log_ticks(figure)
        if self.stamp:
            colour = plots.GREY if self.own else "firebrick"
            figure.text(1, 0, self.stamp, ha="right", va="top", size=8, color=colour)
        self._save(name, numbers, figure, kind="figure", caption=caption, paper=paper)
        pyplot.close(figure)
        path = self.folder / "figures" / f"{name}.png"
        display(Image(filename=path, width=round(96 * figure.get_figwidth()), alt=caption))
        self._caption(caption)

    def table(self, name: str, table: pd.DataFrame, caption: str, paper: str = "") -> None:
        """Show a table, and save it as CSV."""
        self._save(name, table, kind="table", caption=caption, paper=paper)
        self._caption(f"{caption} {self.stamp}".strip())
        styled = table.style.format(precision=4, na_rep="", escape="html")
        styled = styled.format_index(escape="html").format_index(escape="html", axis=1)
        display(styled if any(table.index.names) or table.index.dtype != int else styled.hide())

    def claim(
        self,
        name: str,
        paper: str,
        claim: str,
        measure: str,
        data: str,
        effect: Difference,
        margin: float | None = None,
    ) -> None:
        """Enter a claim in the report's ledger, which corrects its p-value and gives the verdict.

        The claim is that `effect` is above zero or, given a `margin`, within that of zero.
        A user's data enters no claim.
        """
        if self.own:
            return
        about = {"claim": claim, "measure": measure, "data": data}
        numbers = {field: float(value) for field, value in effect._asdict().items()}
        self._save(name, kind="claim", paper=paper, margin=margin, **about, **numbers)
        self._unshown_claims.append(about | {"effect": str(effect)})

    def show_claims(self) -> None:
        """The claims entered since the last call."""
        if self.own:
            return self.say(NO_VERDICTS)
        claims, self._unshown_claims = pd.DataFrame(self._unshown_claims), []
        display(claims.style.format(escape="html").hide().set_properties(**{"text-align": "left"}))
        return None

    def show_source(self, *code: Any) -> None:
        """The library's own source of these functions or classes."""
        sources = "\n\n".join(map(inspect.getsource, code))
        display(Markdown(f"```python\n{sources}```"))

    def show_settings(self, models: Model | Mapping[str, Model]) -> None:
        """The settings with which these models run."""
        labelled = {models.name: models} if isinstance(models, Model) else models
        lines = {label: ", ".join(_assignments(model)) for label, model in labelled.items()}
        table = pd.Series(lines, name="settings in this run").replace("", "none").to_frame()
        display(table.style.format(escape="html").set_properties(**{"text-align": "left"}))

    def say(self, text: str, metadata: dict[str, str] | None = None) -> None:
        """Show Markdown prose whose numbers the notebook has just computed."""
        # It may quote a user's names, which must not become tags or links.
        display(Markdown(text.replace("<", "&lt;").replace("](", "]\\(")), metadata=metadata or {})

    def skip(self, section: str, reason: str) -> None:
        """Say that a section is left out, and why. A run's report repeats it."""
        self.say(f"**Skipped: {section}.** {reason}", {SKIP_TAG: f"{section}. {reason}"})

    def stop(self, reason: str) -> NoReturn:
        """Skip the rest of the notebook. The run goes on, and its report gives the reason."""
        if not self.variables:
            raise InputError(reason)
        self.skip("the rest of this notebook", reason)
        self.close()
        raise NotebookStop(reason)

    def saving(self) -> AbstractContextManager[Path]:
        """A folder for other results. They join the run's folder when the block ends."""
        return ResultFolder(self.folder).adding(OTHER)

    def close(self) -> None:
        """List what the notebook wrote, and with which versions."""
        written = ", ".join(f"`{name}`" for name in self._made if "_claim_" not in name)
        used = versions()
        libraries = [
            f"{name} {used[name]}" for name in ("tcm-lib", "keras", "tensorflow", "pandas")
        ]
        self.say(
            f"{self._repr_markdown_()}\n\nWritten under `runs/{self.params.run_name}`: "
            f"{written or 'nothing'}.\n\nVersions: {', '.join(libraries)}."
        )
        show_devices()

    def _caption(self, text: str) -> None:
        display(HTML(f'<p class="tex2jax_ignore mathjax_ignore"><i>{escape(text)}</i></p>'))

    def _save(
        self,
        name: str,
        numbers: pd.DataFrame | None = None,
        figure: Figure | None = None,
        /,
        **entry: Any,
    ) -> None:
        if name not in self._made:
            self._made.append(name)
        entry |= {"position": self._made.index(name), "demonstration": self.kind == "starter"}
        entry |= {"stamp": self.stamp}
        with explaining_denial(self.folder / "figures" / name):
            Outputs(self.folder).save(name, entry, numbers, figure, self.dpi)


def _described(kind: Kind, name: str) -> str:
    return {"starter": "the starter corpus", "public": "the public data", "own": name}[kind]


def _assignments(settings: Settings, prefix: str = "") -> Iterable[str]:
    for name, value in settings.settings.items():
        if isinstance(value, Settings):
            yield from _assignments(value, f"{name}.")
        elif isinstance(value, pd.DataFrame):
            yield f"{name}=a table of {len(value):,} rows"
        elif name != "seed" and value is not None:
            yield f"{prefix}{name}={value!s:.100}"
