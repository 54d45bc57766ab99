"""Models by name."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.model import import_class
from tcm_lib.recommenders import RECOMMENDERS

Models = Mapping[str, Any] | Iterable[str]  # models by label, or a list of names


def recommender(name: str = "blend", **settings: Any) -> Any:
    """An unfitted symptoms → herbs model, by its name or as `module:Class`."""
    return _create("recommender", RECOMMENDERS, name, settings)


def classifier(name: str = "blend", **settings: Any) -> Any:
    """An unfitted formula → efficacy model, by its name or as `module:Class`."""
    return _create("classifier", CLASSIFIERS, name, settings)


def labelled_recommenders(models: Models) -> dict[str, Any]:
    return _labelled(models, recommender, ["fit", "scores"])


def labelled_classifiers(models: Models) -> dict[str, Any]:
    return _labelled(models, classifier, ["fit", "predict", "predict_proba"])


def load(folder: str | Path) -> Any:
    """Open a model that `model.save` wrote."""
    from tcm_lib.core.folders import load_model

    tables = {"recommenders": RECOMMENDERS, "classifiers": CLASSIFIERS}
    classes = {
        f"{kind}/{path.partition(':')[2].lower()}": path
        for kind, table in tables.items()
        for path in table.values()
    }
    return load_model(Path(folder), classes)


def _labelled(models: Models, create: Callable[[str], Any], methods: list[str]) -> dict[str, Any]:
    if not isinstance(models, Mapping):
        models = {name: name for name in ([models] if isinstance(models, str) else models)}
    if not models:
        raise InputError("A comparison needs at least one model.")
    created = {label: create(m) if isinstance(m, str) else m for label, m in models.items()}
    for label, model in created.items():
        if not all(hasattr(model, method) for method in methods):
            raise InputError(f"The model '{label}' needs the methods {' and '.join(methods)}.")
    return created


def _create(kind: str, table: dict[str, str], name: str, settings: dict[str, Any]) -> Any:
    if name in table:
        return import_class(table[name])(**settings)
    if ":" not in name:
        raise unknown(kind, name, table)
    try:
        outside = import_class(name)
    except (AttributeError, ImportError) as error:
        raise InputError(f"Could not import the {kind} '{name}': {error}.") from None
    return outside(**settings)
