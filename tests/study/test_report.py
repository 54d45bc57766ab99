import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.evaluation.statistics import Difference
from tcm_lib.study import plots
from tcm_lib.study.ledger import FAILS, HOLDS, OPEN, verdict
from tcm_lib.study.report import write_report
from tcm_lib.study.run_record import write_record

HOSTILE = "=<script>|![x](y.png) 50%_$"


@pytest.mark.parametrize(
    ("difference", "margin", "expected"),
    [
        ((0.2, 0.1, 0.3, 0.01), None, HOLDS),
        ((-0.2, -0.3, -0.1, 0.01), None, FAILS),
        ((0.2, 0.1, 0.3, 0.06), None, OPEN),
        ((0.0, -0.1, 0.1, 1), 0.15, HOLDS),
        ((0.1, 0.0, 0.2, 1), 0.15, OPEN),
        ((-0.3, -0.4, -0.2, 1), 0.15, FAILS),
    ],
)
def test_verdicts(difference, margin, expected):
    assert verdict(*difference, margin) == expected


def test_the_report_is_built_from_what_notebooks_save(tmp_path):
    study = tcm.Study("quick", tmp_path)
    rows = [("甲", "ridge", "P@5", 0.2, 0.1, 0.3), ("甲", HOSTILE, "P@5", 0.4, 0.3, 0.5)]
    scores = pd.DataFrame(rows, columns=["data", "model", "metric", "value", "low", "high"])
    study.figure("04_scores", plots.intervals(scores), scores, "Scores.", paper="PRDAGE Fig. 4")
    study.table("04_table", scores, HOSTILE)
    for name, p in {"strong": 0.001, "weak": 0.03, "weaker": 0.04}.items():
        study.claim(f"04_{name}", "PRDAGE", name, "P@5", "toy", Difference(0.1, 0.01, 0.2, p))
    write_report(tmp_path, write_record(tmp_path / "figures", study.params, "cpu", {"04_x": 1}))

    markdown = (tmp_path / "figures" / "README.md").read_text("utf-8")
    verdicts = [line.split("|")[-2].strip() for line in markdown.splitlines() if "| toy |" in line]
    assert verdicts == [HOLDS, OPEN, OPEN]  # 0.03 does not survive the correction
    assert "| PRDAGE Fig. 4 | [04\\_scores.png](04_scores.png) |" in markdown
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img") == page.count('src="data:image/png') == 1
    assert "<script>" not in page and "&lt;script&gt;|![x](y.png) 50%_$</td>" in page
    assert "Demonstration" in page
    latex = (tmp_path / "figures" / "leaderboard.tex").read_text("utf-8")
    assert latex.index(r"50\%\_\$ & 0.4000") < latex.index("ridge & 0.2000")
    assert f"'{HOSTILE}" in (tmp_path / "figures" / "04_table.csv").read_text("utf-8")
