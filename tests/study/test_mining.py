import re

import numpy as np
import pandas as pd
import papermill
import pytest
from matplotlib import pyplot
from mlxtend.frequent_patterns import apriori
from mlxtend.preprocessing import TransactionEncoder

import tcm_lib as tcm
from tcm_lib.core.rare_names import Unlisted
from tcm_lib.core.tables import read_table
from tcm_lib.data.readers import prepare_cases
from tcm_lib.data.starter import practice_cases
from tcm_lib.data.user_files.workbooks import workbook_sheets
from tcm_lib.mining import associations, charts, counts
from tcm_lib.mining.example import write_example
from tcm_lib.mining.translations import Wording
from tcm_lib.mining.widget import symptom_box
from tcm_lib.study import project

CASES = pd.DataFrame(
    {
        "symptoms": [["汗出"], ["汗出"], ["无汗"], []],
        "herbs": [
            ["桂枝", "白芍"],
            ["桂枝", "白芍"],
            ["麻黄", "桂枝"],
            ["大黄", Unlisted("王小明")],
        ],
        "doses": [[6, 9], [12, None], [9, 3], [5, 7]],
        "units": [["g", "g"], ["g", ""], ["g", "钱"], ["g", "g"]],
    }
)


def test_repeated_prescriptions_count():
    assert counts.frequencies(CASES).head(2).to_numpy().tolist() == [
        ["桂枝", 3, 0.75],
        ["白芍", 2, 0.5],
    ]


def test_units_are_never_pooled():
    doses = counts.dose_summary(CASES).set_index(["herb", "unit"])
    assert doses.loc["桂枝", "g"].tolist() == [2, 9, 6, 7.5, 9, 10.5, 12]
    assert doses.loc[("桂枝", "钱"), "mean"] == 3
    assert counts.dose_summary(CASES[["herbs"]]).empty


def test_profile_counts_uses_and_owns_up_to_unknown_herbs():
    profile = counts.profile(CASES).set_index(["aspect", "property"])
    assert profile.loc["nature", "count"].to_dict() == {"温": 4, "寒": 3, "未知": 1}
    assert profile.loc[("category", "解表药")].tolist() == [2, 4, 0.5]


def test_rare_unknown_names_leave_with_their_doses():
    last = tcm.shareable(CASES).iloc[-1]
    assert (last["herbs"], last["doses"], last["units"]) == (["大黄"], [5], ["g"])


def test_rules_and_edges_by_hand():
    rules = associations.herb_rules(CASES, support=0.5, confidence=0.7)
    assert rules.to_numpy().tolist() == [[["白芍"], "桂枝", 2, 0.5, 1, 4 / 3]]
    assert associations.edges(CASES, 0.5).to_numpy().tolist() == [["桂枝", "白芍", 2, 2 / 3, 4 / 3]]
    links = associations.symptom_rules(CASES, 0.5, 1).set_index("then")
    assert links.loc["白芍"].tolist() == [["汗出"], 2, 2 / 3, 1, 1.5]


def test_frequent_sets_agree_with_mlxtend():
    herbs = practice_cases(400)["herbs"].tolist()
    encoder = TransactionEncoder().fit(herbs)
    table = pd.DataFrame(encoder.transform(herbs), columns=encoder.columns_)
    theirs = apriori(table, 0.03, use_colnames=True, max_len=4)
    expected = {tuple(sorted(items)): round(400 * share) for share, items in theirs.to_numpy()}
    assert associations.frequent_sets(herbs, 0.03, 4) == expected


def test_thresholds_are_checked(monkeypatch):
    with pytest.raises(tcm.InputError, match="share"):
        associations.herb_rules(CASES, support=10)
    monkeypatch.setattr(associations, "MOST_SETS", 2)
    with pytest.raises(tcm.InputError, match="Raise it"):
        associations.herb_rules(CASES)


def test_herbs_that_come_together_cluster_together():
    herbs, tree = associations.herb_tree(CASES, top=4)
    assert tree[:, 2] == pytest.approx([1 / 3, (2 / 3 + 1) / 2, 1])
    assert associations.clusters(CASES, 4, 2)["herbs"].tolist() == [herbs[:3], ["大黄"]]


def test_subgroups_pool_rare_values_and_band_numbers():
    cases = practice_cases(40).assign(
        证型=["虚"] * 25 + [""] * 12 + ["实", "实", "王小明"],
        年龄=[f"{n}岁" for n in range(60, 20, -1)],
    )
    assert counts.syndrome_column(cases) == "证型"
    groups = counts.subgroups(cases, "证型")
    assert {name: len(rows) for name, rows in groups.items()} == {"虚": 25, "未填写": 12, "其余": 3}
    assert list(counts.subgroups(cases, "年龄")) == ["21–30", "31–40", "41–50", "51–60"]
    stacked = counts.for_each(groups, counts.frequencies)
    assert np.allclose(stacked["share"], stacked["count"] / stacked["cases"])
    with pytest.raises(tcm.InputError, match="Did you mean '证型'"):
        counts.subgroups(cases, "中医证型")


def test_a_case_with_several_syndromes_counts_under_each():
    syndromes = ["气虚证、血瘀证"] * 5 + ["气虚证"] * 2 + ["痰湿证、气虚证"]
    cases = practice_cases(8).assign(证型="", syndrome=syndromes).set_axis([7] * 8)
    groups = counts.subgroups(cases, counts.syndrome_column(cases))
    assert {name: len(rows) for name, rows in groups.items()} == {
        "气虚证": 8,
        "血瘀证": 5,
        "其余": 1,
    }


def test_english_labels_are_english_and_distinct():
    words, herbs = Wording("en"), [row["name"] for row in read_table("herbs.csv")]
    assert len({words.name(herb) for herb in herbs}) == len(herbs)
    profile = words.table(counts.profile(pd.DataFrame({"herbs": [herbs]})))
    assert profile.to_csv().isascii() and profile["property"].nunique() > 40
    assert list(Wording("zh").table(counts.frequencies(CASES))) == ["中药", "频次", "频率"]


@pytest.mark.parametrize("herbs", [[["桂枝"]], CASES["herbs"]])
def test_charts_cope_with_next_to_nothing(herbs):
    cases, words = pd.DataFrame({"herbs": herbs}), Wording("en")
    clusters = associations.clusters(cases)
    for figure in (
        charts.rules_chart(associations.herb_rules(cases), words),
        charts.tree_chart(*associations.herb_tree(cases), clusters, words),
        charts.network_chart(associations.edges(cases), clusters, words),
    ):
        assert bool(figure.axes) == (len(cases) > 1)
        pyplot.close(figure)


def test_the_example_has_the_faults_that_the_notebook_discusses(tmp_path):
    cases, report = prepare_cases(write_example(tmp_path / "example.xlsx"))
    assert (len(cases), len(report.left_out)) == (298, 2)
    assert set(report.unknown) == {("herb", "某某草"), ("herb", "伏令")}
    assert set(report.ambiguous) == {("herb", "贝母")}


def test_the_widget_answers_and_keeps_typed_text_as_text():
    box = symptom_box(tcm.recommender("ridge").fit(practice_cases(200)), Wording())
    typed, answer = box.children[0].children[0], box.children[1]
    typed.value = "恶寒 发热"
    assert "<table" in answer.value
    typed.value = "<script>x</script>"
    assert answer.value and "<table" not in answer.value and "<script" not in answer.value


def test_the_notebook_on_ninety_prescriptions_without_symptoms(tmp_path):
    herbs = practice_cases(90)["herbs"].str.join("、")
    herbs[0] += "、王小明"
    table = pd.DataFrame({"姓名": "李秀英", "证型": ["虚", "实"] * 45, "处方": herbs})
    table.to_csv(tmp_path / "门诊 2024.csv", index=False, encoding="gb18030")
    notebook = project.shipped("notebooks") / "10_your_own_data.ipynb"
    parameters = {"file": "门诊 2024.csv", "language": "en"}
    papermill.execute_notebook(notebook, None, parameters, cwd=tmp_path, progress_bar=False)

    folder = tmp_path / "runs" / "my-门诊-2024"
    sheets = {sheet.name: sheet.rows for sheet in workbook_sheets(folder / "tables.xlsx", None)}
    assert {"herb profile", "herb rules", "clusters", "network", "rules by group"} <= set(sheets)
    uses = sum(int(count) for _, count, _ in sheets["herb frequency"][1:])
    assert uses == herbs.str.count("、").sum() + 90 - 1
    assert list(pd.read_csv(folder / "edges.csv"))[:2] == ["source", "target"]
    assert len(list(folder.glob("figures/*.png"))) == 6 and not (folder / "model").exists()
    assert not any(
        re.search("小明|秀英", path.read_text("utf-8")) for path in folder.rglob("*.csv")
    )
