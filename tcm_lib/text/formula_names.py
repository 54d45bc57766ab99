"""The names under which formulas are written."""

from collections.abc import Iterable
from functools import cache, lru_cache

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Names


def formula_names(names: Iterable[str]) -> Names:
    """These formulas, each also under the variant names that the shipped table gives it."""
    return _formula_names(tuple(names))


@lru_cache(maxsize=8)
def _formula_names(names: tuple[str, ...]) -> Names:
    return Names({name: _variants().get(name, ()) for name in names})


@cache
def _variants() -> dict[str, list[str]]:
    return {row["name"]: row["aliases"].split() for row in read_table("formulas.csv")}
