from pathlib import Path
from typing import Annotated

import typer

from tcm_lib.commands import _options as options


def audit(
    train: Annotated[Path, typer.Argument(help="Training cases: a table, or id-coded text.")],
    test: Annotated[Path, typer.Argument(help="Test cases, in the same form.")],
    yes_codes: options.YesCodes = None,
) -> None:
    """Report how much of a test set its training set gives away."""
    from tcm_lib.study import split_audit

    if yes_codes:
        from tcm_lib.data.readers import read_cases

        print(split_audit.audit(*(read_cases(path, yes_codes=yes_codes) for path in (train, test))))
    else:
        print(split_audit.audit(train, test))
