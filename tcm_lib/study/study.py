"""What a notebook holds on to: its parameters, its data, and a place for its results."""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property, partial
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib import pyplot
from matplotlib.figure import Figure

from tcm_lib.core.device import use_device
from tcm_lib.core.files import explaining_denial
from tcm_lib.core.ownership import OTHER, ResultFolder
from tcm_lib.evaluation.statistics import Difference
from tcm_lib.study import models, plots, project
from tcm_lib.study.comparison import Comparison, Experiment, compare_all
from tcm_lib.study.corpora import CaseSet, case_sets
from tcm_lib.study.fitting.jobs import ONE_TENSORFLOW_THREAD, run_jobs
from tcm_lib.study.models import Models
from tcm_lib.study.params import Params, read_params
from tcm_lib.study.reporting.outputs import DEMONSTRATION, Outputs
from tcm_lib.study.reporting.record import show_devices, versions


class Study:
    def __init__(
        self, params: str | Path = "quick", run_folder: str | Path | None = None, **changes: Any
    ) -> None:
        self.params = read_params(params, **changes)
        self.public = self.params.corpus == "public"
        self.demonstration = not self.public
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
    def from_notebook(cls, variables: Mapping[str, Any]) -> "Study":
        """Read the file that `params` names. A variable named like one of its keys wins over it."""
        changes = {k: variables[k] for k in Params.model_fields if variables.get(k) is not None}
        study = cls(variables["params"], variables.get("run_folder"), **changes)
        study.variables = variables
        Outputs(study.folder).check()
        return study

    @cached_property
    def case_sets(self) -> list[CaseSet]:
        return case_sets(self.params)

    @property
    def main(self) -> CaseSet:
        return self.case_sets[0]

    def recommender(self, name: str, **changes: Any) -> Any:
        """A model with the params file's settings, and then these."""
        model = models.recommender(name, **self.params.recommender_settings.get(name, {}))
        return model.changed(**changes) if changes else model

    def classifier(self, name: str, **changes: Any) -> Any:
        model = models.classifier(name, **self.params.classifier_settings.get(name, {}))
        return model.changed(**changes) if changes else model

    def compare(self, models: Models, cases: CaseSet) -> dict[str, Comparison]:
        """A comparison per test set of `cases`, over the run's seeds."""
        if not isinstance(models, Mapping):
            models = {name: self.recommender(name) for name in models}
        return self.compare_all([Experiment(models, cases.train, cases.tests)])[0]

    def compare_all(self, experiments: Iterable[Experiment]) -> list[dict[str, Comparison]]:
        """Several comparisons at once, which keeps every worker busy."""
        return compare_all(experiments, self.params.seeds, self.params.workers)

    def run(self, jobs: Iterable[partial]) -> list[Any]:
        """The results of calls to library functions, cached and spread over the run's workers."""
        return run_jobs(jobs, self.params.workers)

    def figure(
        self, name: str, figure: Figure, numbers: pd.DataFrame, caption: str, paper: str = ""
    ) -> None:
        """Show a figure, and save it as PNG and PDF beside its numbers.

        `paper` lists what it stands for, as in "PRDAGE Fig. 2; PRDAGE Table 1".
        """
        plots.plain_log_ticks(figure)
        if self.demonstration:
            figure.text(1, 0, DEMONSTRATION, ha="right", va="top", size=8, color="firebrick")
        self._save(name, numbers, figure, kind="figure", caption=caption, paper=paper)
        pyplot.close(figure)
        path = self.folder / "figures" / f"{name}.png"
        display(Image(filename=path, width=round(96 * figure.get_figwidth()), alt=caption))
        self._caption(caption)

    def table(self, name: str, table: pd.DataFrame, caption: str, paper: str = "") -> None:
        """Show a table, and save it as CSV."""
        self._save(name, table, kind="table", caption=caption, paper=paper)
        self._caption(f"{caption} {DEMONSTRATION}" if self.demonstration else caption)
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
        """
        self._save(
            name,
            kind="claim",
            paper=paper,
            claim=claim,
            measure=measure,
            data=data,
            margin=margin,
            **{field: float(value) for field, value in effect._asdict().items()},
        )
        shown = {"claim": claim, "measure": measure, "data": data, "effect": str(effect)}
        self._unshown_claims.append(shown)

    def saving(self) -> AbstractContextManager[Path]:
        """A folder for other results. They join the run's folder when the block ends."""
        return ResultFolder(self.folder).adding(OTHER)

    def show_claims(self) -> None:
        """The claims entered since the last call."""
        claims, self._unshown_claims = pd.DataFrame(self._unshown_claims), []
        display(claims.style.format(escape="html").hide().set_properties(**{"text-align": "left"}))

    def say(self, text: str) -> None:
        """Show Markdown prose whose numbers the notebook has just computed."""
        display(Markdown(text))

    def close(self) -> None:
        """List what the notebook wrote, and with which versions."""
        written = (
            ", ".join(f"`{name}`" for name in self._made if "_claim_" not in name) or "nothing"
        )
        used = versions()
        libraries = ", ".join(
            f"{n} {used[n]}" for n in ("tcm-lib", "keras", "tensorflow", "pandas")
        )
        self.say(
            f"Written under `runs/{self.params.run_name}`: {written}.\n\n"
            f"Corpus: {self.params.corpus}. Seeds: {self.params.seeds}. Versions: {libraries}."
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
        entry = {"position": self._made.index(name), "demonstration": self.demonstration, **entry}
        with explaining_denial(self.folder / "figures" / name):
            Outputs(self.folder).save(name, entry, numbers, figure, self.dpi)
