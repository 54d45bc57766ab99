import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.study import runner
from tcm_lib.study.corpora import case_sets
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

    rest, held = next(tcm.folds(case_sets(read_params("grid.yml"))[0].train, 3))
    model = tcm.recommender("neighbours", sharpness=4, prior=2).fit(rest)
    cell = table.query("sharpness == 4 and prior == 2 and seed == fold == 0 and metric == 'P@5'")
    assert cell.value.item() == pytest.approx(tcm.evaluate(model.rank(held), held)["P@5"])


def test_a_sweep_is_checked_before_anything_runs():
    with pytest.raises(tcm.InputError, match="Did you mean 'epochs'"):
        read_params("quick", recommender_sweep={"prdage": {"recipe.epoch": [1, 2]}})
