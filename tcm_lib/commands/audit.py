from pathlib import Path
from typing import Annotated

import typer


def audit(
    train: Annotated[Path, typer.Argument(help="Training cases: a table, or id-coded text.")],
    test: Annotated[Path, typer.Argument(help="Test cases, in the same form.")],
) -> None:
    """Report how much of a test set its training set gives away."""
    from tcm_lib.study import audit

    print(audit.audit(train, test))
