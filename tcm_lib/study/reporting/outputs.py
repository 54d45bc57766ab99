"""A run's figures, tables and claims, as files that the report is built from."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tcm_lib.core.files import replacing
from tcm_lib.data.writing import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEMONSTRATION = "Demonstration on the model-labelled starter corpus: not evidence."


class Outputs:
    """Names start with the notebook's number, as in `04_curves_over_k`."""

    def __init__(self, run_folder: Path) -> None:
        self.figures = run_folder / "figures"
        self.index = run_folder / "index"

    def save_figure(self, name: str, figure: "Figure", dpi: int) -> Path:
        for suffix, metadata in {"pdf": {"CreationDate": None}, "png": {}}.items():
            with replacing(path := self.figures / f"{name}.{suffix}") as draft:
                figure.savefig(draft, dpi=dpi, bbox_inches="tight", metadata=metadata)
        return path

    def save_numbers(self, name: str, table: pd.DataFrame) -> None:
        if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
            table = table.reset_index()
        if table.columns.nlevels > 1:
            table = table.set_axis([" ".join(map(str, c)).strip() for c in table.columns], axis=1)
        self.figures.mkdir(parents=True, exist_ok=True)
        write_csv(table.map(_shortened), self.figures / f"{name}.csv")

    def describe(self, name: str, **entry: Any) -> None:
        with replacing(self.index / f"{name}.json") as draft:
            draft.write_text(json.dumps({"name": name, **entry}, ensure_ascii=False), "utf-8")

    def entries(self) -> list[dict[str, Any]]:
        """Everything described so far, by notebook and then in the order it was made."""
        entries = [json.loads(path.read_bytes()) for path in self.index.glob("[!.]*.json")]
        return sorted(entries, key=lambda entry: (entry["name"][:2], entry["position"]))

    def forget(self, notebook_number: str) -> None:
        for folder in (self.figures, self.index):
            for path in folder.glob(f"{notebook_number}_*"):
                path.unlink()


def _shortened(cell: Any) -> Any:
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell
