"""Where an analysis of a user's file goes: journal figures, and one workbook of all its tables."""

import hashlib
import json
import re
import weakref
from contextlib import ExitStack, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tcm_lib.core.files import check_folder, explaining_denial, scratch
from tcm_lib.core.ownership import (
    ResultFolder,
    digest,
    files_in,
    locked,
    rescuing,
)
from tcm_lib.data.user_files.sheets import check_file
from tcm_lib.data.writing import write_csv, write_workbook
from tcm_lib.mining.example import write_example
from tcm_lib.mining.translations import Wording
from tcm_lib.study import project
from tcm_lib.study.params import NAME_LENGTH
from tcm_lib.study.study import Study

JOURNAL_DPI = 300
ROWS_SHOWN = 10


class Results:
    """Gathered in a private draft, and put in their folder together at the end.

    Each input has a folder of its own: a file's content with the choices of how to read it.
    """

    def __init__(self, study: Study, file: str, aliases: str, language: str) -> None:
        self.study, self.words = study, Wording(language)
        self.sheets: dict[str, pd.DataFrame] = {}
        self.is_example = not (file or study.own)
        self.joins_run, self._run_folder = not file, study.folder
        self._options = study.params.reading("corpus_options") if not file else {}
        of_corpus = self._options.pop("aliases", None)
        self.aliases = _located(aliases) if aliases else of_corpus
        if self.is_example:
            study.label_as("starter", "example.xlsx")
            with explaining_denial(study.folder), study.saving() as draft:
                write_example(draft / "example.xlsx")
            self.file = study.folder / "example.xlsx"
        else:
            self.file, study.dpi = _located(file or study.params.corpus), JOURNAL_DPI
        if file:
            study.label_as("own", self.file.name)
            study.stamp = ""  # these figures go into a paper
        self.source = self.describe_input()
        self._drafts = ExitStack()
        weakref.finalize(self, self._drafts.close)  # at the latest, when the kernel ends
        self.open_draft()

    def open_draft(self) -> None:
        """Start with no results."""
        self._drafts.close()
        parent = self._run_folder if self.joins_run else project.root() / "runs"
        check_folder(parent)
        self.draft = self.study.folder = self._drafts.enter_context(scratch(parent))

    def describe_input(self) -> dict[str, Any]:
        """What makes one input differ from another. Its path does not, so a project may move."""
        return {
            "file": self.file.name,
            "file checksum": digest(self.file),
            "aliases checksum": digest(self.aliases) if isinstance(self.aliases, Path) else "",
            "columns": self._options | dict(self.study.variables.get("columns") or {}),
            "group_by": self.study.variables.get("group_by") or "",
        }

    def destination(self) -> Path:
        """The folder that has this input's results, or else a new one."""
        if self.joins_run:
            return self._run_folder
        runs = project.root() / "runs"
        name = "my-" + re.sub(r"[^\w-]+", "-", self.file.stem)[:NAME_LENGTH]
        for folder in sorted(runs.glob(f"{name}*")):
            if any(e.part == self._part(folder) for e in ResultFolder(folder).written().values()):
                return folder
        taken = {path.name.casefold() for path in runs.iterdir()}
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
        return runs / next(name for name in names if name.casefold() not in taken)

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Put a table in the workbook only."""
        self.sheets[self.words(name)] = self.words.table(table)

    def table(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Show a table's first rows. The workbook gets all of it."""
        self.keep(name, table)
        self.study.table(_stem(name), self.words.table(table.head(ROWS_SHOWN)), caption)

    def figure(self, name: str, figure: Figure, numbers: pd.DataFrame, caption: str) -> None:
        self.keep(name, numbers)
        self.study.figure(_stem(name), figure, self.words.table(numbers), caption)

    def save_edges(self, edges: pd.DataFrame) -> None:
        """Cytoscape knows the headings `source` and `target`, so they are not translated."""
        write_csv(self.words.table(edges).set_axis(edges.columns, axis=1), self.draft / "edges.csv")

    def save(self) -> Path:
        """Write the workbook, and put every result in its folder. Returns the workbook's path."""
        write_workbook(self.sheets, self.draft / "tables.xlsx")
        if not self.joins_run:
            about = {"path": self.file.absolute(), "aliases": self.aliases or "", **self.source}
            text = "".join(f"{key}: {value}\n" for key, value in about.items())
            (self.draft / "input.txt").write_text(text, encoding="utf-8")
        # The lock keeps two notebooks from choosing the same new folder.
        with nullcontext() if self.joins_run else locked(project.root() / "runs"):
            part = self._part(folder := self.destination())
            with rescuing(self.draft, folder):
                ResultFolder(folder).deliver({part: files_in(self.draft)}, superseded=[part])
        self._drafts.close()
        self.study.folder = folder
        if not self.joins_run:
            self.study.params = self.study.params.model_copy(update={"run_name": folder.name})
        return folder / "tables.xlsx"

    def _part(self, folder: Path) -> str:
        """It covers the folder's name, so a folder that the user has renamed is left alone."""
        if self.joins_run:
            return "10"
        identity = json.dumps([folder.name, self.source], sort_keys=True, default=str)
        return hashlib.sha256(identity.encode()).hexdigest()[:16]


def _stem(name: str) -> str:
    return "10_" + name.replace(" ", "_")


def _located(file: str) -> Path:
    check_file(path := project.locate(file))
    return path
