from pathlib import Path
from typing import Annotated

import typer


def efficacy(
    formula: Annotated[list[str], typer.Argument(help="Herbs, as in: 麻黄9g 桂枝6g 杏仁6g.")],
    model: Annotated[
        Path | None, typer.Option(help="A saved classifier. Without one, the starter corpus.")
    ] = None,
) -> None:
    """Predict a formula's efficacy from its herbs."""
    from tcm_lib.study.console.efficacy import answer

    print(answer(" ".join(formula), model))
