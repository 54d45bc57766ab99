"""What every classifier promises. A model in the table of names inherits these tests."""

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.classifiers import CLASSIFIERS

PATTERNS = {
    "解表": ["麻黄", "桂枝", "防风"],
    "补益": ["人参", "白术", "黄芪"],
    "清热": ["黄连", "黄芩", "栀子"],
}
QUERIES = [herbs[:2] for herbs in PATTERNS.values()]
# Only what keeps a model quick belongs here.
SETTINGS = {"widedeepnet": {"units": 32, "recipe": {"learning_rate": 3e-3}}}


def toy_formulas(labels_each=(1,), count=120):
    rng = np.random.default_rng(0)
    rows = []
    for size in rng.choice(labels_each, count):
        labels = rng.choice(list(PATTERNS), size, replace=False).tolist()
        herbs = [h for label in labels for h in rng.permutation(PATTERNS[label])[:2].tolist()]
        rows.append((herbs + ["甘草", f"药{rng.integers(9)}"][: rng.integers(3)], labels))
    return pd.DataFrame(rows, columns=["herbs", "labels"])


def create(name, seed=0):
    return tcm.classifier(name, seed=seed, **SETTINGS.get(name, {}))


@pytest.fixture(scope="module", params=CLASSIFIERS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return create(name).fit(toy_formulas())


def test_learns_single_labels(model):
    assert model.predict(QUERIES) == [[label] for label in PATTERNS]
    assert model.predict_proba(QUERIES).sum(axis=1).tolist() == pytest.approx([1] * 3, abs=1e-5)
    assert not model.multi_label


def test_a_formula_with_no_known_herb_gets_base_rates(model):
    shares = toy_formulas()["labels"].explode().value_counts(normalize=True)
    for _, row in model.predict_proba([[], ["?"]]).iterrows():
        assert row.to_dict() == pytest.approx(shares.to_dict())
    assert model.predict([["?"]]) == [[shares.idxmax()]]
    assert model.predict([]) == []
    assert model.knows("麻黄") and not model.knows("?")


@pytest.mark.parametrize("length", [1, 2, 3, 5, 9])
def test_padding_repeats_and_unknown_herbs_change_nothing(model, length):
    herbs = model.herbs.names[:length]
    alone = model.predict_proba([herbs]).to_numpy()[0]
    together = model.predict_proba([model.herbs.names, ["?", *herbs, herbs[0]]]).to_numpy()[1]
    np.testing.assert_allclose(alone, together, atol=1e-4)


def test_the_telling_herb_drives_the_prediction(model):
    drivers = model.drivers(["麻黄", "甘草"])
    assert (drivers.name, drivers.index[0]) == ("解表", "麻黄")


def test_same_seed_same_result_and_fits_do_not_disturb_each_other(name, model):
    before, formulas = model.predict_proba(QUERIES), toy_formulas()
    create(name, seed=1).fit(formulas)
    for again in (model, create(name).fit(formulas)):
        pd.testing.assert_frame_equal(again.predict_proba(QUERIES), before, check_exact=True)
    pd.testing.assert_frame_equal(formulas, toy_formulas())


def test_saved_model_gives_the_same_probabilities(model, tmp_path):
    model.save(tmp_path / "模型 1")
    loaded = tcm.load(tmp_path / "模型 1").predict_proba(QUERIES)
    pd.testing.assert_frame_equal(loaded, model.predict_proba(QUERIES), check_exact=True)


def test_fits_coded_one_herb_formulas_with_one_example_a_class(name):
    formulas = pd.DataFrame({"herbs": [[1], [2], [3]], "labels": [["a"], ["b"], ["c"]]})
    assert create(name).fit(formulas).predict([[1], [3]]) == [["a"], ["c"]]


def test_learns_several_labels(name):
    model = create(name).fit(toy_formulas(labels_each=(1, 2)))
    alone, mixed = model.predict([QUERIES[0], QUERIES[1] + QUERIES[2]])
    assert model.multi_label
    assert (alone, set(mixed)) == (["解表"], {"补益", "清热"})


def test_bad_input_gets_a_clear_error(name, model):
    formulas = toy_formulas()
    for call, message in [
        (lambda: create(name).predict(QUERIES), "not fitted"),
        (lambda: model.predict(["麻黄", "桂枝"]), "list of names"),
        (lambda: model.predict([list(range(501))]), "may have 500 herbs"),
        (lambda: model.drivers(["麻黄"], "解裱"), "Unknown label"),
        (lambda: create(name).fit(formulas[["herbs"]]), "no 'labels' column"),
        (lambda: create(name).fit(formulas.assign(labels=[[]] * 120)), "nothing to learn"),
        (lambda: create(name).fit(formulas.assign(labels=[["a"]] * 120)), "different labels"),
        (lambda: tcm.classifier(name, seeed=1), "Did you mean 'seed'"),
    ]:
        with pytest.raises(tcm.InputError, match=message):
            call()
