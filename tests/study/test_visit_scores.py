import random
from collections import Counter

import pytest

from tcm_lib.core.errors import InputError
from tcm_lib.core.tables import read_table
from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.visit_labels import PARTS, read_label, visit_labels
from tcm_lib.study.experiments import visit_scores as scores
from tcm_lib.study.experiments.visit_scores import Share
from tcm_lib.text.composition import Ingredient
from tcm_lib.text.mentions import Mention, Status
from tcm_lib.text.records import Visit

#       0    5    10    15    20   25
TEXT = "头痛，无发热，脚背肿。\n桂枝白芍某某丹\n二诊咳嗽。前方"
KNOWN = lexicon()._replace(formulas={"桂枝汤": ["桂枝", "白芍", "炙甘草"]})


@pytest.fixture(autouse=True)
def broader(monkeypatch):
    monkeypatch.setattr(
        scores, "broader_symptoms", lambda: {"足肿": "下肢浮肿", "下肢浮肿": "水肿"}
    )


def label(**cells):
    row = {"source": "toy", "visit": "0-19", "prescription": "12-19"}
    row |= {"formulas": "", "herbs": "桂枝 白芍", "removed": "", "findings": ""}
    return read_label(row | cells, TEXT)


def visit(herbs="", mentions=(), problem="", line=1, at=12):
    ingredients = [Ingredient(h, h, None, "", "", True, at, at + 2) for h in herbs.split()]
    return Visit(1, 1, line, "", [Mention(*one) for one in mentions], ingredients, "", problem)


@pytest.mark.parametrize(
    ("cells", "herbs", "right"),
    [
        ({}, "白芍 桂枝", True),
        ({}, "桂枝", False),
        ({}, "桂枝 白芍 大枣", False),
        ({"herbs": "桂枝 白芍|赤芍"}, "桂枝 赤芍", True),
        ({"herbs": "桂枝 白芍|赤芍"}, "桂枝 白芍 赤芍", False),
        ({"herbs": "桂枝 朱砂|"}, "桂枝", True),
        ({"herbs": "桂枝 朱砂|"}, "桂枝 朱砂", True),
        ({"herbs": "桂枝 16-19"}, "桂枝 某某丹", True),
        ({"herbs": "桂枝 16-19"}, "桂枝 丹参", False),
        ({"herbs": "桂枝 16-19"}, "桂枝", False),
        ({"formulas": "桂枝汤", "herbs": "葛根", "removed": "甘草"}, "桂枝 白芍 葛根", True),
        ({"formulas": "桂枝汤", "herbs": "", "removed": "甘草"}, "桂枝 白芍 炙甘草", False),
    ],
)
def test_a_herb_list_must_be_exact(cells, herbs, right):
    assert scores.herbs_are_right(label(**cells), visit(herbs), KNOWN) is right


@pytest.mark.parametrize("cells", [{"herbs": "unknowable"}, {"formulas": "某某汤"}])
def test_only_a_report_is_right_where_herbs_cannot_be_known(cells):
    assert scores.herbs_are_right(label(**cells), visit(problem="unknown"), KNOWN)
    assert not scores.herbs_are_right(label(**cells), visit("桂枝 白芍"), KNOWN)
    assert not scores.herbs_are_right(label(), visit("桂枝 白芍", problem="unknown"), KNOWN)


def test_a_visit_stands_for_one_label_and_its_herbs_say_which():
    first, second = label(), label(visit="20-27", prescription="25-27")
    own, merged = visit("桂枝"), visit("桂枝", [(0, 2, "头痛")], at=25)
    reported = visit(problem="no prescription", line=3)
    assert scores.matches([first, second], [own]) == [own, None]
    assert scores.matches([first, second], [merged]) == [None, merged]
    assert scores.matches([first, second], [reported, own]) == [own, reported]
    assert scores.matches([first, first], [own]).count(own) == 1
    assert scores.matches([first], []) == [None]


def test_a_tally_by_hand():
    findings = "0-2:present:头痛|头胀;4-6:denied:发热;7-10:present:足肿;7-9:present:"
    read = [(0, 2, "头胀"), (4, 6, "发热", Status.RESOLVED), (9, 10, "水肿")]
    assert scores.tally(label(findings=findings), visit("桂枝", read), KNOWN) == {
        "visits found": (1, 1),
        "herb lists right": (0, 1),
        "herb lists right, where they can be known": (0, 1),
        "cases with a false symptom": (0, 1),
        "symptom recall": (2, 3),
        "symptom recall, exact names": (1, 3),
        "status right": (2, 3),
        "present or not, right": (3, 3),
    }
    assert scores.tally(label(), None, KNOWN) == {"visits found": (0, 1)}


def test_a_denied_or_narrower_name_is_a_false_symptom():
    labelled = label(findings="4-6:denied:发热;7-10:present:下肢浮肿")
    read = visit(mentions=[(4, 6, "发热"), (7, 10, "足肿"), (9, 10, "水肿")])
    assert scores.false_symptoms(labelled, read) == ["发热", "足肿"]


def test_a_broader_name_elsewhere_recalls_nothing():
    [finding] = label(findings="7-10:present:足肿").findings
    assert not scores.is_recalled(finding, visit(mentions=[(0, 2, "水肿")]))


def test_the_summary_pools_findings_and_skips_what_a_visit_lacks():
    table = scores.summary(
        [
            ("a", {"found": Share(1, 1), "recall": Share(1, 4)}),
            ("a", {"found": Share(0, 1)}),
            ("b", {"found": Share(1, 1), "recall": Share(2, 2)}),
            ("b", {"found": Share(1, 1), "recall": Share(0, 0)}),
        ]
    )
    assert table.loc["all", "found"].tolist()[:3] == [3, 4, 0.75]
    assert table.loc["all", "recall"].tolist() == [3, 6, 0.5, 0.25, 1]
    assert table.loc["b", "recall"].tolist() == [2, 2, 1, 1, 1]


def test_every_labelled_name_is_a_standard_name():
    labels = [read_label(row, "") for row in read_table("visit_labels.csv")]
    findings = {name for one in labels for finding in one.findings for name in finding.names}
    herbs = {name for one in labels for choices in [*one.herbs, one.removed] for name in choices}
    assert findings <= {row["name"] for row in read_table("symptoms.csv")}
    assert herbs - {""} <= {row["name"] for row in read_table("herbs.csv")}


def test_each_source_of_a_part_has_equally_many_visits():
    sizes = Counter((row["part"], row["source"]) for row in read_table("visit_labels.csv"))
    assert all(size == {"development": 11, "aside": 50}[part] for (part, _), size in sizes.items())


def test_an_unknown_part_is_refused():
    with pytest.raises(InputError, match="development"):
        visit_labels("test")


@pytest.mark.public
@pytest.mark.parametrize("part", PARTS)
def test_the_labelled_prescriptions_start_in_the_windows_drawn_first(part):
    for one in visit_labels(part):
        if one.source != "best4sdt":
            width = 600 if one.source in ("续名医类案", "孙文垣医案", "医学衷中参西录") else 300
            windows = list(range(0, len(one.text), width))
            random.Random(f"2027 {one.source}").shuffle(windows)
            assert one.prescription[0] // width * width in windows[:60]
