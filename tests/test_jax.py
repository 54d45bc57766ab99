"""Every Keras model outside Spektral also trains on JAX, and weights mean the same on both."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tcm_lib as tcm
from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.data import starter
from tcm_lib.recommenders import RECOMMENDERS


def keras_models():
    recommenders = {f"recommender {name}": tcm.recommender(name) for name in RECOMMENDERS}
    classifiers = {f"classifier {name}": tcm.classifier(name) for name in CLASSIFIERS}
    models = recommenders | classifiers
    models["recommender prdage"] = tcm.recommender(
        "prdage", encoder="ngrams", graphs=False, width=16
    )
    # One batch an epoch, because JAX compiles anew for each shape.
    recipe = {"batch_size": 256, "epochs": 12, "patience": 0}
    return {
        k: model.changed(recipe=recipe) for k, model in models.items() if hasattr(model, "recipe")
    }


def answers(name, model):
    if name.startswith("recommender"):
        return model.scores(starter.practice_cases(40, 0)).to_numpy()
    return model.predict_proba(starter.formulas().herbs[:30].tolist()).to_numpy()


def train_on_this_backend(folder):
    for name, model in keras_models().items():
        cases, formulas = starter.practice_cases(40, 0), starter.formulas()[:30]
        model.fit(cases if name.startswith("recommender") else formulas).save(f"{folder}/{name}")
        np.save(f"{folder}/{name}.npy", answers(name, model))


@pytest.fixture(scope="module")
def trained_on_jax(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jax")
    subprocess.run(
        [sys.executable, __file__, folder], env=os.environ | {"KERAS_BACKEND": "jax"}, check=True
    )
    return folder


@pytest.mark.parametrize("name", keras_models())
def test_trains_on_jax_and_agrees_with_tensorflow(trained_on_jax, name):
    model = tcm.load(trained_on_jax / name)
    first, *_, last = (epoch["loss"] for epoch in model.state["history"])
    assert last < first
    on_jax = np.load(trained_on_jax / f"{name}.npy")
    np.testing.assert_allclose(answers(name, model), on_jax, rtol=1e-3, atol=1e-3)


if __name__ == "__main__":
    train_on_this_backend(sys.argv[1])
