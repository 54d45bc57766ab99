"""How a notebook shows its results, and saves them for the run's report."""

import inspect
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from html import escape
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib import pyplot
from matplotlib.figure import Figure

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import explaining_denial
from tcm_lib.core.model import Model
from tcm_lib.core.ownership import OTHER, ResultFolder
from tcm_lib.core.settings import Settings
from tcm_lib.evaluation.statistics import Difference
from tcm_lib.study import plots, project
from tcm_lib.study.corpora import Kind
from tcm_lib.study.notebook_cells import NotebookStop
from tcm_lib.study.outputs import DEMONSTRATION, NO_VERDICTS, Outputs
from tcm_lib.study.params import Params
from tcm_lib.study.run_record import SKIP_TAG, show_devices, versions


class Presenter:
    def __init__(self, params: Params, run_folder: str | Path | None) -> None:
        self.params = params
        self.folder = Path(run_folder or project.root() / "runs" / params.run_name)
        self.dpi = 200
        self.variables: Mapping[str, Any] = {}  # the notebook's, if there is one
        self._made: list[str] = []
        self._unshown_claims: list[dict[str, str]] = []
        plots.use_style()
        pd.set_option("display.precision", 4, "display.max_colwidth", None)

    def label_as(self, kind: Kind, name: str) -> None:
        """Say where the results from here on come from."""
        self.kind, self.name = kind, name
        self.public, self.own = kind == "public", kind == "own"
        self.stamp = {"starter": DEMONSTRATION, "public": "", "own": f"Data: {name}."}[kind]

    def _repr_markdown_(self) -> str:
        params = self.params
        return (
            f"Run `{params.run_name}`, on {_described(self.kind, self.name)}. Seeds: "
            f"{params.seeds}. Folds: {params.folds}. Device setting: {params.device}."
        )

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
    nested_last = sorted(settings.settings.items(), key=lambda item: isinstance(item[1], Settings))
    for name, value in nested_last:
        if isinstance(value, Settings):
            yield from _assignments(value, f"{name}.")
        elif isinstance(value, pd.DataFrame):
            yield f"{name}=a table of {len(value):,} rows"
        elif name != "seed" and value is not None:
            yield f"{prefix}{name}={value!s:.100}"
