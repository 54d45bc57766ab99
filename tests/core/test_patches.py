import subprocess
import sys
from functools import partial, wraps
from unittest import mock

import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core import cache, regression, tables
from tcm_lib.core.columns import independent
from tcm_lib.core.fingerprint import changed_code, code_digest, fingerprint
from tcm_lib.core.rare_names import Unlisted
from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.data.starter import practice_cases
from tcm_lib.evaluation import ranking
from tcm_lib.recommenders import prdage
from tcm_lib.recommenders.popularity import Popularity
from tcm_lib.study import fits

CASES = pd.DataFrame({"symptoms": [["a"], ["b"]], "herbs": [["x"], ["x", "y"]]})


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TCM_CACHE", str(tmp_path))


def key(name="prdage"):
    return cache.key_of(partial(fits.fit, tcm.recommender(name), CASES))


def wrapped(function):
    return wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


def output_of(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


REPLACEMENTS = {
    "lambda": (ranking, "evaluate", lambda *_: None),
    "imported name": (fits, "evaluate", lambda *_: None),
    "wrapper": (prdage, "augment", wrapped(prdage.augment)),
    "partial": (prdage, "augment", partial(prdage.augment)),
    "mock": (prdage, "augment", mock.Mock()),
    "mock with a signature": (prdage, "augment", mock.create_autospec(prdage.augment)),
    "another of ours": (prdage, "by_length", prdage.shuffled),
    "class": (prdage, "SequenceRecipe", prdage.Recipe),
    "library": (prdage, "special", mock.Mock()),
    "shadowed builtin": (prdage, "len", lambda _: 0),
    "method": (prdage.PRDAGE, "_predict", lambda *_: None),
    "inherited method": (prdage.PRDAGE, "rank", lambda *_: None),
    "special method": (Vocabulary, "__len__", lambda _: 0),
    "property": (prdage.NeuralRecommender, "history", property(lambda _: None)),
    "static method": (Vocabulary, "of", staticmethod(lambda _: None)),
    "constant": (prdage, "MAX_WEIGHT", 4),
    "body": (prdage.augment, "__code__", (lambda: None).__code__),
    "default": (prdage.wording_vectors, "__defaults__", ("ngrams", False)),
}


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_a_replacement_has_no_key_until_it_is_undone(kind, monkeypatch):
    original = key()
    monkeypatch.setattr(*REPLACEMENTS[kind], raising=False)
    assert key() is None
    monkeypatch.undo()
    assert key() == original is not None


def test_a_change_inside_a_table_counts(monkeypatch):
    original = key()
    with mock.patch.dict(prdage.RECIPES, fast=prdage.RECIPES["paper"]):
        assert key() is None
    with mock.patch.dict(vars(prdage.RECIPES["paper"]), epochs=1):
        assert key() is None
    monkeypatch.setattr(prdage, "RECIPES", dict(prdage.RECIPES))  # an equal copy is no change
    assert key() == original is not None


@pytest.mark.parametrize("cached_before", [False, True])
def test_a_replacement_runs_and_its_result_is_not_kept(cached_before):
    def best_herb():
        return cache.cached(fits.fit, Popularity(), CASES).model.rank([["a"]], k=1)

    fit = Popularity.fit
    if cached_before:
        assert best_herb() == [["x"]]
    with mock.patch.object(Popularity, "fit", lambda m, c: fit(m, c.assign(herbs=[["z"]] * 2))):
        assert best_herb() == [["z"]]
    assert best_herb() == [["x"]]


def test_workers_never_run_the_code_that_was_replaced(monkeypatch):
    monkeypatch.setattr(Popularity, "rank", lambda self, cases, k=20: [["z"]] * len(cases))
    assert tcm.compare(["popularity"], CASES, CASES, workers=2).per_case["P@5"].sum() == 0


def test_the_marks_on_a_table_are_part_of_its_key():
    marked = CASES.assign(symptoms=[[Unlisted("a某")], ["b"]])
    tables = [CASES, independent(CASES), marked, marked.assign(symptoms=[["a某"], ["b"]])]
    assert len(set(map(fingerprint, tables))) == 4


def test_a_replacement_that_a_fit_cannot_reach_leaves_its_key(monkeypatch):
    original = key("popularity")
    monkeypatch.setattr(regression, "BLOCK", 2)
    assert key("popularity") == original is not None
    assert changed_code() == ["tcm_lib.core.regression.BLOCK"]


@pytest.mark.parametrize("disguise", [wrapped, mock.create_autospec, lambda f: mock.Mock(wraps=f)])
def test_a_stand_in_is_not_taken_for_the_function_whose_name_it_bears(disguise):
    assert cache.key_of(partial(disguise(fits.fit), Popularity(), CASES)) is None


def test_results_remembered_in_memory_follow_a_replacement():
    herbs, read = partial(cache.cached, practice_cases, 5), partial(tables.read_table, "cues.csv")
    rows = read()
    with mock.patch.object(tables, "csv", mock.Mock(DictReader=lambda _: ["replaced"])):
        assert cache.key_of(partial(practice_cases, 5)) is None
        assert read() == ["replaced"]
    assert len(herbs()) == 5
    assert read() == rows


def test_early_replacements_and_reloads_in_a_new_process():
    script = """
import importlib
from tcm_lib.core import batches
from tcm_lib.core import regression
original, batches.shuffled = batches.shuffled, lambda *_: []
from tcm_lib.core.fingerprint import Untracked, code_digest
def show(module):
    try:
        print(code_digest(module))
    except Untracked:
        print(None)
show("tcm_lib.core.batches")
import tcm_lib.recommenders.prdage  # which keeps the replacement for good
batches.shuffled = original
show("tcm_lib.core.batches"), show("tcm_lib.recommenders.prdage")
show("tcm_lib.recommenders.kgetm")
importlib.reload(regression)
show("tcm_lib.core.regression")
"""
    batches, kgetm = map(code_digest, ["tcm_lib.core.batches", "tcm_lib.recommenders.kgetm"])
    assert output_of(script) == ["None", batches, "None", kgetm, "None"]


def test_using_the_package_replaces_nothing():
    cases = practice_cases(60)
    for model in (
        tcm.recommender("blend"),
        tcm.recommender("prdage", encoder="ngrams", width=8, graphs=False, recipe={"epochs": 1}),
    ):
        cache.cached(fits.fit, model, cases).model.recommend(cases["symptoms"][0])
    assert changed_code() == []
