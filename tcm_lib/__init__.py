"""Machine learning for traditional Chinese medicine. For research, never clinical advice."""

from importlib import import_module
from typing import Any

from tcm_lib.core.errors import InputError

# Each public name loads on first use, which keeps the import and the command line quick.
_HOMES = {
    "Study": "study.study",
    "audit": "study.audit",
    "classifier": "study.models",
    "compare": "study.comparison",
    "cross_validate": "study.cross_validation",
    "evaluate": "evaluation.ranking",
    "folds": "evaluation.splits",
    "load": "study.models",
    "read_cases": "data.readers",
    "read_formulas": "data.readers",
    "recommender": "study.models",
    "split": "evaluation.splits",
}
__all__ = ["InputError", "datasets", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("tcm_lib.data.datasets")
    if name in _HOMES:
        return getattr(import_module(f"tcm_lib.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'tcm_lib' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
