import numpy as np
import pandas as pd
import pytest

from tcm_lib.study.cross_validation import cross_validate
from tcm_lib.study.experiments.property_probes import agreement, sparseness


class Lookup:
    """Knows a formula only by its first herb."""

    def fit(self, formulas):
        self.seen = dict(zip(formulas["herbs"].str[0], formulas["labels"], strict=True))

    def predict(self, formulas):
        return [self.seen.get(herbs[0], ["unseen"]) for herbs in formulas]

    def predict_proba(self, formulas):
        return pd.DataFrame([{label: 1.0} for [label] in self.predict(formulas)])


def formulas_of(herbs, labels):
    return pd.DataFrame({"herbs": herbs, "labels": [[label] for label in labels]})


def test_predictions_return_to_their_rows_and_a_better_model_is_told_apart():
    labels = np.random.default_rng(0).choice(list("xyz"), 60).tolist()
    formulas = formulas_of([[f"h{i}", label] for i, label in enumerate(labels)], labels)
    result = cross_validate({"lookup": Lookup, "linear": "linear"}, formulas[::-1], folds=4)
    assert result.probabilities["linear"].idxmax(axis=1).tolist() == labels[::-1]
    assert result.scores()["accuracy"].to_dict() == {"lookup": 0, "linear": 1}
    assert np.trace(result.confusion("linear")) == 60
    [test] = result.tests().itertuples()
    assert (test.model, test.effect, test.low) == ("linear", 1, 1) and test.p < 0.001
    assert len(result.costs) == 8 and len(result.intervals()) == 4


def test_copies_stay_together_whatever_their_symptoms():
    formulas = formulas_of([[f"h{i % 10}"] for i in range(40)], "xy" * 20)
    formulas["symptoms"] = [[f"s{i}"] for i in range(40)]
    assert cross_validate({"lookup": Lookup}, formulas, 5).estimate("lookup").value == 0


def test_near_copies_stay_together_when_asked():
    cores = [[f"{letter}{i}" for letter in "abcd"] for i in range(10)]
    formulas = formulas_of(cores + [[*core, "e"] for core in cores], "xy" * 10)
    loose, strict = (
        cross_validate({"lookup": Lookup}, formulas, 5, near_copies=near).estimate("lookup").value
        for near in (False, True)
    )
    assert loose > 0.5 and strict == 0


def test_a_held_out_label_changes_nothing_in_its_own_prediction():
    formulas = formulas_of([[f"h{i}", f"k{i % 3}"] for i in range(30)], "xyz" * 10)
    changed = formulas.assign(labels=[["y"], *formulas["labels"][1:]])
    first, second = (
        cross_validate(["linear"], f, 3).probabilities["linear"] for f in (formulas, changed)
    )
    pd.testing.assert_series_equal(first.iloc[0], second.iloc[0], check_exact=True)
    assert not first.equals(second)


def test_sparseness_by_hand():
    rows = np.array([[0, 0, 0, 5], [1, -1, 1, 1], [3, 4, 0, 0]])
    assert sparseness(rows).tolist() == pytest.approx([1, 0, 2 - 7 / 5])


def test_the_probe_sees_through_a_rotation_and_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    real, noise = (pd.DataFrame(rng.normal(size=(400, 23))) for _ in range(2))
    assert agreement(real @ np.linalg.qr(rng.normal(size=(23, 23)))[0], real).mean() > 0.95
    assert abs(agreement(noise, real).mean()) < 0.04
