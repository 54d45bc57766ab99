"""Changing the test rows changes no fitted model."""

import pytest

import tcm_lib as tcm
from tcm_lib.core.fingerprint import fingerprint
from tcm_lib.data.starter import practice_cases
from tcm_lib.recommenders import RECOMMENDERS
from tcm_lib.study import fits

TRAIN, TEST = tcm.split(practice_cases(60))
OTHER_TEST = TEST.assign(
    symptoms=[[*names[1:], "新症状"] for names in TEST["symptoms"]],
    herbs=[[*names, "新药"] for names in TEST["herbs"][::-1]],
)[1:]


def brief(name):
    model = tcm.recommender(name)
    if hasattr(model, "recipe"):
        model = model.changed(recipe={"epochs": 2, "patience": 1})
    return model.changed(encoder="ngrams") if hasattr(model, "encoder") else model


@pytest.mark.parametrize("name", RECOMMENDERS)
def test_other_test_rows_give_the_same_model(name, monkeypatch, tmp_path):
    fitted = []

    def watched(*arguments, **options):
        fitted.append((result := fits.fit(*arguments[1:], **options)).model)
        return result

    monkeypatch.setattr(fits, "cached", watched)
    for run, test in enumerate((TEST, OTHER_TEST)):
        monkeypatch.setenv("TCM_CACHE", str(tmp_path / str(run)))  # so that nothing is reused
        tcm.compare({name: brief(name)}, TRAIN, test, seeds=1)
    first, second = (fingerprint(model.state) for model in fitted)  # after scoring, too
    assert first == second
