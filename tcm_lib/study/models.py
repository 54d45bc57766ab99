"""Models by name, from a user's code, or from a saved folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.model import Model
from tcm_lib.core.model_folders import Saved, read_model
from tcm_lib.core.settings import import_object
from tcm_lib.recommenders import RECOMMENDERS

Models = Mapping[str, Any] | Iterable[Any]  # by label, or in a list


class Family(NamedTuple):
    name: str
    table: Mapping[str, str]
    methods: tuple[str, ...]  # that a user's class needs
    guest: str  # the class that adapts it

    def create(self, model: Any, **settings: Any) -> Any:
        """One of our models, from a name, `module:Class`, a class or an unfitted object."""
        if isinstance(model, str):
            if model not in self.table and ":" not in model:
                raise unknown(self.name, model, self.table)
            model = import_object(self.table.get(model, model))
        if not self.has(model):
            needed = " and ".join(self.methods)
            raise InputError(f"The {self.name} {_label(model)} needs the methods {needed}.")
        if isinstance(model, type) and issubclass(model, Model):
            whole = {key: value for key, value in settings.items() if "." not in key}
            model = model(**whole)
        elif not isinstance(model, Model):
            model = import_object(self.guest).of(model)
        return model.changed(**settings) if settings else model

    def has(self, model: Any) -> bool:
        if isinstance(model, str):
            return model in self.table or (":" in model and self.has(import_object(model)))
        return all(hasattr(model, method) for method in self.methods)

    def labelled(self, models: Models) -> dict[str, Any]:
        return {label: self.create(model) for label, model in by_label(models).items()}


RECOMMENDER = Family(
    "recommender",
    RECOMMENDERS,
    ("fit", "scores"),
    "tcm_lib.recommenders.guest_recommender:GuestRecommender",
)
CLASSIFIER = Family(
    "classifier",
    CLASSIFIERS,
    ("fit", "predict", "predict_proba"),
    "tcm_lib.classifiers.guest_classifier:GuestClassifier",
)


def recommender(name: Any = "blend", **settings: Any) -> Any:
    """An unfitted symptoms → herbs model: by its name, as `module:Class`, or from your class."""
    return RECOMMENDER.create(name, **settings)


def classifier(name: Any = "blend", **settings: Any) -> Any:
    """An unfitted formula → efficacy model: by its name, as `module:Class`, or from your class."""
    return CLASSIFIER.create(name, **settings)


def by_label(models: Models) -> dict[str, Any]:
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | type | Model) else list(models)
        models = {_label(model): model for model in listed}
        if len(models) < len({m if isinstance(m, str) else id(m) for m in listed}):
            raise InputError("Two of the models have one name. Give a mapping from labels to them.")
    if not models:
        raise InputError("A comparison needs at least one model.")
    return dict(models)


def family_of(models: Models, columns: Iterable[str]) -> Family:
    """The family that all the models belong to. `blend` is in both, so the columns then decide."""
    given = by_label(models).values()
    families = [CLASSIFIER, RECOMMENDER] if "labels" in columns else [RECOMMENDER, CLASSIFIER]
    return next((family for family in families if all(map(family.has, given))), families[0])


def load(folder: str | Path, model_class: Any = None, *, network: Any = None) -> Any:
    """Open a model that `model.save` wrote. Supply its class or network, if that is your own."""
    saved = read_model(Path(folder))
    for code, given, how in [
        ("class", model_class, "tcm.load(folder, TheClass), or --class module:TheClass"),
        ("network", network, "tcm.load(folder, network=...), or --network module:function"),
    ]:
        if code in saved.needs and given is None:
            raise InputError(
                f"The model in {folder} needs the {code} {saved.needs[code]!r:.100}, and a folder "
                f"never holds code. Supply it, as in {how}."
            )
        if given is not None and code not in saved.needs:
            raise InputError(f"The model in {folder} was not trained with a {code} of your own.")
    model = _restored(saved, model_class, network, folder)
    if "answers" in saved.needs and not _are_close(model.sample_answers(), saved.needs["answers"]):
        raise InputError(
            f"With the code supplied, the model in {folder} gives other answers than when it was "
            "saved. Supply the code that it was trained with."
        )
    return model


def _restored(saved: Saved, model_class: Any, network: Any, folder: str | Path) -> Any:
    family = CLASSIFIER if saved.name.startswith("classifiers/") else RECOMMENDER
    ours = {f"{family.name}s/{p.partition(':')[2].lower()}": p for p in family.table.values()}
    if not (source := model_class or ours.get(saved.name)):
        raise InputError(f"{folder} was saved by a newer release. Upgrade to open it.")
    blank = family.create(source)
    if hasattr(blank, "reopen"):
        return blank.changed(**saved.settings).reopen(saved.state)
    # A setting that is never saved can name code or a file, so a folder must not set it.
    if not saved.settings.keys() <= blank.model_dump().keys():
        raise InputError(f"The model in {folder} is damaged, or was saved by a newer release.")
    keywords = {f"network.{key}": value for key, value in saved.needs.get("keywords", {}).items()}
    supplied = {} if network is None else {"network": network, **keywords}
    return blank.changed(**saved.settings, **supplied).restore(saved.state)


def _are_close(now: np.ndarray, then: np.ndarray) -> bool:
    """Loosely, because another processor rounds otherwise."""
    return now.shape == then.shape and np.allclose(now, then, rtol=1e-3, atol=1e-4, equal_nan=True)


def _label(model: Any) -> str:
    if isinstance(model, Model):
        return model.name
    return model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
