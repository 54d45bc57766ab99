"""A run's parameters, read from YAML and checked before anything starts."""

import re
from collections.abc import Iterable
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, PositiveInt, field_validator, model_validator

from tcm_lib.core.device import Setting, default_device
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.model import Settings
from tcm_lib.study import project
from tcm_lib.study.models import classifier, recommender
from tcm_lib.study.search import with_settings

Address = Annotated[str, Field(pattern=r"^\w+://")]

Grids = dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]]

# A Chinese keyboard types a full-width colon, and text copied from a page has no-break spaces.
KEY_AS_TYPED = re.compile(r"(?m)^([ \xa0]*)([\w.]+)(?:：|:(?=[\xa0\u3000]))[ \xa0\u3000]*")


class Params(Settings):
    """docs/parameters.md explains each key."""

    run_name: str = Field(default="quick", pattern=r"^\w[\w .-]*$")
    corpus: Literal["starter", "public"] = "starter"
    seeds: PositiveInt = 3
    folds: int = Field(default=10, ge=2)
    device: Setting = Field(default_factory=default_device)
    workers: PositiveInt | Address = 1
    practice_cases: int = Field(default=1500, ge=200, le=1_000_000)
    dictionaries: list[str] = []
    anchors: list[PositiveInt] = Field(default=[10, 20, 30, 40, 50, 60], min_length=1)
    baseline_checks: list[Literal["recipes", "memory"]] = []
    search_spaces: dict[str, list[dict[str, Any]]] = {}
    recommender_settings: dict[str, dict[str, Any]] = {}
    classifier_settings: dict[str, dict[str, Any]] = {}
    recommender_sweep: Grids = {}
    classifier_sweep: Grids = {}
    sweep_file: str = ""

    @field_validator("device", mode="before")
    @classmethod
    def _none_is_the_default(cls, device: Any) -> Any:
        return default_device() if device is None else device

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        for name, settings in self.recommender_settings.items():
            recommender(name, **settings)
        for name, settings in self.classifier_settings.items():
            classifier(name, **settings)
        for name, trials in self.search_spaces.items():
            if ":" in name:
                raise ValueError(f"'{name}' cannot be searched. Only the package's models can.")
            for trial in trials:
                with_settings(recommender(name), trial)
        self.swept("recommender")
        self.swept("classifier")
        return self

    def swept(self, kind: str) -> list[tuple[str, dict[str, Any], Any]]:
        """The name, settings and model of each point of the recommender or classifier sweep."""
        create = recommender if kind == "recommender" else classifier
        points = []
        for name, grid in getattr(self, f"{kind}_sweep").items():
            base = getattr(self, f"{kind}_settings").get(name, {})
            for values in product(*grid.values()):
                settings = dict(zip(grid, values, strict=True))
                points.append((name, settings, create(name, **_with_changes(base, settings))))
        return points


def read_params(source: str | Path = "quick", **changes: Any) -> Params:
    """Parameters from a file or a name in `params`. A change may have a dotted key."""
    path = _locate(source)
    return Params(**_with_changes({"run_name": path.stem} | _parse(path), changes))


def _with_changes(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    values = deepcopy(values)
    for key, value in changes.items():
        *parents, last = key.split(".")
        branch = values
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise InputError(f"Cannot set '{key}': '{parent}' has no parts.")
        branch[last] = value
    return values


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """`key=value` texts, with each value read as YAML."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        try:
            if not equals:
                raise ValueError
            changes[key.strip()] = yaml.safe_load(value)
        except (ValueError, yaml.YAMLError):
            raise InputError(f"Write a change as key=value, not '{assignment}'.") from None
    return changes


def _locate(source: str | Path) -> Path:
    named = {
        path.stem: path
        for folder in (project.shipped("params"), project.root() / "params")
        for path in sorted(folder.glob("*.y*ml"))
    }
    for path in (Path(source), project.root() / source, named.get(str(source))):
        if path and path.is_file():
            return path
    raise unknown("params file", str(source), named)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:  # YAML would keep the last without a word
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' is set twice", key.start_mark
                )
        return super().construct_mapping(node, deep)


def _parse(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        text = yaml.reader.Reader(content).prefix(len(content)).strip("\0\ufeff")
        plain = KEY_AS_TYPED.sub(lambda key: f"{' ' * len(key[1])}{key[2]}: ", text)
        values = yaml.load(plain, _Loader) or {}
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}.") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold lines of the form 'key: value'.")
    return {str(key): value for key, value in values.items()}
