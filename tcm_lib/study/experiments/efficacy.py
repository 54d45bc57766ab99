"""The labelled formulas and pretrained vectors that a run's classifiers use."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from tcm_lib.data import efficacy, starter
from tcm_lib.data.pretraining import pretraining_corpus
from tcm_lib.embeddings.herb2vec import FMh2v
from tcm_lib.embeddings.pretrained import Pretrained
from tcm_lib.evaluation.splits import Split, split
from tcm_lib.study.fitting.fits import fit

if TYPE_CHECKING:
    from tcm_lib.study.study import Study

PUBLIC_HELD_OUT, STARTER_HELD_OUT = 0.1, 0.25


def labelled_sets(study: "Study") -> dict[str, pd.DataFrame]:
    """A single-label set and then a multi-label one. On public data, `gbt` is a third."""
    if study.public:
        return {"Fd-2": efficacy.fd2(), "Fd-3": efficacy.fd3(), "gbt": efficacy.gbt()}
    formulas = _starter_parts()[0]
    main = formulas.assign(labels=[labels[:1] for labels in formulas["labels"]])
    return {"Main class": main, "All classes": formulas}


def pretraining_split(study: "Study") -> Split:
    """Formulas to pretrain on, and formulas to hide herbs in."""
    if study.public:
        return split(pretraining_corpus(), PUBLIC_HELD_OUT)
    return _starter_parts()


def pretrained_vectors(study: "Study", model: Pretrained) -> pd.DataFrame:
    """The model's vectors, learned from no formula of `labelled_sets`."""
    formulas = pretraining_split(study)[0] if study.public else _starter_parts()[1]
    [fitted] = study.run([partial(fit, model, formulas)])
    return fitted.model.vectors


def paper_model(study: "Study", name: str = "convnet") -> Any:
    """TCM2Vec as the paper proposes it: FMh2v's vectors in the detached encoder."""
    return study.classifier(name, vectors=pretrained_vectors(study, FMh2v()))


def _starter_parts() -> Split:
    return split(starter.formulas()[["name", "herbs", "labels"]], STARTER_HELD_OUT)
