import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data import starter
from tcm_lib.study.transfer import herb_effects, unrelated


def table(rows):
    return pd.DataFrame([(h.split(), [label]) for h, label in rows], columns=["herbs", "labels"])


def test_beats_the_linear_model_on_the_starter_formulas():
    result = tcm.cross_validate(["linear", "blend"], starter.formulas(), folds=3)
    assert result.difference("blend", "linear").effect > 0.02


def test_a_herb_that_training_lacks_is_judged_by_its_properties():
    rows = [(h, "清热") for h in ("黄芩", "栀子", "龙胆")] + [(h, "温里") for h in ("附子", "干姜")]
    model = tcm.classifier().fit(table(rows))
    assert model.predict([["苦参"], ["吴茱萸"]]) == [["清热"], ["温里"]]


def test_position_counts_when_the_training_formulas_show_that_it_does():
    rng = np.random.default_rng(0)
    herbs = [rng.permutation(["a", "b"]).tolist() + [f"x{n}"] for n in range(60)]
    model = tcm.classifier().fit(pd.DataFrame({"herbs": herbs, "labels": [h[:1] for h in herbs]}))
    assert model.state["decay"] > 0
    assert model.predict([["a", "b"], ["b", "a"]]) == [["a"], ["b"]]


@pytest.mark.parametrize("source", ["vectors", "teachers"])
def test_outside_knowledge_is_used_and_saved(source, tmp_path):
    """Only the outside source links 黄芩 to 附子, and 黄连 to 干姜."""
    herbs = ["黄芩", "附子", "黄连", "干姜"]
    teacher = tcm.classifier(views=["herbs"]).fit(table(zip(herbs, "ppqq", strict=True)))
    outside = {"vectors": pd.DataFrame([1, 1, -1, -1], herbs), "teachers": [teacher]}
    model = tcm.classifier(views=["herbs"], **{source: outside[source]})
    model.fit(table([("黄芩", "甲"), ("黄连", "乙")])).save(tmp_path / "model")
    assert tcm.load(tmp_path / "model").predict([["附子"], ["干姜"]]) == [["甲"], ["乙"]]


def test_transfer_drops_copies_and_near_copies():
    source = table([("a b c d e", "copy"), ("a b c d", "near"), ("a b c", "far"), ("", "empty")])
    assert unrelated(source, table([("e d c b a", "x")]))["labels"].tolist() == [["far"]]


def test_herb_effects_point_at_the_right_label():
    effects = herb_effects(table([("a c", "x"), ("b c", "y")] * 30), "labels", penalty=1)
    assert effects.loc["a", 0] > 0.5 and effects.loc["b", 1] > 0.5
    assert effects.loc["c"].tolist() == pytest.approx([0, 0], abs=1e-5)
