"""Cells can fail, be skipped, or run in any order. Only one whole, consistent pass is saved."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import check_folder, check_writable
from tcm_lib.core.ownership import files_in
from tcm_lib.core.rare_names import shareable
from tcm_lib.data.readers import prepare_cases
from tcm_lib.data.user_files.accounts import Report
from tcm_lib.mining.results import Results
from tcm_lib.study.study import Study
from tcm_lib.study.training import CASE_LEVEL

INPUTS = ("file", "aliases", "columns", "language")
# A reader may change these and run a single cell, to look. Saving needs them alike in all steps.
SETTINGS = (
    "group_by",
    "support",
    "confidence",
    "longest_rule",
    "top_herbs",
    "cluster_count",
    "models",
)
STEPS = (
    "herb frequency",
    "doses",
    "symptom frequency",
    "herb profile",
    "herb rules",
    "symptom rules",
    "clusters",
    "network",
    "edges",
    "frequency by group",
    "models",
    "model",
)
BUILDS_ON = {"network": "clusters", "model": "models"}
RUN_ALL = "Nothing was saved. Choose Run → Run All Cells."


class CheckedResults(Results):
    """Results that know which cases and parameters each step was made from."""

    PARAMETERS = INPUTS + SETTINGS

    def __init__(self, study: Study, file: str, aliases: str, language: str) -> None:
        self._inputs = _values(study, (*INPUTS, "group_by"))
        self._cleaning: dict[str, pd.DataFrame] | None = None
        self._steps: dict[str, dict[str, str]] | None = None
        self._saved: dict[str, bytes] = {}  # so that one step can be redone and all saved again
        super().__init__(study, file, aliases, language)

    def read(self) -> tuple[pd.DataFrame, Report]:
        """The file's cases and cleaning report. Whatever was made before is dropped."""
        self._cleaning = self._steps = None
        self._check_inputs()
        self.source = self.describe_input()
        cases, report = prepare_cases(self.file, aliases=self.aliases, **self.source["columns"])
        self._cleaning = report.tables()
        return cases, report

    def start(self, cases: pd.DataFrame) -> pd.DataFrame:
        """Begin the analysis of these cases. Returns them without rare unknown names."""
        self._steps = None
        if self._cleaning is None:
            raise InputError(f"The file has not been read. {RUN_ALL}")
        self._cases, self.source["cases checksum"] = cases, _checksum(cases)
        self._check_destination()
        self.open_draft()
        self.sheets, self._saved = {}, {}
        for title, table in self._cleaning.items():
            super().keep(title, table)
        shown = shareable(cases)
        self._steps = {}
        return shown

    def keep(self, name: str, table: pd.DataFrame) -> None:
        self._forget(name)
        super().keep(name, table)

    def table(self, name: str, *arguments: Any, **options: Any) -> None:
        super().table(name, *arguments, **options)
        self._done(name)

    def figure(self, name: str, *arguments: Any, **options: Any) -> None:
        super().figure(name, *arguments, **options)
        self._done(name)

    def save_edges(self, edges: pd.DataFrame) -> None:
        self._forget("edges")
        super().save_edges(edges)
        self._done("edges")

    def save_model(self, model: Any) -> None:
        self._forget("model")
        model.save(self.draft / "model")
        self._done("model")
        self.study.say(CASE_LEVEL)

    def skip(self, name: str, reason: str = "") -> None:
        """Leave out a step on purpose."""
        self._done(name)
        if reason:
            self.study.say(reason)

    def save(self) -> Path:
        steps, now = self._started(), _values(self.study, SETTINGS)
        self._check_inputs("group_by")
        if self.study.variables.get("cases", self._cases) is not self._cases:
            raise InputError(f"`cases` has changed since the analysis began. {RUN_ALL}")
        for name in STEPS:
            if name not in steps:
                raise InputError(
                    f"The step '{name}' failed or did not run. {RUN_ALL} "
                    f'To do without it, put results.skip("{name}") in its place.'
                )
            if changed := [key for key in now if now[key] != steps[name][key]]:
                raise InputError(f"`{changed[0]}` has changed since the step '{name}'. {RUN_ALL}")
        contents = {name: path.read_bytes() for name, path in files_in(self.draft).items()}
        try:
            return super().save()
        finally:
            self._saved = contents

    def _check_inputs(self, *more: str) -> None:
        for name, value in _values(self.study, INPUTS + more).items():
            if value != self._inputs[name]:
                raise InputError(f"`{name}` has changed since the set-up cell ran. {RUN_ALL}")

    def _check_destination(self) -> None:
        folder = self.destination()
        for name in (".", "figures", "model"):
            check_folder(folder / name)
        check_writable(folder / "tables.xlsx")

    def _started(self) -> dict[str, dict[str, str]]:
        self._check_inputs()
        if self._steps is None:
            raise InputError(f"An earlier cell failed or did not run. {RUN_ALL}")
        if self._saved:
            self.open_draft()
            for name, content in self._saved.items():
                (self.draft / name).parent.mkdir(parents=True, exist_ok=True)
                (self.draft / name).write_bytes(content)
            self._saved = {}
        return self._steps

    def _forget(self, name: str) -> None:
        self._started().pop(name, None)

    def _done(self, name: str) -> None:
        steps, now = self._started(), _values(self.study, SETTINGS)
        if name not in BUILDS_ON or steps.get(BUILDS_ON[name]) == now:
            steps[name] = now


def _values(study: Study, names: tuple[str, ...]) -> dict[str, str]:
    """As text, so that a list or dict that is later changed in place still differs."""
    return {name: repr(study.variables.get(name)) for name in names}


def _checksum(cases: pd.DataFrame) -> str:
    return hashlib.sha256(cases.to_json(orient="values", default_handler=str).encode()).hexdigest()
