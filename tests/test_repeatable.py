"""A fit gives the same numbers, bit for bit, whatever its process has done before."""

import os
import subprocess
import sys

import pytest
from keras.src.backend.common.global_state import set_global_attribute

import tcm_lib as tcm
from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.core.fingerprint import fingerprint
from tcm_lib.core.training_loop import shared_network
from tcm_lib.data import starter
from tcm_lib.embeddings.bert import BERT
from tcm_lib.recommenders import RECOMMENDERS

MODELS = {name: tcm.recommender(name) for name in RECOMMENDERS}
MODELS |= {name: tcm.classifier(name) for name in CLASSIFIERS} | {"bert": BERT()}
MODELS["prdage"] = tcm.recommender("prdage", encoder="ngrams", anchor=0, width=16)


class Counts(dict):
    """Keras's count of layers by kind, as if it had built this many of each."""

    def __init__(self, built):
        self.built = built

    def __contains__(self, kind):
        return True

    def __missing__(self, kind):
        return self.built


@pytest.mark.parametrize("name", [name for name in MODELS if hasattr(MODELS[name], "recipe")])
def test_keras_numbering_of_layers_changes_nothing(name, tmp_path, monkeypatch):
    model = MODELS[name].changed(recipe={"epochs": 1, "patience": 0})
    table = starter.practice_cases(100) if name in RECOMMENDERS else starter.formulas()[:40]
    weights = set()
    for built_before in (1, 8, 9):
        monkeypatch.setenv("TCM_CACHE", str(tmp_path / str(built_before)))
        set_global_attribute("object_name_uids", Counts(built_before))
        shared_network.cache_clear()
        weights.add(fingerprint(model.fit(table).state["weights"]))
    set_global_attribute("object_name_uids", None)
    assert len(weights) == 1


def test_the_run_that_compiles_the_loops_agrees_with_those_that_load_them(tmp_path):
    script = """
from tcm_lib.data.starter import formulas
from tcm_lib.embeddings.herb2vec import FMh2v
print(FMh2v(epochs=3).fit(formulas()).vectors.to_numpy().tobytes().hex())
"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=variables) for _ in range(2)
    )
    assert len({first, second}) == 1
