"""What a running notebook needs from its kernel: its parameters cell, and a way to stop early."""

import ast
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from tcm_lib.core.errors import InputError

INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds


class NotebookStop(Exception):
    """Ends Run All without a traceback. Papermill takes an empty SystemExit for success."""

    def __str__(self) -> str:
        return ""

    def _render_traceback_(self) -> list[str]:
        return [f"Stopped here. {self.args[0]}"]


# IPython would answer a real SystemExit with advice on how to quit.
NotebookStop.__name__ = "SystemExit"


def check_parameter_names(variables: Mapping[str, Any], known: Sequence[str]) -> None:
    """Refuse a name that the parameters cell sets, and that neither it nor the study reads."""
    names = _names(_parameter_cells(variables.get("In", [])))
    for name in sorted(names[ast.Store] - names[ast.Load] - set(known)):
        if nearest := get_close_matches(name, known, n=1):
            hint = f"Did you mean `{nearest[0]}`?"
        elif "settings" in known:
            hint = f'If it is a setting of the model, write settings = {{"{name}": ...}}.'
        else:
            hint = "A model's settings go under `recommender_settings` or `classifier_settings`."
        raise InputError(
            f"Nothing reads the parameter `{name}`. {hint} If a cell of your own reads it, name it "
            f'in the set-up cell: tcm.Study.from_notebook(globals(), "{name}").'
        )


def _parameter_cells(history: Sequence[str]) -> list[str]:
    """From the cells that have run: the latest to set `params`, and papermill's after it."""
    cells = []
    for cell in reversed(history):
        if cell.startswith(INJECTED):
            cells.append(cell)
        elif "params" in cell and "params" in _names([cell])[ast.Store]:
            # A cell that also starts the study holds code, and not only parameters.
            return cells if "from_notebook" in cell else [*cells, cell]
    return cells


def _names(cells: list[str]) -> dict[type, set[str]]:
    """The names that these cells set, and those that they read."""
    names: dict[type, set[str]] = {ast.Store: set(), ast.Load: set(), ast.Del: set()}
    for cell in cells:
        try:
            nodes = ast.walk(ast.parse(cell))
        except SyntaxError:
            continue
        for node in nodes:
            if isinstance(node, ast.Name):
                names[type(node.ctx)].add(node.id)
    return names
