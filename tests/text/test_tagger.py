import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier

from tcm_lib.data.dictionaries import formula_herbs, herb_names, symptom_names
from tcm_lib.study.experiments.tagger_scores import as_one_text
from tcm_lib.text.entities import Span, dictionary_spans, find_entities
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.tagger import train_tagger
from tcm_lib.text.tagger_crf import tags
from tcm_lib.text.tagger_features import Candidates, ranker_features
from tcm_lib.text.tagger_memory import Example, Memory

KNOWN = (symptom_names(), herb_names(), formula_herbs())


@pytest.fixture(scope="module")
def tagger():
    """Trained on sentences whose formulas no dictionary holds."""
    draw, examples = random.Random(0), []
    for _ in range(150):
        formula = "".join(draw.sample("甲乙丙丁戊己庚辛壬癸", draw.randint(2, 4))) + "汤"
        parts = [
            draw.choice(["头痛", "咳嗽", "腹胀"]),
            formula,
            draw.choice(["桂枝", "黄芪", "当归"]),
        ]
        text = "症见{},予{}加{}".format(*parts)
        kinds = zip(parts, ["symptom", "formula", "herb"], strict=True)
        marked = [Span(text.index(word), text.index(word) + len(word), k) for word, k in kinds]
        found = dictionary_spans(text, *KNOWN[:2], formula_names(KNOWN[2]))
        examples.append(Example(text, marked, found))
    return train_tagger(examples)


def test_tags_mark_each_place_in_a_span():
    spans = [Span(0, 3, "herb"), Span(4, 5, "symptom")]
    assert tags(5, spans) == ["B-herb", "I-herb", "E-herb", "O", "S-symptom"]


def test_dictionaries_alone_prefer_the_longest_name():
    found = find_entities("頭疼，无发热。予桂枝汤加元参", *KNOWN)
    assert [(one.kind, one.written, one.names, one.negated) for one in found] == [
        ("symptom", "頭疼", ["头痛"], False),
        ("symptom", "发热", ["发热"], True),
        ("formula", "桂枝汤", ["桂枝汤"], False),
        ("herb", "元参", ["玄参"], False),
    ]


def test_the_tagger_finds_a_name_that_it_has_never_seen(tagger):
    text = "症见胁痛，予子丑寅汤加柴胡"
    assert "formula" not in [one.kind for one in find_entities(text, *KNOWN)]
    found = find_entities(text, *KNOWN, pickle.loads(pickle.dumps(tagger)))
    assert [(one.written, one.names) for one in found] == [
        ("胁痛", ["胁痛"]),
        ("子丑寅汤", []),
        ("柴胡", ["柴胡"]),
    ]


def test_a_sentence_is_read_the_same_alone_and_in_a_long_text(tagger):
    sentences = ["症见头痛，予甲乙汤加黄芪", "症见", "症见咳嗽，予丙丁戊汤加当归"]
    alone = [one.written for text in sentences for one in find_entities(text, *KNOWN, tagger)]
    together = find_entities("。".join(sentences * 70), *KNOWN, tagger)
    assert alone == ["头痛", "甲乙汤", "黄芪", "咳嗽", "丙丁戊汤", "当归"]
    assert [one.written for one in together] == alone * 70


def test_the_ranker_cannot_pass_a_span_that_both_other_models_reject(tagger):
    eager = DummyClassifier(strategy="constant", constant=1).fit([[0], [0]], [0, 1])
    found = find_entities("症见头痛，予甲乙汤加黄芪", *KNOWN, replace(tagger, ranker=eager))
    assert found[-1].written == "黄芪"  # not the earlier candidate 加黄芪


def test_memory_counts_precedents_and_prefers_those_of_similar_sentences():
    pain = Span(0, 2, "symptom")
    memory = Memory(
        [
            Example("腹痛甲乙丙", [pain], []),
            Example("腹痛子丑寅", [], []),
            Example("腹痛病", [Span(0, 3, "diagnosis")], []),
        ]
    )
    assert memory.ever_marked("腹痛病") == [pain]
    (like_marked,), (like_unmarked,) = (
        memory.evidence(text, [pain]) for text in ("腹痛甲乙丙", "腹痛子丑寅")
    )
    assert like_marked[:5] == pytest.approx([3, 1, 1.3 / 4, 1.3 / 4, 1.3 / 4])
    assert like_marked[-3] == like_unmarked[-2] == pytest.approx(1)
    assert like_marked[-1] > 0 > like_unmarked[-1]


def test_the_ranker_sees_rivals_and_neighbours():
    spans = [
        Span(0, 2, "symptom"),
        Span(0, 4, "symptom"),
        Span(3, 4, "symptom"),
        Span(6, 8, "herb"),
    ]
    opinions = np.array([0.5, 0.2, 0.4, 0.9])
    first = ranker_features(Candidates(spans, opinions, [], np.empty((4, 0))), opinions)[0]
    rival_and_lead, best_apart_and_beside, totals = [0.2, 0.3], [0.9, 0.4], [0, 0.2, 0.4, 0.9]
    expected = [0.5, 0.5, 0.5, *rival_and_lead, *best_apart_and_beside, *totals, 0.16 / 0.5]
    assert first == pytest.approx(expected)


def test_scored_sentences_keep_their_spans_when_joined():
    text, marked = as_one_text(
        [("甲头痛", [Span(1, 3, "symptom")]), ("当归", [Span(0, 2, "herb")])]
    )
    assert [text[start:end] for start, end, _ in marked] == ["头痛", "当归"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text() | st.text("症见头痛予桂枝汤加减，。\n1a"))
def test_entities_never_overlap(tagger, text):
    edges = [edge for one in find_entities(text, *KNOWN, tagger) for edge in one[:2]]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
