import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.study import runner
from tcm_lib.study.corpora import Corpus
from tcm_lib.study.params import read_params

PARAMS = """
seeds: 2
folds: 3
practice_cases: 300
recommender_sweep:
  neighbours: {sharpness: [1, 4], prior: [1, 2]}
  popularity: {}
classifier_sweep:
  linear: {}
"""


def test_a_params_file_gives_one_tidy_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grid.yml").write_text(PARAMS)
    table = pd.read_csv(runner.run_study("grid.yml", only=["sweep"]) / "sweep.csv")
    assert list(table) == ["kind", "model", "sharpness", "prior", "seed", "fold", "metric", "value"]
    assert table.metric.value_counts()[["P@5", "accuracy"]].tolist() == [5 * 2 * 3, 2 * 3]

    best = pd.read_csv("runs/grid/sweep_summary.csv").query("chosen").set_index("model")
    means = table.query("metric == 'NDCG@20'").groupby(["sharpness", "prior"]).value.mean()
    assert best.settings["neighbours"] == "sharpness={:g}, prior={:g}".format(*means.idxmax())
    assert best.value["neighbours"] == pytest.approx(means.max())
    assert (tmp_path / "runs/grid/sweep_recommenders.png").exists()

    rest, held = next(tcm.folds(Corpus(read_params("grid.yml")).case_sets[0].train, 3))
    model = tcm.recommender("neighbours", sharpness=4, prior=2).fit(rest)
    cell = table.query("sharpness == 4 and prior == 2 and seed == fold == 0 and metric == 'P@5'")
    assert cell.value.item() == pytest.approx(tcm.evaluate(model.rank(held), held)["P@5"])


def test_a_sweep_is_checked_before_anything_runs():
    with pytest.raises(tcm.InputError, match="Did you mean 'epochs'"):
        read_params("quick", recommender_sweep={"prdage": {"recipe.epoch": [1, 2]}})


def test_a_sweep_gives_its_best_model_and_a_plot():
    found = tcm.sweep(["ridge"], {"ridge": {"penalty": [1e6, 1]}}, practice_cases(200), folds=2)
    assert found.best == {"ridge": tcm.recommender("ridge", penalty=1)}
    labels = [label.get_text() for label in found.plot().axes[0].get_yticklabels()]
    assert labels == ["ridge: penalty=1000000.0", "ridge: penalty=1 ★"]
