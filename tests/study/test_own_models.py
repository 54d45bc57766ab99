"""A user's network or class is tuned, compared, explained and saved like ours."""

import json
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core import model_folders
from tcm_lib.data import starter
from tcm_lib.data.writing import write_csv
from tcm_lib.networks import keras, ops
from tcm_lib.recommenders.batch import recommend_many
from tcm_lib.recommenders.ridge import Ridge

TRAIN, TEST = tcm.split(starter.practice_cases(400))
FORMULAS = starter.formulas()[["herbs", "labels"]]
RECIPE = {"epochs": 8, "patience": 0, "learning_rate": 0.01}
PRDAGE = tcm.recommender("prdage", encoder="ngrams", width=32, graphs=False, recipe=RECIPE)
VOTES = """
import pandas as pd

class Votes:
    def __init__(self, power=1.0):
        self.exponent = power  # worked out here, so setting `power` later would do nothing
        self.power = power

    def fit(self, cases):
        pairs = cases.explode("symptoms").explode("herbs", ignore_index=True)
        self.votes = pd.crosstab(pairs["symptoms"], pairs["herbs"], normalize="index")

    def scores(self, lists):
        shares = [self.votes.reindex(symptoms).dropna() for symptoms in lists]
        return pd.DataFrame([(each**self.exponent).sum() for each in shares])
"""
exec(VOTES, module := {})
Votes = module["Votes"]


def pooled(vectors, mask, units=64):
    return keras.layers.Dense(units, "relu")(ops.sum(vectors, axis=1))


def precision(model):
    return tcm.evaluate(model.rank(TEST), TEST)["P@5"]


POPULARITY = precision(tcm.recommender("popularity").fit(TRAIN))


def test_a_network_learns_is_tuned_by_its_arguments_and_loads_only_when_supplied(tmp_path):
    trials = [{"network.units": 1}, {"network.units": 48}]
    best = tcm.search({"mine": PRDAGE.changed(network=pooled)}, {"mine": trials}, TRAIN).best
    model = best["mine"].fit(TRAIN)
    assert model.herb_vectors.shape == (len(model.herbs), 48)
    assert precision(model) > POPULARITY + 0.1
    model.save(tmp_path)
    assert tcm.load(tmp_path, network=pooled).scores(TEST).equals(model.scores(TEST))
    with pytest.raises(tcm.InputError, match=r"needs the network 'pooled\(units=48\)'"):
        tcm.load(tmp_path)
    with pytest.raises(tcm.InputError, match="other answers"):
        tcm.load(tmp_path, network=lambda vectors, mask, units: pooled(-vectors, mask, units))
    with pytest.raises(tcm.InputError, match="another network"):
        tcm.load(tmp_path, network=lambda vectors, mask, units: pooled(vectors, mask, 2))


def test_a_classifier_takes_the_same_kind_of_network(tmp_path):
    model = tcm.classifier("convnet", network=pooled, units=40, recipe={"learning_rate": 0.02})
    given = model.fit(FORMULAS).predict(FORMULAS)
    assert tcm.score_labels(given, FORMULAS.labels)["micro F1"] > 0.7
    assert model.state["weights"][-2].shape[0] == 40 and model.herb_vectors.shape[1] == 123
    model.save(tmp_path)
    assert tcm.load(tmp_path, network=pooled).predict(FORMULAS) == given


def test_a_variable_that_a_network_reads_may_change_between_models():
    def network(vectors, mask):
        return pooled(vectors, mask, units)

    for units in (3, 5):
        model = PRDAGE.changed(network=network, **{"recipe.epochs": 1}).fit(TRAIN[:30])
        assert model.herb_vectors.shape[1] == units


def test_a_wrong_network_gets_a_clear_error():
    shared = keras.layers.Dense(4)
    for network, message in [
        (lambda vectors, mask: vectors, "one vector per row"),
        (lambda vectors, mask: None, "one vector per row"),
        (lambda vectors, mask: shared(ops.sum(vectors, axis=1)), "inside its function"),
    ]:
        with pytest.raises(tcm.InputError, match=message):
            PRDAGE.changed(network=network).fit(TRAIN[:30])
    with pytest.raises(tcm.InputError, match="Did you mean 'units'"):
        PRDAGE.changed(network=pooled, **{"network.unit": 3})
    with pytest.raises(tcm.InputError, match="would have no effect"):
        PRDAGE.changed(graph_network=pooled)


def test_graph_layers_and_augmentation_are_replaced():
    seen = Counter()

    def no_graphs(symptoms, herbs, graphs):
        seen["graphs"] += 1
        return symptoms, herbs

    def twice(symptoms, size, anchor, rng):
        seen["cases"] += 1
        return [symptoms, symptoms[:1]]

    model = PRDAGE.changed(graphs=True, graph_network=no_graphs, augmentation=twice).fit(TRAIN)
    assert seen["graphs"] and seen["cases"] == len(TRAIN) and precision(model) > POPULARITY + 0.1


def test_prdage_reads_the_vectors_that_it_is_given(caplog):
    names = sorted(set(TRAIN["symptoms"].explode()))
    given = pd.DataFrame(np.random.default_rng(0).normal(5, 3, (len(names), 32)), names)
    model = PRDAGE.changed(encoder="no/download", vectors=given).fit(TRAIN)
    centred = given - given.mean()
    np.testing.assert_allclose(model.symptom_vectors, centred / centred.values.std(), atol=1e-4)
    PRDAGE.changed(vectors=given[3:], **{"recipe.epochs": 1}).fit(TRAIN)
    assert "lack 3 of" in caplog.text
    with pytest.raises(tcm.InputError, match="same names"):
        PRDAGE.changed(vectors=given[:3]).fit(TRAIN)


def test_prdage_takes_herb_features():
    herbs = sorted(set(TRAIN["herbs"].explode()))
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(len(herbs), 5)), herbs)
    model = PRDAGE.changed(graphs=True, **{"recipe.epochs": 1})
    own = model.changed(herb_features=features).fit(TRAIN).symptom_vectors
    assert not np.allclose(own, model.fit(TRAIN).symptom_vectors, atol=0.01)


@pytest.mark.parametrize("name", ["ridge", "blend", "kgetm", "smgcn", "kdhr", "tcmpr", "prdage"])
def test_fitted_models_give_their_vectors(name):
    """Symptoms that always come together lie nearer each other than the rest."""
    rng = np.random.default_rng(0)
    families = rng.integers(3, size=240)
    rows = [
        [[f"{kind}{family}{n}" for n in rng.permutation(4)[:3]] for kind in "sh"]
        for family in families
    ]
    cases = tcm.Groups(table := pd.DataFrame(rows, columns=["symptoms", "herbs"])).settled(table)
    model = PRDAGE.changed(graphs=True) if name == "prdage" else tcm.recommender(name)
    if name in ("smgcn", "kdhr", "tcmpr"):
        model = model.changed(recipe=RECIPE | {"batch_size": 32})
    model.fit(cases)
    for vectors, names in [
        (model.symptom_vectors, model.symptoms),
        (model.herb_vectors, model.herbs),
    ]:
        assert vectors.index.tolist() == names.names
        alike, same = (
            (vectors - vectors.mean()).T.corr().to_numpy(),
            np.kron(np.eye(3), np.ones((4, 4))),
        )
        assert alike[same > np.eye(12)].mean() > alike[same == 0].mean() + 0.1


def test_a_model_without_vectors_says_so():
    with pytest.raises(tcm.InputError, match="learns no vectors"):
        _ = tcm.recommender("popularity").fit(TRAIN).herb_vectors


@pytest.mark.parametrize("given", [Votes, Votes(power=3)], ids=["class", "object"])
def test_a_class_is_tuned_and_is_the_reference_of_tests(given):
    best, trials = tcm.search({"mine": given}, {"mine": [{"power": 0}, {"power": 1}]}, TRAIN)
    assert best["mine"].power == 1 and trials["P@5"].is_monotonic_increasing
    tests = tcm.compare(best | {"popularity": "popularity"}, TRAIN, TEST, 1).tests("mine")
    assert tests["high"].item() < 0
    with pytest.raises(tcm.InputError, match="Did you mean 'power'"):
        tcm.recommender(given, powr=2)


def test_a_class_is_explained_and_saved(tmp_path):
    model, case = tcm.recommender(Votes, power=2).fit(TRAIN), TRAIN["symptoms"].iloc[0]
    advice = model.recommend(case)
    assert advice.driven_by[0] and advice.attrs["similar_cases"][0]["similarity"] == 1
    assert recommend_many(model, TRAIN[:1]).herbs[0] == advice.herb.tolist()
    model.save(tmp_path)
    pd.testing.assert_frame_equal(tcm.load(tmp_path, Votes).scores(TEST), model.scores(TEST))
    with pytest.raises(tcm.InputError, match="needs the class 'Votes'"):
        tcm.load(tmp_path)


def test_attributes_come_back_as_they_were_or_are_refused(tmp_path):
    held = {1: ("a", {2.5}), "$array": [None, np.arange(3)], "names": np.array(["x", 1], object)}

    class Holder(Votes):
        def fit(self, cases):
            super().fit(cases)
            self.held, self.column = held, self.votes.iloc[:, 0]

    (model := tcm.recommender(Holder).fit(TRAIN)).save(tmp_path)
    loaded = tcm.load(tmp_path, Holder).own
    assert repr(loaded.held) == repr(held) and loaded.column.equals(model.own.column)
    held["layer"] = keras.layers.Dense(1)
    with pytest.raises(tcm.InputError, match="'held.layer', which is a Dense.*get_state"):
        model.save(tmp_path)


def test_a_subclass_of_ours_is_saved_too(tmp_path):
    class Negated(Ridge):
        def _score(self, cases):
            return -super()._score(cases)

    (model := Negated(penalty=2).fit(TRAIN)).save(tmp_path)
    assert tcm.load(tmp_path, Negated).rank(TEST) == model.rank(TEST)


def test_a_classifier_class_is_cross_validated_and_saved(tmp_path):
    class First:
        def fit(self, formulas):
            self.label = formulas["labels"].explode().mode()[0]

        def predict(self, formulas):
            return [[self.label] for _ in formulas]

        def predict_proba(self, formulas):
            return pd.DataFrame({self.label: np.ones(len(formulas))})

    assert tcm.cross_validate(["linear", First], FORMULAS, 2).difference("linear", "First").low > 0
    (model := tcm.train(FORMULAS, First).model).save(tmp_path)
    assert tcm.load(tmp_path, First).predict([["麻黄"]]) == [[model.own.label]]


def test_a_folder_cannot_name_code_to_import(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    saved = PRDAGE.changed(**{"recipe.epochs": 1}).fit(TRAIN[:30]).saved_form()
    for change in [{"settings": {"network": "planted:f"}}, {"name": "planted:f"}]:
        model_folders.write_model(saved._replace(**change), tmp_path / "model")
        with pytest.raises(tcm.InputError, match="newer release"):
            tcm.load(tmp_path / "model")


def test_the_commands_take_a_class_from_the_working_folder(tmp_path):
    def command(*arguments):
        script = "import sys; sys.path.remove(''); from tcm_lib.cli import main; main()"
        variables = os.environ | {"PYTHONUTF8": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", script, *arguments], cwd=tmp_path, env=variables
        ).decode()

    (tmp_path / "mine.py").write_text(VOTES)
    write_csv(TRAIN[["symptoms", "herbs"]], tmp_path / "cases.csv")
    said = command("train", "cases.csv", "--model", "mine:Votes", "--set", "power=1.5")
    assert "votes beats popularity" in said and "--class mine:Votes" in said
    options = ["--model", "model", "--class", "mine:Votes", "--format", "json"]
    answer = json.loads(command("recommend", *TRAIN["symptoms"].iloc[0], *options))
    assert 0 < answer["herbs"][0]["probability"] <= 1
