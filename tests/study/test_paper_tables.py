import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.evaluation.ranking import Evaluation
from tcm_lib.study.scoreboard import Comparison


def hitting(count):
    """100 cases of one herb, which is ranked first in `count` of them."""
    hits = np.zeros((100, 20), bool)
    hits[:count, 0] = True
    return Evaluation(hits, np.ones(100))


RUNS = {
    "base": [hitting(20)] * 2,
    "[my_model]": [hitting(60), hitting(80)],
    "<b>": [hitting(21)] * 2,
}
RESULT = Comparison(RUNS, np.arange(100), pd.DataFrame())


def test_the_best_is_bold_and_only_real_differences_have_stars():
    table = RESULT.table(["P@1"], spread="sd", digits=2)
    assert table.markdown().splitlines()[2:5] == [
        "| base | 0.20 ± 0.00 |",
        r"| \[my\_model\] | **0.70 ± 0.14\*\*\*** |",
        r"| \<b\> | 0.21 ± 0.00 |",
    ]
    assert (
        r"{[}my\_model] & \textbf{0.70 $\pm$ 0.14\rlap{$^{***}$}} \\" in table.latex().splitlines()
    )
    assert "standard deviation over seeds" in table.note and "from base" in table.note


def test_the_default_spread_is_half_the_interval():
    [cell] = RESULT.table("P@1", against="[my_model]").cells.query("model == 'base'")["P@1"]
    assert cell.startswith("0.200 ± ") and cell.endswith("***")
    assert float(cell[8:13]) == pytest.approx(1.96 * np.sqrt(0.2 * 0.8 / 100), abs=0.01)


def test_each_figure_takes_one_call_and_leaves_the_style_alone():
    with pyplot.rc_context({"font.family": "serif"}):
        figures = RESULT.plot(["P@1"]), RESULT.plot_differences(metrics="P@1"), RESULT.plot_curves()
        assert pyplot.rcParams["font.family"] == ["serif"]
    drawn = [figure.axes[0].collections[-1].get_offsets()[:, 0] for figure in figures[:2]]
    assert [*drawn[0], *drawn[1]] == pytest.approx([0.2, 0.7, 0.21, 0.5, 0.01])
    assert len(figures[2].axes) == 3


def test_cross_validation_takes_recommenders():
    cases = practice_cases(120)
    result = tcm.cross_validate(["popularity", "ridge"], cases, folds=3)
    by_hand = pd.concat(
        tcm.evaluate(tcm.recommender("ridge").fit(rest).rank(held), held).per_case.set_axis(
            held.index
        )
        for rest, held in tcm.folds(cases, 3)
    )
    assert result.runs["ridge"][0].values("P@5").tolist() == by_hand.sort_index()["P@5"].tolist()
    assert result.method == "3 grouped folds" and "ridge beats" in result.verdict("ridge")
