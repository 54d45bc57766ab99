import pandas as pd
import pytest
from typer.testing import CliRunner

import tcm_lib as tcm
from tcm_lib.cli import app


def efficacy(*arguments):
    return (
        CliRunner().invoke(app, ["efficacy", *map(str, arguments)], catch_exceptions=False).output
    )


@pytest.fixture
def saved(tmp_path):
    formulas = pd.DataFrame(
        {
            "herbs": [["杏仁", "麻黄"], ["人参", "自制膏"], ["31"]],
            "labels": [["甲"], ["乙"], ["丙"]],
        }
    )
    tcm.classifier("linear").fit(formulas).save(tmp_path / "model")
    return tmp_path / "model"


def test_answers_from_the_starter_corpus_and_says_so():
    output = efficacy("麻黄9g 桂枝6g 杏仁6g 甘草3g")
    assert "starter corpus" in output and "not clinical advice" in output
    assert "Herbs used: 麻黄 桂枝 苦杏仁 甘草" in output and "Efficacy: 解表" in output
    assert efficacy("麻黃", "桂枝", "炒杏仁", "甘草") == output


@pytest.mark.parametrize(
    ("text", "used", "label"),
    [("苦杏仁10g", "杏仁", "甲"), ("自制膏", "自制膏", "乙"), ("31", "31", "丙")],
)
def test_a_saved_model_is_asked_in_its_own_names(saved, text, used, label):
    output = efficacy(text, "--model", saved)
    assert f"saved in {saved}" in output
    assert f"Herbs used: {used}\n" in output and f"Efficacy: {label}\n" in output


def test_unknown_herbs_are_named(saved):
    assert "not used: 大枣" in efficacy("麻黄 大枣", "--model", saved)
    with pytest.raises(tcm.InputError, match="none of these herbs: 大枣"):
        efficacy("大枣", "--model", saved)
    with pytest.raises(tcm.InputError, match="Give a formula's herbs"):
        efficacy(" ", "--model", saved)


def test_a_recommender_is_refused(tmp_path):
    cases = pd.DataFrame({"symptoms": [["发热"]], "herbs": [["麻黄"]]})
    tcm.recommender("popularity").fit(cases).save(tmp_path / "model")
    with pytest.raises(tcm.InputError, match="tcm recommend"):
        efficacy("麻黄", "--model", tmp_path / "model")
