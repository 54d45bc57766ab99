"""A run's figures, tables and claims, as files that the report is built from."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tcm_lib.core.files import check_folder
from tcm_lib.core.ownership import ResultFolder, digest
from tcm_lib.data.writing import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEMONSTRATION = "Demonstration on the model-labelled starter corpus: not evidence."
NO_VERDICTS = "Verdicts on the papers are not issued from your data."


class Outputs:
    """Names start with the notebook's number, as in `04_curves_over_k`."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = ResultFolder(run_folder)

    def check(self) -> None:
        for name in (".", "figures", "index"):
            check_folder(self.folder.path / name)

    def save(
        self,
        name: str,
        entry: dict[str, Any],
        numbers: pd.DataFrame | None = None,
        figure: "Figure | None" = None,
        dpi: int = 200,
    ) -> None:
        """A figure, its numbers and its entry in the index are replaced together."""
        with self.folder.adding(name[:2]) as draft:
            (draft / "index").mkdir()
            text = json.dumps({"name": name, **entry}, ensure_ascii=False)
            (draft / "index" / f"{name}.json").write_text(text, "utf-8")
            if numbers is not None:
                write_csv(_flat(numbers).map(_shortened), draft / "figures" / f"{name}.csv")
            if figure is not None:
                for suffix, metadata in {"pdf": {"CreationDate": None}, "png": {}}.items():
                    path = draft / "figures" / f"{name}.{suffix}"
                    figure.savefig(path, dpi=dpi, bbox_inches="tight", metadata=metadata)

    def files(self, without: Collection[str] = ()) -> dict[str, Path]:
        """What a report may use, by file name, except from the notebooks numbered in `without`.

        Edited files are left out. So are unlisted ones, once their notebook has listed any.
        """
        written, root = self.folder.written(), self.folder.path
        listed = {entry.part for entry in written.values()}

        def is_usable(path: Path) -> bool:
            if entry := written.get(path.relative_to(root).as_posix()):
                return entry.digest == digest(path)
            return path.name[:2] not in listed

        paths = [*root.glob("index/[0-9][0-9]_*.json"), *root.glob("figures/*.*")]
        paths += [root / name for name in written if name.startswith("index/")]
        return {p.name: p for p in paths if p.name[:2] not in without and is_usable(p)}


def described(files: dict[str, Path]) -> list[dict[str, Any]]:
    """Everything described in these files, by notebook and then in the order it was made."""
    found = [
        json.loads(path.read_bytes()) for path in files.values() if path.parent.name == "index"
    ]
    return sorted(found, key=lambda entry: (entry["name"][:2], entry["position"]))


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index()
    if table.columns.nlevels > 1:
        table = table.set_axis([" ".join(map(str, c)).strip() for c in table.columns], axis=1)
    return table


def _shortened(cell: Any) -> Any:
    return float(f"{cell:.6g}") if isinstance(cell, float) else cell
