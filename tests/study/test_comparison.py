from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.study.experiments.costs import memory_peaks

TRAIN = pd.DataFrame({"symptoms": [["a"], ["b"], ["b"]], "herbs": [["X"], ["Y"], ["Y"]]})
TEST = pd.DataFrame(
    {"symptoms": [["a"], ["a", "c"], ["b"], ["b", "c"]], "herbs": [["X"], ["X"], ["Y"], ["Y", "Z"]]}
)


class Stubborn:
    """Always X under an even seed, and always Y under an odd one."""

    seed = 0

    def fit(self, cases):
        self.herb = "XY"[self.seed % 2]

    def scores(self, symptoms):
        return pd.DataFrame({self.herb: np.ones(len(symptoms))})


@pytest.fixture(scope="module")
def comparison():
    models = {"popularity": "popularity", "ridge": tcm.recommender("ridge", penalty=0.1)}
    return tcm.compare(models | {"stubborn": Stubborn()}, TRAIN, TEST, seeds=2)


def test_scores_are_the_hand_computed_ones(comparison):
    scores = comparison.scores(["P@1", "R@1", "F1@1"])
    assert scores.loc["popularity"].tolist() == pytest.approx([1 / 2, 3 / 8, 3 / 7])
    assert scores.loc["ridge"].tolist() == pytest.approx([1, 7 / 8, 14 / 15])


def test_per_case_scores_keep_each_seed(comparison):
    assert comparison.per_case.loc["stubborn", "P@1"].tolist() == [1, 1, 0, 0, 0, 0, 1, 1]


def test_intervals_hold_their_values(comparison):
    table = comparison.intervals(["P@1"]).set_index("model")
    assert table.loc["ridge", ["low", "value", "high"]].tolist() == [1, 1, 1]
    assert table.loc["popularity", "low"] < 0.5 < table.loc["popularity", "high"]


def test_tests_are_paired_and_corrected(comparison):
    table = comparison.tests("ridge", ["P@1"])
    assert table["effect"].tolist() == [-0.5, -0.5]
    smallest = min(comparison.difference(model, "ridge", "P@1").p for model in table["model"])
    assert table["p"].min() == pytest.approx(2 * smallest)
    assert comparison.difference("popularity", "popularity", "P@1") == pytest.approx((0, 0, 0, 1))


def test_subset_and_costs(comparison):
    assert comparison.subset([0, 0, 1, 1]).estimate("popularity", "P@1").value == 1
    assert comparison.costs.groupby("model")["parameters"].first()["ridge"] == 2 * 2 + 2


def test_outside_predictions_score_like_our_own(comparison):
    rankings = [["Y", "X"]] * 4
    table = pd.DataFrame({"X": [0.1] * 4, "Y": [0.9] * 4})
    expected = comparison.estimate("popularity", "NDCG@5").value
    assert tcm.evaluate(rankings, TEST)["NDCG@5"] == tcm.evaluate(table, TEST)["NDCG@5"] == expected


def test_what_cannot_be_compared_gets_a_clear_error(comparison):
    class Unlabelled(Stubborn):
        def scores(self, symptoms):
            return np.ones((len(symptoms), 2))

    with pytest.raises(tcm.InputError, match="needs the methods"):
        tcm.compare({"mine": object()}, TRAIN, TEST)
    with pytest.raises(tcm.InputError, match="column per herb"):
        tcm.compare({"mine": Unlabelled}, TRAIN, TEST)
    with pytest.raises(tcm.InputError, match="Did you mean 'ridge'"):
        comparison.estimate("rigde")


@pytest.fixture
def examples(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")


def test_the_pytorch_example_beats_popularity(examples):
    from bag_of_symptoms import BagOfSymptoms

    models = {"popularity": "popularity", "mine": BagOfSymptoms(steps=30)}
    comparison = tcm.compare(models, *tcm.split(practice_cases(300)), seeds=2)
    (row,) = comparison.tests().itertuples()
    assert row.low > 0.1
    assert row.p < 0.001
    assert not np.array_equal(*(run.hits for run in comparison.runs["mine"]))


def test_a_params_file_names_the_example(examples, tmp_path):
    name = "bag_of_symptoms:BagOfSymptoms"
    (params := tmp_path / "mine.yml").write_text(
        f"seeds: 1\npractice_cases: 300\nrecommender_settings:\n  {name}: {{steps: 30}}\n", "utf-8"
    )
    study = tcm.Study(params)
    assert study.recommender(name).steps == 30
    comparison = study.compare(["popularity", name], study.main)["Seen formulas"]
    assert comparison.difference(name, "popularity").low > 0.1


def test_peak_memory_sees_a_passing_allocation_and_not_the_parent():
    class Greedy:
        def fit(self, cases):
            import time

            held = b"x" * 200_000_000
            time.sleep(0.5)
            del held

    ballast = b"x" * 500_000_000
    assert 200 < memory_peaks(Greedy(), TRAIN).main_mb < len(ballast) / 1e6
