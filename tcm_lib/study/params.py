"""A run's parameters, read from YAML and checked before anything starts."""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from tcm_lib.core.device import Setting, default_device
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.ownership import digest
from tcm_lib.core.settings import Settings, with_changes
from tcm_lib.study import project
from tcm_lib.study.models import classifier, recommender
from tcm_lib.study.sweep import trials

Address = Annotated[str, Field(pattern=r"^\w+://")]

Grids = dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]]

DATA_KEYS = ("corpus", "test_files", "formula_file", "corpus_options", "formula_options")
_SHARED_OPTIONS = {"herbs", "sheet", "aliases", "yes_codes", "keep_columns"}
READING_OPTIONS = {
    "corpus_options": _SHARED_OPTIONS | {"symptoms", "formula", "text", "patient", "case"},
    "formula_options": _SHARED_OPTIONS | {"name", "labels"},
}
NAME_LENGTH = 60  # so that a folder's name stays within the limits of every system

# A Chinese keyboard types a full-width colon, and text copied from a page has no-break spaces.
KEY_AS_TYPED = re.compile(r"(?m)^([ \xa0]*)([\w.]+)(?:：|:(?=[\xa0\u3000]))[ \xa0\u3000]*")


class Params(Settings):
    """docs/parameters.md explains each key."""

    run_name: str = Field(default="quick", pattern=r"^\w[\w .-]*$")
    corpus: str = "starter"  # or "public", or a file of cases
    test_files: list[str] = []
    formula_file: str = ""
    corpus_options: dict[str, Any] = {}
    formula_options: dict[str, Any] = {}
    seeds: PositiveInt = 3
    folds: int = Field(default=10, ge=2)
    device: Setting = Field(default_factory=default_device)
    workers: PositiveInt | Address = 1
    practice_cases: int = Field(default=1500, ge=200, le=1_000_000)
    dictionaries: list[str] = []
    anchors: list[PositiveInt] = Field(default=[10, 20, 30, 40, 50, 60], min_length=1)
    baseline_checks: list[Literal["recipes", "memory"]] = []
    reference: str = "prdage"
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

    @field_validator("corpus", "formula_file", "test_files", mode="before")
    @classmethod
    def _paths_as_text(cls, given: Any, about: ValidationInfo) -> Any:
        if about.field_name != "test_files":
            return str(given) if isinstance(given, Path) else given
        listed = [given] if isinstance(given, str | Path) else given
        return list(map(str, listed)) if isinstance(listed, list | tuple) else given

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for file in self.own_files:
            if not project.locate(file).is_file():
                hint = " A corpus is 'starter', 'public' or a file." * (file == self.corpus)
                raise ValueError(f"There is no file '{file}'.{hint}")
        if (self.test_files or self.corpus_options) and not self.has_own_cases:
            raise ValueError("test_files and corpus_options go with a corpus that is your file.")
        if self.formula_options and not self.formula_file:
            raise ValueError("formula_options go with a formula_file.")
        for key, known in READING_OPTIONS.items():
            for name in getattr(self, key).keys() - known:
                raise unknown(f"key of {key}", name, known)
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        self.model("recommender", self.reference)
        for name, space in self.search_spaces.items():
            for trial in space:
                self.model("recommender", name).changed(**trial)
        for kind in ("recommender", "classifier"):
            for name in getattr(self, f"{kind}_settings"):
                self.model(kind, name)
            for name, grid in getattr(self, f"{kind}_sweep").items():
                for point in trials(grid):
                    self.model(kind, name).changed(**point)
        return self

    @property
    def has_own_cases(self) -> bool:
        return self.corpus not in ("starter", "public")

    @property
    def own_files(self) -> list[str]:
        """The user's files that the notebooks read."""
        aliases = [getattr(self, key).get("aliases") for key in READING_OPTIONS]
        files = [self.corpus * self.has_own_cases, *self.test_files, self.formula_file, *aliases]
        return [file for file in files if file and isinstance(file, str)]

    def reading(self, key: str) -> dict[str, Any]:
        """`corpus_options` or `formula_options`, as the readers take them."""
        options = dict(getattr(self, key))
        if isinstance(options.get("aliases"), str):
            options["aliases"] = project.locate(options["aliases"])
        return options

    def model(self, kind: str, name: str) -> Any:
        """A recommender or classifier with this file's settings."""
        create = recommender if kind == "recommender" else classifier
        return create(name, **getattr(self, f"{kind}_settings").get(name, {}))


def read_params(source: str | Path = "quick", **changes: Any) -> Params:
    """Parameters from a file or a name in `params`. A change may have a dotted key."""
    path = _locate(source)
    params = Params(**with_changes({"run_name": path.stem} | _parse(path), changes))
    given_data = any(key.partition(".")[0] in DATA_KEYS for key in changes)
    if "run_name" in changes or not (given_data and params.own_files):
        return params
    # Results on other data must not replace those of the params file's own.
    files = list(map(project.locate, params.own_files))
    identity = [list(map(digest, files)), *(getattr(params, key) for key in READING_OPTIONS)]
    checksum = zlib.crc32(repr([identity, params.has_own_cases or params.corpus]).encode())
    stem = re.sub(r"[^\w-]+", "-", files[0].stem)[:NAME_LENGTH]
    return params.model_copy(update={"run_name": f"{params.run_name}-{stem}-{checksum:08x}"})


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
