import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.text.syndromes import find_syndromes, find_treatments, read_syndromes, read_treatments


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("肝郁气滞型", "肝气郁结证"),
        ("血瘀气滞", "气滞血瘀证"),
        ("風寒束表證", "风寒袭表证"),
        ("肝郁脾虚，湿热内蕴证", "肝郁脾虚证 湿热内蕴证"),
        ("肝郁脾虚湿热蕴结", "肝郁脾虚证 湿热内蕴证"),
        ("气虚兼血瘀", "气虚证 血瘀证"),
        ("证属：肝肾不足夹瘀", "肝肾亏虚证 血瘀证"),
        ("虚实夹杂", "虚实夹杂证"),
        ("1.肾阴不足 2.脾虚湿困", "肾阴虚证 脾虚湿盛证"),
        ("①气虚②血淤", "气虚证 血瘀证"),
        ("['气虚', '痰湿']", "气虚证 痰湿证"),
        ("胃脘痛（脾胃虚寒证）", "脾胃虚寒证"),
        ("脾胃虚寒证(B04.03.01)", "脾胃虚寒证"),
        ("中医证型：天外飞仙型；天外飞仙；血虚", "天外飞仙证 血虚证"),
        ("1、B04", "1 B04"),
        ("不详", ""),
    ],
)
def test_a_cell_of_syndromes(cell, names):
    assert read_syndromes(cell) == names.split()


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("温中健脾法", "温中健脾"),
        ("疏肝理气、和胃止痛", "疏肝理气 和胃止痛"),
        ("治宜舒肝理气和胃止痛", "疏肝理气 和胃止痛"),
        ("健脾益气，佐以化痰", "益气健脾 化痰"),
        ("治以平肝熄风为主", "平肝息风"),
        ("治法：化痰清热止咳", "清热化痰止咳"),
        ("滋养肝肾兼清虚热", "滋补肝肾 清虚热"),
        ("针刺放血", "针刺放血"),
        ("以毒攻毒", "以毒攻毒"),
    ],
)
def test_a_cell_of_treatments(cell, names):
    assert read_treatments(cell) == names.split()


def test_running_text_gives_only_known_names():
    text = "胃痛，不能安神，病在太阳。此肝肾两亏、天外飞仙之证，治宜温中健脾，佐以化痰。"
    assert [(text[m.start : m.end], m.name) for m in find_syndromes(text)] == [
        ("肝肾两亏", "肝肾亏虚证")
    ]
    assert [found.name for found in find_treatments(text)] == ["温中健脾", "化痰"]


@pytest.mark.parametrize(
    ("table", "read"), [("syndromes.csv", read_syndromes), ("treatments.csv", read_treatments)]
)
def test_every_listed_spelling_gives_its_own_name(table, read):
    for row in read_table(table):
        for written in [row["name"], *row["aliases"].split()]:
            assert read(written) == [row["name"]]


@pytest.mark.parametrize("row", read_table("term_parts.csv"), ids=lambda row: row["example"])
def test_each_row_of_parts_does_what_its_example_says(row):
    if row["name"].endswith("证"):
        assert read_syndromes(row["example"]) == [row["name"]]
    else:
        assert [found.name for found in find_treatments(row["example"])] == [row["name"]]


PIECES = [
    *"，、（）： 证型法兼夹以1.A天",
    *["证属", "治宜", "气虚", "血瘀", "肝郁", "清热", "化痰", "止痛", "滋补", "肝肾"],
]


@pytest.mark.parametrize("read", [read_syndromes, read_treatments])
@settings(derandomize=True, max_examples=500, deadline=None)
@given(cell=st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_reading_a_result_again_gives_the_same_result(read, cell):
    assert read("、".join(read(cell))) == read(cell)
