"""Where an analysis of a user's file goes: journal figures, and one workbook of all its tables."""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tcm_lib.data.writing import check_destination, write_csv, write_workbook
from tcm_lib.study import project
from tcm_lib.study.mining.example import write_example
from tcm_lib.study.mining.wording import Wording
from tcm_lib.study.reporting.outputs import Outputs
from tcm_lib.study.study import Study

JOURNAL_DPI = 300
ROWS_SHOWN = 10


class Results:
    """A user's file gets a folder of its own, so that it never mixes with the published study."""

    def __init__(self, study: Study, file: str, aliases: str, language: str) -> None:
        self.study, self.words = study, Wording(language)
        self.sheets: dict[str, pd.DataFrame] = {}
        self.aliases = _located(aliases) if aliases else None
        study.demonstration = not file
        if file:
            self.file = _located(file)
            name = "my-" + re.sub(r"[^\w-]+", "-", self.file.stem)
            study.params = study.params.model_copy(update={"run_name": name, "corpus": "your file"})
            study.folder, study.dpi = project.root() / "runs" / name, JOURNAL_DPI
        else:
            self.file = write_example(study.folder / "example.xlsx")
        self.workbook = study.folder / "tables.xlsx"
        self.edge_list = study.folder / "edges.csv"
        check_destination(self.workbook, self.file, self.aliases)
        Outputs(study.folder).forget("10")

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
        write_csv(self.words.table(edges).set_axis(edges.columns, axis=1), self.edge_list)

    def save_workbook(self) -> Path:
        write_workbook(self.sheets, self.workbook)
        return self.workbook


def _stem(name: str) -> str:
    return "10_" + name.replace(" ", "_")


def _located(file: str) -> Path:
    """Relative to the notebook or to the project. Windows' "Copy as path" adds quotation marks."""
    path = Path(str(file).strip('" ')).expanduser()
    return project.root() / path if not path.exists() and (project.root() / path).exists() else path
