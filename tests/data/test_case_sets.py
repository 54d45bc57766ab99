import json
import random

import pandas as pd
import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data import case_sets, casebooks, cleaning, starter
from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.ner import ner_sentences, training_sentences
from tcm_lib.data.practice_records import practice_records
from tcm_lib.study.experiments.case_statistics import describe, frequencies
from tcm_lib.study.experiments.record_scores import record_scores
from tcm_lib.text.records import split_visits

GOOD = "头痛发热，恶风，脉浮。\n桂枝三钱白芍三钱甘草二钱"


def cleaned(*records):
    known = lexicon()
    visits = ((str(n), v) for n, text in enumerate(records) for v in split_visits(text, *known))
    return cleaning.clean(cleaning.visit_table(visits))


def test_each_step_counts_what_it_removes():
    result = cleaned(
        GOOD,
        "头痛发热，恶风。宜解表。",
        "头痛发热，恶风。宜桂枝汤加减。",
        "头痛发热，恶风。处方：桂枝9g、某甲草9g、白芍9g、某乙根9g",
        "头痛发热，恶风。处方：桂枝9g",
        "头痛，舌红苔黄，脉数。\n桂枝三钱白芍三钱",
        "恶风，脉浮，发烧头疼。\n甘草6g 白芍9g 桂枝9g",
    )
    assert result.steps["removed"].tolist() == [0, 1, 1, 1, 1, 1, 1]
    assert result.steps["left"].tolist() == [7, 6, 5, 4, 3, 2, 1]
    assert result.cases.to_dict("records") == [
        {
            "symptoms": ["头痛", "发热", "恶风", "脉浮"],
            "herbs": ["桂枝", "白芍", "甘草"],
            "formula": "",
            "text": "头痛发热，恶风，脉浮。",
            "group": "0",
        }
    ]


def test_the_checksum_follows_the_cases():
    assert cleaned(GOOD).checksum == cleaned(GOOD.replace("白芍", "杭白芍")).checksum
    assert cleaned(GOOD).checksum != cleaned(GOOD.replace("白芍", "赤芍")).checksum


def test_a_retold_patient_overlaps_with_every_visit():
    others = cleaned("三日前外出，淋雨而归，" + GOOD).cases
    cases = pd.DataFrame(
        [
            ("某。三日前外出淋雨而归，头痛发热", ["头痛"], ["麻黄"], "retold"),
            ("二诊：咳嗽", ["咳嗽"], ["苦杏仁"], "retold"),
            ("另述", ["脉浮", "恶风", "发热", "头痛"], ["甘草", "白芍", "桂枝"], "same case"),
            ("暑月贪凉，头痛发热，恶风", ["头痛"], ["桂枝", "白芍", "甘草"], "new"),
        ],
        columns=["text", "symptoms", "herbs", "group"],
    )
    assert case_sets.overlapping(cases, others).tolist() == [True, True, True, False]


def test_a_reworded_case_shares_both_herbs_and_symptoms():
    others = pd.DataFrame({"symptoms": [list("abcd")], "herbs": [list("vwxyz")]})
    pairs = [("abefgh", "vwxy"), ("aefg", "vwxyz"), ("abcd", "vwxu")]
    cases = pd.DataFrame([map(list, pair) for pair in pairs], columns=list(others))
    assert case_sets.reworded(cases, others).tolist() == [True, False, False]


@pytest.fixture
def modern_case(tmp_path, monkeypatch):
    """Stands in for `best4sdt`, with one invented case."""
    fields = [
        "证型：风寒证",
        "证型选项：A:风寒证",
        "药物组成及用量：麻黄 9g、桂枝 6g",
        "随症加减：口渴加石膏",
    ]
    narrative = r"患者王建国，男，40岁。\n头痛，咳嗽，恶寒，无胸痛。"
    path = tmp_path / "cases.json"
    path.write_text(json.dumps([{"id": 7, "instruction": narrative, "output": fields}]))
    monkeypatch.setattr(casebooks, "fetch", lambda *_: path)


def test_a_modern_case_is_filed_without_its_answer_options(modern_case):
    assert casebooks.as_record(casebooks.best4sdt_cases()[7]).splitlines()[1:] == [
        "头痛，咳嗽，恶寒，无胸痛。",
        "证型：风寒证",
        "药物组成及用量：麻黄 9g、桂枝 6g",
        "随症加减：口渴加石膏",
    ]


def test_a_modern_case_has_only_its_narratives_symptoms(modern_case):
    [visit] = case_sets._best4sdt(lexicon())
    assert (visit.symptoms, visit.herbs) == (["头痛", "咳嗽", "恶寒"], ["麻黄", "桂枝"])
    assert "王建国" not in visit.text


def test_statistics_by_hand():
    cases = cleaned(GOOD, "头痛，咳嗽，无汗。宜麻黄汤。").cases
    assert describe({"toy": cases}).loc["toy"].tolist() == [2, 6, 6, 3.5, 3, 3.5, 0.5]
    assert frequencies({"toy": cases}).iloc[0].tolist() == ["toy", "symptoms", 1, "头痛", 2]


def test_practice_records_read_back_as_their_cases():
    truth = starter.practice_cases(200)
    cases = cleaned(*practice_records(truth)).cases
    written_from = truth.iloc[cases["group"].astype(int)]
    assert len(cases) > 100
    for column in ("symptoms", "herbs"):
        same = [a == b for a, b in zip(cases[column], written_from[column], strict=True)]
        assert sum(same) >= 0.95 * len(cases)


@pytest.mark.public
def test_dataset_a_is_large_enough_and_apart_from_dataset_b():
    main = case_sets.dataset_a(["gbt"])
    summary = describe({"A": main}).loc["A"]
    assert summary["cases"] >= 4000 and summary["besides tongue and pulse"] >= 5
    outside = case_sets.cleaned_b(["gbt"])
    assert list(outside) == ["mtcmb", "经方实验录", "best4sdt"]
    assert outside["经方实验录"].steps.loc["Also in Dataset-A", "removed"] > 0
    for cases, _ in outside.values():
        assert len(cases) >= 30 and list(cases) == list(main)
        assert not set(cases["text"]) & set(main["text"])


@pytest.mark.public
def test_the_labelled_records_are_a_random_draw_and_are_read_well():
    drawn = sorted(random.Random(2027).sample(list(case_sets.cemr_records()), 100))
    assert [int(row["record"]) for row in read_table("record_labels.csv")] == drawn
    scores = record_scores(["gbt"])["F1"]
    assert scores["herbs"] >= 0.93 and scores["symptoms"] >= 0.80


@pytest.mark.public
def test_the_tagger_never_trains_on_a_scored_sentence():
    scored = {text for text, _ in ner_sentences("test")}
    assert scored & {text for text, _ in ner_sentences("train")}
    assert not scored & {text for text, _ in training_sentences()}
