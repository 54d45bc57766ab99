"""Models by name."""

from pathlib import Path
from typing import Any

from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.model import import_class
from tcm_lib.recommenders import RECOMMENDERS


def recommender(name: str = "blend", **settings: Any) -> Any:
    """An unfitted symptoms → herbs model, by its name or as `module:Class`."""
    return _create("recommender", RECOMMENDERS, name, settings)


def classifier(name: str = "blend", **settings: Any) -> Any:
    """An unfitted formula → efficacy model, by its name or as `module:Class`."""
    return _create("classifier", CLASSIFIERS, name, settings)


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
